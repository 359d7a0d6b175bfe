//! The clock that switches the gateway on again.

mod rtc;
mod tick;
mod witty_pi;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

/// A shorter sleep could be over before the shutdown is.
const SLEEP: RangeInclusive<Duration> = Duration::from_mins(1)..=Duration::from_hours(24);

#[derive(Clone, Debug, PartialEq)]
pub enum Timer {
    /// A folder such as `/sys/class/rtc/rtc0`, whose alarm starts the board, as the Pi 5's does.
    Rtc(PathBuf),
    WittyPi4 {
        bus: u8,
    },
}

impl Timer {
    /// To be called at each boot. A wake alarm that is still to come stays set.
    pub fn started(&self) -> Result<(), String> {
        match self {
            Self::Rtc(folder) => rtc::started(folder),
            Self::WittyPi4 { bus } => witty_pi::open(*bus)?.started(),
        }
    }

    /// The clock's own count. Only differences mean anything, and it goes back if it loses power.
    pub fn seconds(&self) -> Result<i64, String> {
        match self {
            Self::Rtc(folder) => rtc::seconds(folder),
            Self::WittyPi4 { bus } => witty_pi::open(*bus)?.seconds(),
        }
    }

    /// Replaces the wake alarm, reads it back, and waits up to a second to see the clock tick.
    /// Only after `Ok` is it safe to switch off.
    pub fn arm(&self, after: Duration) -> Result<(), String> {
        if !SLEEP.contains(&after) {
            let seconds = after.as_secs();
            return Err(format!("a sleep must last from 1 minute to 24 hours, not {seconds} s"));
        }
        let after = after.as_secs().cast_signed();
        match self {
            Self::Rtc(folder) => rtc::arm(folder, after),
            Self::WittyPi4 { bus } => witty_pi::open(*bus)?.arm(after),
        }
    }

    /// The pins that nothing else may use, by their BCM numbers.
    pub fn pins(&self) -> &'static [u8] {
        match self {
            Self::Rtc(_) => &[],
            Self::WittyPi4 { .. } => &witty_pi::PINS,
        }
    }
}
