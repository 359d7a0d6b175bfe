//! The devices of QEMU's `virt` machine. No interrupt is ever taken: they only end a `wfi`.

use core::arch::{asm, global_asm};

const TIMER_TICKS_A_MS: u64 = 10_000;
const UART_INTERRUPT: u32 = 10;
/// In the UART's line status, and then in its interrupt mask.
const HAS_BYTE: u8 = 0x01;
const HAS_ROOM: u8 = 0x20;
const ON_BYTE: u8 = 0x01;
const ON_ROOM: u8 = 0x02;
/// What makes QEMU exit with status 1.
const FAILURE: u32 = 1 << 16 | 0x3333;

const EXIT: Register<u32> = Register::at(0x0010_0000);
const WALL_CLOCK_NS: Register<u32> = Register::at(0x0010_1000);
const ALARM: [Register<u32>; 2] = [Register::at(0x0200_4000), Register::at(0x0200_4004)];
const TIMER: [Register<u32>; 2] = [Register::at(0x0200_bff8), Register::at(0x0200_bffc)];
const PLIC_UART_PRIORITY: Register<u32> = Register::at(0x0c00_0000 + 4 * UART_INTERRUPT as usize);
const PLIC_ENABLED: Register<u32> = Register::at(0x0c00_2000);
const PLIC_CLAIM: Register<u32> = Register::at(0x0c20_0004);
const UART_DATA: Register<u8> = Register::at(0x1000_0000);
const UART_INTERRUPTS: Register<u8> = Register::at(0x1000_0001);
const UART_STATUS: Register<u8> = Register::at(0x1000_0005);

global_asm!(
    ".section .text.start",
    ".global _start",
    "_start:",
    "    la sp, stack_top",
    "    la t0, exception",
    "    csrw mtvec, t0",
    // The machine timer and the PLIC.
    "    li t0, 1 << 7 | 1 << 11",
    "    csrw mie, t0",
    "    j {main}",
    ".balign 4",
    "exception: j {fail}",
    main = sym crate::main,
    fail = sym fail,
);

struct Register<T>(*mut T);

impl<T> Register<T> {
    const fn at(address: usize) -> Self {
        Self(address as *mut T)
    }

    fn read(&self) -> T {
        // SAFETY: each of the constants above is a device's register of that width.
        unsafe { self.0.read_volatile() }
    }

    fn write(&self, value: T) {
        // SAFETY: as for `read`, and none of these devices touches memory.
        unsafe { self.0.write_volatile(value) }
    }
}

/// The 16550's FIFOs stay off, since switching them on drops a byte that has already come.
pub fn listen_to_uart() {
    PLIC_UART_PRIORITY.write(1);
    PLIC_ENABLED.write(1 << UART_INTERRUPT);
}

pub fn read_byte() -> Option<u8> {
    (UART_STATUS.read() & HAS_BYTE != 0).then(|| UART_DATA.read())
}

pub fn can_write() -> bool {
    UART_STATUS.read() & HAS_ROOM != 0
}

pub fn write_byte(byte: u8) {
    UART_DATA.write(byte);
}

pub fn millis() -> u64 {
    loop {
        let (high, low) = (TIMER[1].read(), TIMER[0].read());
        if TIMER[1].read() == high {
            return (u64::from(high) << 32 | u64::from(low)) / TIMER_TICKS_A_MS;
        }
    }
}

/// The low half of the host's clock.
pub fn wall_clock_nanos() -> u32 {
    WALL_CLOCK_NS.read()
}

/// Halts until that time, until a byte comes or, if `wants_room`, until the UART can take one.
pub fn halt_until(millis: u64, wants_room: bool) {
    let alarm = millis.saturating_mul(TIMER_TICKS_A_MS);
    ALARM[1].write((alarm >> 32) as u32);
    ALARM[0].write(alarm as u32);
    // The PLIC remembers the bytes that were served since the last halt.
    PLIC_CLAIM.write(PLIC_CLAIM.read());
    UART_INTERRUPTS.write(if wants_room { ON_BYTE | ON_ROOM } else { ON_BYTE });
    // SAFETY: it only waits.
    unsafe { asm!("wfi", options(nomem, nostack)) };
    UART_INTERRUPTS.write(0);
}

/// Stops QEMU, so that a test sees a crash and not a silence.
pub extern "C" fn fail() -> ! {
    loop {
        EXIT.write(FAILURE);
    }
}
