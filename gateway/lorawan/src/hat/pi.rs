//! The real board. Nothing else here knows of `rppal`.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use std::{io, thread};

use rppal::gpio::{self, Gpio, InputPin, OutputPin};
use rppal::spi::{Bus, Mode, SlaveSelect, Spi};

use super::Hat;
use super::board::Board;
use crate::RadioError;

/// Far below what either chip allows, so that jumper wires work too.
const SPI_HZ: u32 = 2_000_000;

pub struct Pi {
    spi: Spi,
    outputs: BTreeMap<u8, OutputPin>,
    inputs: BTreeMap<u8, InputPin>,
    origin: Instant,
}

impl Pi {
    pub fn claim(hat: &Hat) -> Result<Self, RadioError> {
        let no_pins = |error| match error {
            gpio::Error::UnknownModel => {
                RadioError("a radio HAT needs a Raspberry Pi, and this is not one".into())
            }
            error => RadioError(format!("cannot use the GPIO pins: {error}")),
        };
        let gpio = Gpio::new().map_err(no_pins)?;

        let bus = [Bus::Spi0, Bus::Spi1][usize::from(hat.spi)];
        let device = [SlaveSelect::Ss0, SlaveSelect::Ss1][hat.spi_device];
        let spi = Spi::new(bus, device, SPI_HZ, Mode::Mode0).map_err(|error| {
            RadioError(format!(
                "cannot open /dev/spidev{}.{}: {error}. Is SPI switched on?",
                hat.spi, hat.spi_device
            ))
        })?;

        // Pins stay as they are when dropped. Left to float, they would wake the chip or throw the antenna switch.
        let mut pi =
            Self { spi, outputs: BTreeMap::new(), inputs: BTreeMap::new(), origin: Instant::now() };
        for (number, high) in hat.outputs_at_rest() {
            let pin = gpio.get(number).map_err(no_pins)?;
            let mut pin = if high { pin.into_output_high() } else { pin.into_output_low() };
            pin.set_reset_on_drop(false);
            pi.outputs.insert(number, pin);
        }
        for number in hat.interrupts().chain(hat.busy) {
            let mut pin = gpio.get(number).map_err(no_pins)?.into_input_pulldown();
            pin.set_reset_on_drop(false);
            pi.inputs.insert(number, pin);
        }
        Ok(pi)
    }
}

impl Board for Pi {
    fn transfer(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        let sent = bytes.to_vec();
        self.spi.transfer(bytes, &sent).map(drop).map_err(io::Error::other)
    }

    fn set(&mut self, pin: u8, high: bool) {
        self.outputs.get_mut(&pin).expect("every output was claimed").write(high.into());
    }

    fn is_high(&self, pin: u8) -> bool {
        self.inputs[&pin].is_high()
    }

    fn now(&self) -> Duration {
        self.origin.elapsed()
    }

    fn sleep(&mut self, time: Duration) {
        thread::sleep(time);
    }
}
