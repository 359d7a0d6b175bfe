//! All that a test may arrange about the modem, its SIM and its network.

use std::time::Duration;

/// The default is a healthy modem, switched off, with an open SIM in reach of its home network.
#[derive(Clone, Debug)]
pub struct Conditions {
    /// Whether it is on, with its port in place, from the beginning.
    pub starts_on: bool,
    /// From the key to the port. A real one takes about 15 s.
    pub start_delay: Duration,
    /// Noise and unsolicited lines in every reply, among them SMS that read like replies.
    pub chatter: bool,
    pub sim: Sim,
    /// A wrong PIN takes one away, and at none the SIM wants its PUK. The right PIN makes it 3.
    pub pin_tries_left: u8,
    /// Whether the firmware knows `AT+SPIC`.
    pub tells_pin_tries: bool,
    pub service: Service,
    /// LTE brings data up as it registers. 3G waits for `AT+CGACT`.
    pub lte: bool,
    /// The only APN that the network accepts, if it is particular.
    pub apn: Option<String>,
    /// Likewise the user name and password.
    pub login: Option<(String, String)>,
    pub network_time: Option<NetworkTime>,
    /// The port stays, and nothing answers or passes. Going off clears it, which only the key can do.
    pub hung: bool,
    /// It claims service and passes no data. Going off or restarting clears it.
    pub passes_nothing: bool,
    pub sms: Sms,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sim {
    Absent,
    Open,
    /// Asks for this PIN whenever it has been without power.
    Pin(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    Home,
    Roaming,
    Searching,
    Denied,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NetworkTime {
    /// Of this computer's clock.
    pub ahead_ms: i64,
    /// Quarter hours east of Greenwich.
    pub zone_quarters: i8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sms {
    Sent,
    Refused,
    /// It leaves, and the modem reports a network timeout.
    Unconfirmed,
    /// The modem waits for the text, but its `>` is lost.
    PromptLost,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            starts_on: false,
            start_delay: Duration::from_millis(200),
            chatter: false,
            sim: Sim::Open,
            pin_tries_left: 3,
            tells_pin_tries: true,
            service: Service::Home,
            lte: true,
            apn: None,
            login: None,
            network_time: Some(NetworkTime::default()),
            hung: false,
            passes_nothing: false,
            sms: Sms::Sent,
        }
    }
}
