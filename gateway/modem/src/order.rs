//! What the engine asks of the modem, and what it hears back.

use std::time::Duration;

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub task: Task,
    /// The SIM has refused another PIN than the configured one, which may therefore have the second of its three tries.
    pub pin_is_new: bool,
}

impl Order {
    /// The driver answers every order within this time, whatever the modem does.
    pub const LONGEST: Duration = Duration::from_mins(6);
}

/// Each starts from whatever state the modem is in.
#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    /// Bring the data connection up.
    Attach(Remedy),
    /// Send one SMS, which needs no data connection.
    Text {
        number: String,
        text: String,
    },
    PowerOff,
}

/// What to do first, because the last try failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    None,
    RadioReset,
    PowerCycle,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Attached(Network),
    Texted,
    Off,
    Failed(Failure),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Network {
    pub operator: Option<String>,
    pub roaming: bool,
    pub signal_dbm: Option<i16>,
    /// Milliseconds since 1970, if the network has set the modem's clock.
    pub time_ms: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub fault: Fault,
    /// In lower case and with no full stop, such as "there is no SIM". It never holds a secret.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The port is missing or gone, or nothing answers on it.
    Silent,
    /// The SIM is missing or locked, which no retry mends.
    Sim,
    /// The PIN was entered just now, and was not taken.
    PinRefused,
    /// There is no service, or the network refuses the registration, the data connection or the SMS.
    Network,
    /// An SMS was handed over, and nothing says whether it left.
    Unconfirmed,
}
