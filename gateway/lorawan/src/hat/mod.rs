//! SX1262 and SX1276 boards on a Raspberry Pi's header, driven by `lora-phy`.

mod board;
mod chip;
mod defmt_sink;
mod pi;
mod port;
#[cfg(test)]
mod tests;
mod transceiver;
mod wiring;

pub use chip::Chip;
pub use wiring::{Hat, Wiring};

use crate::{Radio, RadioError};

impl Hat {
    /// Resets the chip, proves that it is there, and leaves it asleep.
    pub fn open(&self) -> Result<Box<dyn Radio>, RadioError> {
        transceiver::open(self, pi::Pi::claim(self)?)
    }
}
