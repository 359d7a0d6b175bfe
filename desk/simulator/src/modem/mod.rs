//! A SIM7600 behind a pseudo-terminal, with a FIFO for its power key.

mod commands;
mod conditions;
mod device;
mod firmware;
mod terminal;

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use nix::fcntl::OFlag;
use nix::sys::stat::Mode;

use crate::Error;
pub use conditions::{Conditions, NetworkTime, Service, Sim, Sms};
use device::Device;

const TICK: Duration = Duration::from_millis(5);

/// A modem on a thread of its own. Dropping it unplugs it for good.
pub struct PtyModem(DataPath);

/// Tells any thread whether the modem passes data.
#[derive(Clone)]
pub struct DataPath(Arc<Mutex<Device>>);

impl DataPath {
    pub fn passes_data(&self) -> bool {
        self.device().passes_data()
    }

    fn device(&self) -> MutexGuard<'_, Device> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PtyModem {
    /// `port` is a symbolic link for as long as the modem runs. `key` takes `1` to press and `0` to release.
    pub fn start(port: &Path, key: &Path, conditions: Conditions) -> Result<Self, Error> {
        if port.exists() && !port.is_symlink() {
            return Err(Error::InTheWay(port.into()));
        }
        let key = open_fifo(key).map_err(|cause| Error::file(key, cause))?;
        let mut device = Device::new(port, key, conditions);
        device.step().map_err(|cause| Error::file(port, cause))?;
        let device = Arc::new(Mutex::new(device));
        let running = Arc::downgrade(&device);
        thread::spawn(move || {
            while let Some(device) = running.upgrade() {
                DataPath(device).device().step().expect("the port's folder outlasts the modem");
                thread::sleep(TICK);
            }
        });
        Ok(Self(DataPath(device)))
    }

    pub fn change(&self, change: impl FnOnce(&mut Conditions)) {
        change(&mut self.0.device().world.conditions);
    }

    /// Pulls the USB cable. The modem keeps its power, and its key works.
    pub fn unplug(&self) {
        self.0.device().unplug();
    }

    pub fn plug_in(&self) {
        self.0.device().plugged = true;
    }

    /// From the press that starts it until it has shut down.
    pub fn is_on(&self) -> bool {
        self.0.device().is_on()
    }

    pub fn is_key_pressed(&self) -> bool {
        self.0.device().pressed.is_some()
    }

    /// Whether it is on, plugged in and attached, and neither hangs nor passes nothing.
    pub fn passes_data(&self) -> bool {
        self.0.passes_data()
    }

    pub fn data_path(&self) -> DataPath {
        self.0.clone()
    }

    /// Every AT command that it has received, hung or not.
    pub fn commands(&self) -> Vec<String> {
        self.0.device().world.commands.clone()
    }

    /// The number and text of every SMS that has left.
    pub fn texts(&self) -> Vec<(String, String)> {
        self.0.device().world.texts.clone()
    }

    pub fn pin_tries_left(&self) -> u8 {
        self.0.device().world.conditions.pin_tries_left
    }

    pub fn key_presses(&self) -> u32 {
        self.0.device().key_presses
    }

    /// Starts by the key, and restarts by command.
    pub fn power_ups(&self) -> u32 {
        self.0.device().power_ups
    }

    /// How often the radio has come back from `AT+CFUN=0`.
    pub fn radio_resets(&self) -> u32 {
        self.0.device().world.radio_resets
    }
}

impl Drop for PtyModem {
    fn drop(&mut self) {
        self.unplug();
    }
}

/// Opened for writing too, so that it does not end whenever a writer leaves.
fn open_fifo(path: &Path) -> io::Result<File> {
    if !fs::metadata(path).is_ok_and(|found| found.file_type().is_fifo()) {
        nix::unistd::mkfifo(path, Mode::S_IRUSR | Mode::S_IWUSR)?;
    }
    File::options().read(true).write(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(path)
}
