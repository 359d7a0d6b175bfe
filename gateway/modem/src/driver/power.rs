//! Switches the modem on and off, with nothing but its port to tell which it is.
//!
//! Any press starts a modem that is off, and only a long one stops a modem that is on. So a tap is always safe, and
//! the key is held only once the modem has had all the time that a start or a stop takes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::time::{Instant, sleep};
use tokio_serial::SerialStream;

use super::at::{At, PAUSE, PROMPTLY};
use super::radio::{self, Function};
use super::{PowerKey, Setup};
use crate::{Failure, Fault};

const TAP: Duration = Duration::from_millis(500);
/// The modem asks for 2.5 s.
const HOLD: Duration = Duration::from_millis(3500);
/// The longest start or stop. Either takes about 15 s.
const CHANGE: Duration = Duration::from_secs(30);

pub struct Power {
    port: PathBuf,
    baud: u32,
    key: Option<PowerKey>,
    /// Until then, silence may be a start or a stop, perhaps one that an earlier daemon began.
    settled_by: Instant,
    /// Which of the two, if this driver began it.
    change: Option<Change>,
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Start,
    Stop,
}

enum Sign {
    Answers(At),
    /// The modem's own USB port is there, so it has power.
    Mute,
    /// There is no port, or a silent UART, as when the modem is off.
    Absent,
    /// The port cannot be used, which says nothing of the modem.
    Hidden(Failure),
}

impl Power {
    pub fn new(setup: &Setup) -> Self {
        let (port, key) = (setup.port.clone(), setup.power_key.clone());
        Self { port, baud: setup.baud, key, settled_by: Instant::now() + CHANGE, change: None }
    }

    /// A daemon that was killed in the middle of a press has left the key down.
    pub fn release_key(&self) {
        self.key.iter().for_each(PowerKey::release);
    }

    pub async fn switch_on(&mut self) -> Result<At, Failure> {
        let mut sign = self.settle().await;
        // Twice, because a modem that is still shutting down ignores its key.
        for _ in 0..2 {
            if matches!(sign, Sign::Absent) {
                self.tap().await?;
            }
            sign = self.watch(sign, |sign| matches!(sign, Sign::Answers(_))).await;
        }
        self.dialogue(sign)
    }

    pub async fn switch_off(&mut self) -> Result<(), Failure> {
        let sign = self.settle().await;
        self.stop(sign).await
    }

    pub async fn cycle(&mut self) -> Result<At, Failure> {
        if self.key.is_none() {
            return self.reset().await;
        }
        match self.settle().await {
            Sign::Absent => match self.switch_on().await {
                Ok(at) => return Ok(at),
                // It was not off, then, but hung behind a UART or with its USB down.
                Err(_) => {
                    self.hold().await?;
                    sleep(CHANGE).await;
                }
            },
            sign => self.stop(sign).await?,
        }
        self.switch_on().await
    }

    async fn reset(&mut self) -> Result<At, Failure> {
        let mut at = self.switch_on().await?;
        at.require("AT+CRESET").await?;
        // It goes on answering for a moment.
        let deadline = Instant::now() + CHANGE;
        while at.greet().await == Ok(true) {
            if Instant::now() >= deadline {
                return Err(Fault::Silent.because("the modem does not restart"));
            }
            sleep(PAUSE).await;
        }
        drop(at);
        self.begin(Change::Start);
        self.switch_on().await
    }

    async fn stop(&mut self, mut sign: Sign) -> Result<(), Failure> {
        let is_off = |sign: &Sign| matches!(sign, Sign::Absent);
        if is_off(&sign) {
            return Ok(());
        }
        if self.key.is_none() {
            // Nothing could start it again after `AT+CPOF`.
            return radio::set(&mut self.dialogue(sign)?, Function::Minimum).await;
        }
        if let Sign::Answers(at) = &mut sign {
            self.begin(Change::Stop);
            // The port may go before the reply comes, so only its going counts.
            let _ = at.send("AT+CPOF", PROMPTLY).await;
            sign = self.watch(sign, is_off).await;
        }
        if matches!(sign, Sign::Answers(_) | Sign::Mute) {
            self.hold().await?;
            sign = self.watch(sign, is_off).await;
        }
        match sign {
            Sign::Absent => Ok(()),
            Sign::Hidden(failure) => Err(failure),
            _ => Err(Fault::Silent.because("the modem stays on: check the wiring of its key")),
        }
    }

