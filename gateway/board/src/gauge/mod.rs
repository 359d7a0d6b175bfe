//! How full the battery is. A wrong "empty" shuts the gateway down, so a doubtful reading is an error.

mod ina219;
mod kernel;
mod max17040;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use crate::pi::Device;

#[derive(Clone, Debug, PartialEq)]
pub enum Gauge {
    /// A voltmeter across one to four lithium-ion `cells` in series.
    Ina219 {
        bus: u8,
        address: u8,
        cells: u8,
    },
    Max17040 {
        bus: u8,
        address: u8,
    },
    /// A folder in `/sys/class/power_supply`.
    Kernel(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Charge {
    /// From 0 to 100.
    pub percent: f32,
    pub volts: Option<f32>,
}

impl Gauge {
    pub fn read(&self) -> Result<Charge, String> {
        match *self {
            Self::Ina219 { bus, address, cells } => {
                ina219::read(&mut Device::open(bus, address)?, cells)
            }
            Self::Max17040 { bus, address } => max17040::read(&mut Device::open(bus, address)?),
            Self::Kernel(ref supply) => kernel::read(supply),
        }
    }
}
