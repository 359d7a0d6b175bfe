//! The serial line to the gateway. An interrupt serves it, so it goes on while the probe is read.

use core::cell::RefCell;

use critical_section::Mutex;
use esp_hal::Blocking;
use esp_hal::gpio::{InputPin, OutputPin};
use esp_hal::peripherals::UART0;
use esp_hal::uart::UartInterrupt::{RxFifoFull, RxTimeout, TxDone};
use esp_hal::uart::{Config, RxConfig, Uart};
use heapless::Deque;

/// 1.4 s of the line at 115,200 baud.
pub const SEND_QUEUE: usize = 16 * 1024;
const RECEIVE_QUEUE: usize = 1024;
/// It leaves room in the 128-byte FIFO for the 10 ms in which a probe may hold interrupts off.
const RECEIVE_THRESHOLD: u16 = 8;
const BAUD: u32 = match u32::from_str_radix(env!("BAUD"), 10) {
    Ok(baud) => baud,
    Err(_) => panic!("build.rs gives a number"),
};

type Port = Uart<'static, Blocking>;

struct Queues {
    outgoing: Deque<u8, SEND_QUEUE>,
    incoming: Deque<u8, RECEIVE_QUEUE>,
}

static PORT: Mutex<RefCell<Option<Port>>> = Mutex::new(RefCell::new(None));
/// Apart from the port, so that it starts as zeros and takes no flash.
static QUEUES: Mutex<RefCell<Queues>> =
    Mutex::new(RefCell::new(Queues { outgoing: Deque::new(), incoming: Deque::new() }));

/// Stands for the open port.
pub struct Line(());

impl Line {
    pub fn open(
        uart: UART0<'static>,
        tx: impl OutputPin + 'static,
        rx: impl InputPin + 'static,
    ) -> Self {
        let receiving = RxConfig::default().with_fifo_full_threshold(RECEIVE_THRESHOLD);
        let config = Config::default().with_baudrate(BAUD).with_rx(receiving);
        let port = Uart::new(uart, config).expect("build.rs checked the baud rate");
        let mut port = port.with_tx(tx).with_rx(rx);
        critical_section::with(|section| {
            port.set_interrupt_handler(serve);
            port.listen(RxFifoFull | RxTimeout | TxDone);
            PORT.replace(section, Some(port));
        });
        Self(())
    }

    pub fn send(&mut self, bytes: &[u8]) {
        with_port(|port, queues| {
            queues.outgoing.extend(bytes);
            queues.fill_fifo(port);
        });
    }

    pub fn queued(&self) -> usize {
        with_port(|_, queues| queues.outgoing.len())
    }

    pub fn discard_queued(&mut self) {
        with_port(|_, queues| queues.outgoing.clear());
    }

    pub fn has_received(&self) -> bool {
        with_port(|_, queues| !queues.incoming.is_empty())
    }

    pub fn receive(&mut self, buffer: &mut [u8]) -> usize {
        with_port(|_, queues| {
            let arrived = core::iter::from_fn(|| queues.incoming.pop_front());
            buffer.iter_mut().zip(arrived).map(|(place, byte)| *place = byte).count()
        })
    }
}

impl Queues {
    fn fill_fifo(&mut self, port: &mut Port) {
        while port.write_ready()
            && let Some(byte) = self.outgoing.pop_front()
        {
            port.write(&[byte]).expect("its error type has no values");
        }
    }

    /// A byte that is damaged, or finds no room, fails its frame's checksum, and the gateway asks again.
    fn empty_fifo(&mut self, port: &mut Port) {
        let mut byte = [0];
        while port.read_ready() {
            if port.read_buffered(&mut byte) == Ok(1) {
                self.incoming.push_back(byte[0]).ok();
            }
        }
    }
}

#[esp_hal::handler]
fn serve() {
    with_port(|port, queues| {
        // Cleared first, so that nothing that happens from here on is missed.
        port.clear_interrupts(RxFifoFull | RxTimeout | TxDone);
        queues.fill_fifo(port);
        queues.empty_fifo(port);
    });
}

fn with_port<T>(action: impl FnOnce(&mut Port, &mut Queues) -> T) -> T {
    critical_section::with(|section| {
        let mut port = PORT.borrow_ref_mut(section);
        action(port.as_mut().expect("the line is open"), &mut QUEUES.borrow_ref_mut(section))
    })
}