    /// Without a key, the modem may be starting by itself, and gets the same time for it.
    async fn tap(&mut self) -> Result<(), Failure> {
        self.begin(Change::Start);
        self.press(TAP).await.inspect_err(|_| self.change = None)
    }

    async fn hold(&mut self) -> Result<(), Failure> {
        self.begin(Change::Stop);
        self.press(HOLD).await
    }

    async fn press(&self, time: Duration) -> Result<(), Failure> {
        let Some(key) = &self.key else { return Ok(()) };
        let stuck = |why| Fault::Silent.because(format!("cannot press the power key: {why}"));
        key.pulse(time).await.map_err(stuck)
    }

    fn begin(&mut self, change: Change) {
        self.settled_by = Instant::now() + CHANGE;
        self.change = Some(change);
    }

    /// Waits out a start or a stop, if there is reason to think that one is under way.
    async fn settle(&mut self) -> Sign {
        let change = self.change;
        let first = self.look().await;
        let is_clear = |sign: &Sign| match sign {
            Sign::Answers(_) => change != Some(Change::Stop),
            Sign::Absent => change != Some(Change::Start),
            Sign::Mute | Sign::Hidden(_) => false,
        };
        self.watch(first, is_clear).await
    }

    /// Looks again and again, until the sign is the awaited one or the modem has had its time.
    async fn watch(&mut self, mut sign: Sign, is_awaited: impl Fn(&Sign) -> bool) -> Sign {
        let deadline = self.settled_by;
        while !is_awaited(&sign) && Instant::now() < deadline {
            // A port that is held open comes back under another name.
            drop(sign);
            sleep(PAUSE).await;
            sign = self.look().await;
        }
        if is_awaited(&sign) && matches!(sign, Sign::Answers(_)) {
            (self.settled_by, self.change) = (Instant::now(), None);
        }
        sign
    }

    async fn look(&self) -> Sign {
        let settings = tokio_serial::new(self.port.to_string_lossy(), self.baud);
        let failure = match SerialStream::open(&settings.preserve_dtr_on_open()).map(At::new) {
            Ok(mut at) => match at.greet().await {
                Ok(true) => return Sign::Answers(at),
                Ok(false) if is_uart(&self.port) => return Sign::Absent,
                Ok(false) => return Sign::Mute,
                Err(failure) => failure,
            },
            Err(error) => self.silent(&format!("cannot be opened: {error}")),
        };
        if self.port.exists() { Sign::Hidden(failure) } else { Sign::Absent }
    }

    fn dialogue(&self, sign: Sign) -> Result<At, Failure> {
        match sign {
            Sign::Answers(at) => Ok(at),
            Sign::Hidden(failure) => Err(failure),
            Sign::Absent if !self.port.exists() => Err(self.silent("does not exist")),
            Sign::Absent | Sign::Mute => Err(self.silent("gives no answer")),
        }
    }

    fn silent(&self, trouble: &str) -> Failure {
        Fault::Silent.because(format!("the modem's port {} {trouble}", self.port.display()))
    }
}

/// Whether the port belongs to the board or to an adapter, and so stays when the modem is off.
fn is_uart(port: &Path) -> bool {
    let driver = fs::canonicalize(port).ok().and_then(|device| {
        let entry = Path::new("/sys/class/tty").join(device.file_name()?);
        fs::read_link(entry.join("device/driver")).ok()
    });
    driver.is_some_and(|driver| !driver.ends_with("option1") && !driver.ends_with("generic"))
}
