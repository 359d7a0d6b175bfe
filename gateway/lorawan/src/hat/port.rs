//! The bus and pins as `lora-phy` wants them, but blocking, and with a deadline on every wait.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use embedded_hal_async::spi::{ErrorKind, ErrorType, Operation, SpiDevice};
use lora_phy::DelayNs;
use lora_phy::mod_params::RadioError as Fault;
use lora_phy::mod_traits::InterfaceVariant;

use super::Hat;
use super::board::Board;

const RESET_PULSE: Duration = Duration::from_millis(1);
const START_UP: Duration = Duration::from_millis(10);
/// The longest honest BUSY, a calibration that waits for a TCXO, is a few tens of milliseconds.
const BUSY_LIMIT: Duration = Duration::from_millis(200);
const BUSY_POLL: Duration = Duration::from_micros(100);
const INTERRUPT_POLL: Duration = Duration::from_millis(1);

/// Clones share one board: the driver owns some, and one is kept for what the driver cannot do.
#[derive(Clone)]
pub struct Port {
    pub hat: Hat,
    board: Rc<RefCell<dyn Board>>,
    interrupt_deadline: Rc<Cell<Duration>>,
}

impl Port {
    pub fn new(hat: &Hat, board: impl Board + 'static) -> Self {
        Self {
            hat: hat.clone(),
            board: Rc::new(RefCell::new(board)),
            interrupt_deadline: Rc::default(),
        }
    }

    pub fn now(&self) -> Duration {
        self.board.borrow().now()
    }

    pub fn sleep_until(&self, time: Duration) {
        self.sleep(time.saturating_sub(self.now()));
    }

    /// One deadline for a whole operation, however many interrupts the driver waits for.
    pub fn expect_interrupt_within(&self, time: Duration) {
        self.interrupt_deadline.set(self.now() + time);
    }

    /// Sends a command past the driver, and returns the chip's answer to each byte.
    pub fn command<const N: usize>(&self, mut bytes: [u8; N]) -> Result<[u8; N], Fault> {
        self.exchange(&mut bytes)?;
        self.wait_until_ready()?;
        Ok(bytes)
    }

    pub fn exchange(&self, bytes: &mut [u8]) -> Result<(), Fault> {
        self.set(self.hat.gpio_cs, false);
        let outcome = self.board.borrow_mut().transfer(bytes);
        self.set(self.hat.gpio_cs, true);
        outcome.map_err(|_| Fault::SPI)
    }

    pub fn reset_chip(&self) -> Result<(), Fault> {
        self.set(Some(self.hat.reset), false);
        self.switch_antenna(false, false);
        self.sleep(RESET_PULSE);
        self.set(Some(self.hat.reset), true);
        self.sleep(START_UP);
        self.wait_until_ready()
    }

    fn wait_until_ready(&self) -> Result<(), Fault> {
        let Some(busy) = self.hat.busy else { return Ok(()) };
        let ready = self.poll(BUSY_POLL, self.now() + BUSY_LIMIT, |board| !board.is_high(busy));
        ready.then_some(()).ok_or(Fault::Busy)
    }

    /// Levels are read, so no edge can be missed. It sleeps first, since BUSY takes a moment to rise.
    fn poll(&self, pause: Duration, deadline: Duration, done: impl Fn(&dyn Board) -> bool) -> bool {
        loop {
            self.sleep(pause);
            if done(&*self.board.borrow()) {
                return true;
            }
            if self.now() >= deadline {
                return false;
            }
        }
    }

    fn switch_antenna(&self, receive: bool, transmit: bool) {
        self.set(self.hat.rf_switch_rx, receive);
        self.set(self.hat.rf_switch_tx, transmit);
    }

    fn set(&self, pin: Option<u8>, high: bool) {
        if let Some(pin) = pin {
            self.board.borrow_mut().set(pin, high);
        }
    }

    fn sleep(&self, time: Duration) {
        self.board.borrow_mut().sleep(time);
    }
}

impl ErrorType for Port {
    type Error = ErrorKind;
}

impl SpiDevice for Port {
    /// All the parts go in one transfer, or the kernel would raise its chip select between them.
    async fn transaction(&mut self, parts: &mut [Operation<'_, u8>]) -> Result<(), ErrorKind> {
        let mut bytes = Vec::new();
        let mut reads = Vec::new();
        for part in parts {
            let start = bytes.len();
            match part {
                Operation::Write(sent) => bytes.extend_from_slice(sent),
                Operation::Read(answer) => {
                    bytes.resize(start + answer.len(), 0);
                    reads.push((start..bytes.len(), answer));
                }
                // The drivers only write and read.
                _ => return Err(ErrorKind::Other),
            }
        }
        self.exchange(&mut bytes).map_err(|_| ErrorKind::Other)?;
        for (range, answer) in reads {
            answer.copy_from_slice(&bytes[range]);
        }
        Ok(())
    }
}

impl DelayNs for Port {
    async fn delay_ns(&mut self, nanoseconds: u32) {
        self.sleep(Duration::from_nanos(nanoseconds.into()));
    }
}

impl InterfaceVariant for Port {
    async fn reset(&mut self, _: &mut impl DelayNs) -> Result<(), Fault> {
        self.reset_chip()
    }

    async fn wait_on_busy(&mut self) -> Result<(), Fault> {
        self.wait_until_ready()
    }

    async fn await_irq(&mut self) -> Result<(), Fault> {
        // The driver comes back for as long as the flags mean nothing to it, so a pin stuck high must run out too.
        let deadline = self.interrupt_deadline.get();
        let raised = self.now() < deadline
            && self.poll(INTERRUPT_POLL, deadline, |board| {
                self.hat.interrupts().any(|pin| board.is_high(pin))
            });
        self.hat.chip.screen_interrupt(self)?;
        raised.then_some(()).ok_or(Fault::Irq)
    }

    async fn enable_rf_switch_rx(&mut self) -> Result<(), Fault> {
        self.switch_antenna(true, false);
        Ok(())
    }

    async fn enable_rf_switch_tx(&mut self) -> Result<(), Fault> {
        self.switch_antenna(false, true);
        Ok(())
    }

    async fn disable_rf_switch(&mut self) -> Result<(), Fault> {
        self.switch_antenna(false, false);
        Ok(())
    }
}
