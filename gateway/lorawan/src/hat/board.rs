//! All that a radio chip needs of the computer that it is fitted to.

use std::io;
use std::time::Duration;

/// Pins go by their BCM numbers.
pub trait Board {
    /// One SPI transfer. What the chip answers replaces what was sent.
    fn transfer(&mut self, bytes: &mut [u8]) -> io::Result<()>;
    fn set(&mut self, pin: u8, high: bool);
    fn is_high(&self, pin: u8) -> bool;
    /// Monotonic, from any origin.
    fn now(&self) -> Duration;
    fn sleep(&mut self, time: Duration);
}
