//! A line that is high for a moment: the modem's power key, or an auto-sampler's trigger.

use std::path::PathBuf;
use std::time::Duration;

use crate::{pi, sysfs};

#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    /// A Raspberry Pi's pin by its BCM number, high to press.
    Gpio(u8),
    /// Takes `1` to press and `0` to release, as the value of a sysfs GPIO or LED does.
    File(PathBuf),
}

/// Lets go when dropped, also in the middle of a pulse.
struct Finger<'a>(&'a Output);

impl Drop for Finger<'_> {
    fn drop(&mut self) {
        self.0.release();
    }
}

impl Output {
    /// Released at the end, even if the future is dropped.
    pub async fn pulse(&self, time: Duration) -> Result<(), String> {
        let _finger = Finger(self);
        self.set(true)?;
        tokio::time::sleep(time).await;
        Ok(())
    }

    /// An output that cannot be reached is reported when it has to be pulsed.
    pub fn release(&self) {
        let _ = self.set(false);
    }

    /// Releases it, and says whether that worked.
    pub fn check(&self) -> Result<(), String> {
        self.set(false)
    }

    fn set(&self, high: bool) -> Result<(), String> {
        match self {
            Self::Gpio(number) => pi::hold(*number, high),
            Self::File(path) => sysfs::write(path, high.into()),
        }
    }
}
