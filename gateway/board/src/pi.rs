//! The real bus and pins. Nothing else here knows of `rppal`.

use std::thread::sleep;
use std::time::Duration;

use rppal::gpio::{self, Gpio, Pin};
use rppal::i2c::{self, I2c};

use crate::i2c::Chip;

/// A microcontroller on the bus may be busy, as the Witty Pi's is while it writes its EEPROM.
const BUSY: Duration = Duration::from_millis(5);
const RETRIES: usize = 3;

pub struct Device {
    i2c: I2c,
    address: u8,
}

impl Device {
    pub fn open(bus: u8, address: u8) -> Result<Self, String> {
        let mut i2c = I2c::with_bus(bus).map_err(|error| {
            format!(
                "cannot open /dev/i2c-{bus}: {error}; is I2C switched on, and open to this user?"
            )
        })?;
        i2c.set_slave_address(address.into()).map_err(|error| {
            format!("cannot use I2C address {address:#04x}: {error}; does a kernel driver hold it?")
        })?;
        Ok(Self { i2c, address })
    }

    fn patiently(&self, mut transfer: impl FnMut(&I2c) -> i2c::Result<()>) -> Result<(), String> {
        for _ in 0..RETRIES {
            if transfer(&self.i2c).is_ok() {
                return Ok(());
            }
            sleep(BUSY);
        }
        let (bus, address) = (self.i2c.bus(), self.address);
        transfer(&self.i2c).map_err(|error| {
            format!("no answer at {address:#04x} on I2C bus {bus}: {error}; check the wiring")
        })
    }
}

impl Chip for Device {
    fn read<const N: usize>(&mut self, register: u8) -> Result<[u8; N], String> {
        let mut bytes = [0; N];
        self.patiently(|i2c| i2c.write_read(&[register], &mut bytes))?;
        Ok(bytes)
    }

    fn write(&mut self, register: u8, value: u8) -> Result<(), String> {
        self.patiently(|i2c| i2c.smbus_write_byte(register, value))?;
        sleep(BUSY);
        Ok(())
    }
}

/// Sets a pin, and leaves it so.
pub fn hold(number: u8, high: bool) -> Result<(), String> {
    let pin = claim(number)?;
    let mut pin = if high { pin.into_output_high() } else { pin.into_output_low() };
    // Left to themselves, GPIO 0 to 8 are pulled high.
    pin.set_reset_on_drop(false);
    Ok(())
}

/// Sends each level in turn, and then lets go of the pin.
pub fn send(number: u8, levels: &[bool], each: Duration) -> Result<(), String> {
    let mut pin = claim(number)?.into_output_low();
    for &high in levels {
        pin.write(high.into());
        sleep(each);
    }
    Ok(())
}

fn claim(number: u8) -> Result<Pin, String> {
    Gpio::new().and_then(|pins| pins.get(number)).map_err(|error| match error {
        gpio::Error::UnknownModel => {
            format!("GPIO {number} needs a Raspberry Pi, and this is not one")
        }
        error => format!("cannot use GPIO {number}: {error}"),
    })
}
