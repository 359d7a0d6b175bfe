//! The firmware's loop on an emulated RISC-V machine, to test it against a real gateway. `.ci/qemu-node` starts it.

#![no_std]
#![no_main]

mod machine;

use heapless::Deque;
use spillwatch_node::probe::bench::Bench;
use spillwatch_node::{Board, DEFAULT_PERIOD_MS, Identity, Node, Probe};
use spillwatch_wire::{Address, Reset};

const BOARD: u32 = u32::from_be_bytes(*b"QEMU");
const BACKLOG_BYTES: usize = 240 * 1024;

#[derive(Default)]
struct Virt {
    /// What the UART has had no room for.
    outgoing: Deque<u8, { Self::SEND_QUEUE }>,
}

impl Virt {
    fn fill_uart(&mut self) {
        while machine::can_write()
            && let Some(byte) = self.outgoing.pop_front()
        {
            machine::write_byte(byte);
        }
    }
}

/// Its gateway is always on, so it has no wake line and never sleeps. Nor has `virt` a watchdog.
impl Board for Virt {
    const SEND_QUEUE: usize = 4096;

    fn ticks(&mut self) -> u64 {
        machine::millis()
    }

    fn gateway_is_on(&mut self) -> bool {
        true
    }

    fn pull_wake_line(&mut self, pulled: bool) {
        assert!(!pulled, "the wake line is only for a gateway that is off");
    }

    fn receive(&mut self, buffer: &mut [u8]) -> usize {
        let places = buffer.iter_mut();
        places.map_while(|place| machine::read_byte().map(|byte| *place = byte)).count()
    }

    fn queued(&mut self) -> usize {
        self.fill_uart();
        self.outgoing.len()
    }

    fn send(&mut self, bytes: &[u8]) {
        self.outgoing.extend(bytes);
        self.fill_uart();
    }

    fn feed_watchdog(&mut self) {}

    fn wait_until(&mut self, ticks: u64, _may_sleep: bool) {
        machine::halt_until(ticks, !self.outgoing.is_empty());
    }
}

extern "C" fn main() -> ! {
    machine::listen_to_uart();
    let mut probe = Bench::default();
    let identity = Identity {
        address: Address { board: BOARD, boot: machine::wall_clock_nanos() },
        firmware: concat!(env!("CARGO_PKG_VERSION"), " qemu bench"),
        reset: Reset::PowerOn,
        period_ms: DEFAULT_PERIOD_MS,
        simulated: Bench::SIMULATED,
        channels: probe.channels(),
    };
    let mut backlog = [0; BACKLOG_BYTES];
    let mut node = Node::new(identity, &mut backlog[..]).expect("the bench's names fit a hello");
    spillwatch_node::run(&mut Virt::default(), &mut probe, &mut node)
}

#[panic_handler]
fn stop(_: &core::panic::PanicInfo<'_>) -> ! {
    machine::fail()
}
