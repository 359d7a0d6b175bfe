//! UUGear's Witty Pi 4: a microcontroller that watches a clock and switches the Pi's supply.

mod clock;
#[cfg(test)]
mod fake;
#[cfg(test)]
mod tests;

use std::time::Duration;

use jiff::SignedDuration;
use jiff::civil::{DateTime, time};

use super::tick;
use crate::i2c::Chip;
use crate::pi::{self, Device};

const ADDRESS: u8 = 0x08;
const SYSTEM_UP_PIN: u8 = 17;
/// Also I2C, its button, and TXD, where it takes any byte for a shutdown.
pub const PINS: [u8; 5] = [2, 3, 4, 14, SYSTEM_UP_PIN];

const FIRMWARE_ID: u8 = 0;
/// The full-size board, the Mini, the L3V7, and any of them after a flat battery has wiped its id.
const KNOWN_IDS: [u8; 4] = [0x26, 0x36, 0x37, 0];
/// While this is set the alarm is spent. Writing to the alarm clears it.
const WAKE_TRIGGERED: u8 = 9;
/// Each is the first of second, minute, hour and day of the month.
const WAKE_ALARM: u8 = 27;
const SHUTDOWN_ALARM: u8 = 32;
const NEVER: [u8; 4] = [0; 4];
const ALARM_FLAGS: u8 = 39;

pub struct WittyPi<C> {
    chip: C,
    /// Until it has had this signal, it leaves a halted Pi powered, and no alarm can start that.
    signal_system_up: fn(&mut C) -> Result<(), String>,
}

pub fn open(bus: u8) -> Result<WittyPi<Device>, String> {
    WittyPi::identify(Device::open(bus, ADDRESS)?, |_| {
        pi::send(SYSTEM_UP_PIN, &[true, false, true, false], Duration::from_millis(50))
    })
}

impl<C: Chip> WittyPi<C> {
    fn identify(
        mut chip: C,
        signal_system_up: fn(&mut C) -> Result<(), String>,
    ) -> Result<Self, String> {
        match chip.byte(FIRMWARE_ID)? {
            id if KNOWN_IDS.contains(&id) => Ok(Self { chip, signal_system_up }),
            id => {
                Err(format!("the chip at {ADDRESS:#04x} is not a Witty Pi 4: its id is {id:#04x}"))
            }
        }
    }

    pub fn started(&mut self) -> Result<(), String> {
        self.prepare().map(drop)
    }

    pub fn seconds(&mut self) -> Result<i64, String> {
        clock::now(&mut self.chip).map(clock::count)
    }

    pub fn arm(&mut self, after: i64) -> Result<(), String> {
        // Again, because it misses the signal while its LED is lit, and forgets it when TXD dips.
        let now = self.prepare()?;
        self.set(WAKE_ALARM, alarm(now + SignedDuration::from_secs(after)), "wake alarm")?;
        if self.chip.byte(WAKE_TRIGGERED)? != 0 {
            return Err("the Witty Pi holds its new wake alarm to be spent already".into());
        }
        tick::wait(clock::count(now), || self.seconds())
    }

    /// Gives the time, on a clock that it has restarted if it had to.
    fn prepare(&mut self) -> Result<DateTime, String> {
        (self.signal_system_up)(&mut self.chip)?;
        // Left by other software, it would cut the power once a month.
        self.set(SHUTDOWN_ALARM, NEVER, "cleared shutdown alarm")?;
        self.set(ALARM_FLAGS, [0, 0], "cleared alarm flags")?;
        clock::clear_alarm_flag(&mut self.chip)?;
        clock::now_or_restart(&mut self.chip)
    }

    fn set<const N: usize>(
        &mut self,
        first: u8,
        values: [u8; N],
        what: &str,
    ) -> Result<(), String> {
        for (register, value) in (first..).zip(values) {
            self.chip.write(register, value)?;
            if self.chip.byte(register)? != value {
                return Err(format!("the Witty Pi did not keep its {what}; check the I2C wiring"));
            }
        }
        Ok(())
    }
}

fn alarm(mut at: DateTime) -> [u8; 4] {
    // The firmware looks about once a second for an alarm that is under two seconds old, and
    // knows no months. It would have only one chance to see a month's last second.
    if at == at.date().last_of_month().to_datetime(time(23, 59, 59, 0)) {
        at += SignedDuration::from_secs(1);
    }
    [at.second(), at.minute(), at.hour(), at.day()].map(clock::to_bcd)
}
