//! What passes between the engine and its driver. Ports and nodes are numbered as in [`crate::Settings::nodes`].

use std::time::Duration;

use spillwatch_lorawan::{Exchange, Outcome};
use spillwatch_messages::TimeQuality;

#[derive(Clone, Copy, Debug)]
pub struct Now {
    /// Never steps. All timers run on it.
    pub uptime: Duration,
    /// Milliseconds since 1970, by a clock that may be wrong and may step.
    pub wall_ms: i64,
    /// The network has lately confirmed `wall_ms`.
    pub synchronised: bool,
}

impl Now {
    pub(crate) fn uptime_ms(&self) -> i64 {
        self.uptime.as_millis() as i64
    }

    pub(crate) fn quality(&self) -> TimeQuality {
        if self.synchronised { TimeQuality::Synchronised } else { TimeQuality::Unsure }
    }
}

#[derive(Debug)]
pub enum Event {
    /// A deadline has come.
    Timer,
    PortOpened {
        port: usize,
    },
    /// Also the answer when a port would not open.
    PortClosed {
        port: usize,
        reason: String,
    },
    Bytes {
        port: usize,
        bytes: Vec<u8>,
    },
    Log {
        node: usize,
        batch: LogBatch,
    },
    LogTrouble {
        node: usize,
        reason: String,
    },
    LinkUp,
    /// Also the answer when a connection could not be made.
    LinkDown {
        reason: String,
    },
    /// The broker has acknowledged the last [`Action::Publish`].
    Delivered,
    /// The answer to the last [`Action::Subscribe`].
    Subscribed {
        granted: bool,
    },
    Received {
        topic: String,
        payload: Vec<u8>,
    },
    /// The broker began a message that is too large. [`Event::LinkDown`] follows.
    Oversized {
        bytes: usize,
    },
    /// The answer to [`TrialStep::Vet`], with anything that the operator should know of a sound push.
    Vetted(Result<Option<String>, String>),
    /// The answer to [`TrialStep::Keep`].
    Kept(Result<(), String>),
    /// The answer to [`Action::ReadGauge`]: percent, and perhaps volts.
    Gauge(Result<(f32, Option<f32>), String>),
    /// The answer to [`Action::SetAlarm`]: the RTC's milliseconds, once it has confirmed the alarm.
    AlarmSet(Result<Option<i64>, String>),
    /// The other answer to it.
    LoggedIn {
        user: String,
    },
    PowerOffFailed {
        reason: String,
    },
    SamplerFailed {
        reason: String,
    },
    /// The end of the last [`Action::Modem`].
    Modem(spillwatch_modem::Outcome),
    /// The end of the last [`Action::Exchange`].
    Exchanged(Outcome),
    /// The radio could not be opened, before any exchange was asked for.
    RadioMissing {
        reason: String,
    },
}

#[derive(Debug)]
pub enum Action {
    OpenPort {
        port: usize,
    },
    ClosePort {
        port: usize,
    },
    Write {
        port: usize,
        bytes: Vec<u8>,
    },
    /// Pulses the board's reset line, which erases its backlog.
    ResetBoard {
        port: usize,
    },
    Connect,
    Disconnect,
    Publish {
        topic: String,
        payload: Vec<u8>,
        retain: bool,
    },
    Subscribe {
        topics: Vec<String>,
    },
    Unsubscribe {
        topic: String,
    },
    Trial(TrialStep),
    ReadGauge,
    /// Unless someone is logged in, has the timer power the gateway up after this long. With no timer, only asks.
    SetAlarm(Option<Duration>),
    PowerOff,
    PulseSampler(Duration),
    Modem(spillwatch_modem::Order),
    /// Gives up on the order that is under way. Its outcome must not be reported.
    AbandonModemOrder,
    Exchange(Box<Exchange>),
    /// Gives up on the exchange that is under way. Its outcome must not be reported.
    ResetRadio,
}

/// The driver's part in a trial, since only it can read and store a configuration.
#[derive(Debug)]
pub enum TrialStep {
    /// Lay this over the last good configuration, and say whether the result could run.
    Vet { serial: u64, change: Change },
    /// Call [`crate::Engine::reconfigure`] with that result.
    Start,
    /// Store it as the last good one.
    Keep,
    /// Call [`crate::Engine::reconfigure`] with the last good one.
    Revert,
}

#[derive(Debug)]
pub enum Change {
    Config {
        toml: String,
    },
    /// With no node, for the site.
    Model {
        node: Option<String>,
        bytes: Vec<u8>,
    },
}

/// Consecutive rows of one followed file.
#[derive(Debug)]
pub struct LogBatch {
    /// Stands for the file, as a boot number stands for a run of a board.
    pub file: u32,
    pub channels: Vec<String>,
    pub simulated: bool,
    /// When the file's own clock read zero, judged by when the file was last written.
    pub zero_wall_ms: i64,
    pub rows: Vec<LogRow>,
    /// The driver's note of where to go on from. It is stored with the rows.
    pub bookmark: ciborium::Value,
}

#[derive(Debug)]
pub struct LogRow {
    pub number: u32,
    pub ticks: u64,
    /// The time that the row states, if the log has dates.
    pub wall_ms: Option<i64>,
    pub readings: Vec<f32>,
}
