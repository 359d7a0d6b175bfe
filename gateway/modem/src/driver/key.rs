//! The modem's power key. Nothing else here knows of `rppal`.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::Duration;

use nix::fcntl::OFlag;
use rppal::gpio::Gpio;

use crate::{Failure, Fault};

#[derive(Clone, Debug, PartialEq)]
pub enum PowerKey {
    /// A Raspberry Pi's pin by its BCM number, high to press.
    Gpio(u8),
    /// Takes `1` to press and `0` to release, as the value of a sysfs GPIO or LED does.
    File(PathBuf),
}

/// Lets go of the key when dropped, also in the middle of a press.
struct Finger<'a>(&'a PowerKey);

impl Drop for Finger<'_> {
    fn drop(&mut self) {
        self.0.release();
    }
}

impl PowerKey {
    pub(super) async fn press(&self, time: Duration) -> Result<(), Failure> {
        let _finger = Finger(self);
        self.set(true).map_err(|error| {
            let key = match self {
                Self::Gpio(number) => format!("GPIO {number}"),
                Self::File(path) => path.display().to_string(),
            };
            Fault::Silent.because(format!("cannot press the power key, {key}: {error}"))
        })?;
        tokio::time::sleep(time).await;
        Ok(())
    }

    /// A key that cannot be reached is reported when it has to be pressed.
    pub(super) fn release(&self) {
        let _ = self.set(false);
    }

    fn set(&self, pressed: bool) -> io::Result<()> {
        match self {
            Self::Gpio(number) => {
                let pin = Gpio::new().and_then(|pins| pins.get(*number));
                let pin = pin.map_err(io::Error::other)?;
                let mut pin = if pressed { pin.into_output_high() } else { pin.into_output_low() };
                // Left to itself, GPIO 6 is pulled high, which presses the key.
                pin.set_reset_on_drop(false);
                Ok(())
            }
            Self::File(path) => File::options()
                .write(true)
                .truncate(true)
                // Or a FIFO with no reader would stop the whole daemon.
                .custom_flags(OFlag::O_NONBLOCK.bits())
                .open(path)?
                .write_all(if pressed { b"1\n" } else { b"0\n" }),
        }
    }
}
