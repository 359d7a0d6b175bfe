//! What the cellular link needs of the configuration.

use std::time::Duration;

#[derive(Clone, Debug)]
pub struct CellularSettings {
    pub connect_every: Duration,
    /// Ends the backlog and the retries of one connection.
    pub connection: Allowance,
    /// For any 31 days.
    pub month: Allowance,
    /// Tells one SIM PIN from another.
    pub pin_checksum: Option<u32>,
    pub sms: Option<SmsSettings>,
}

#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub time: Duration,
    pub bytes: u64,
}

#[derive(Clone, Debug)]
pub struct SmsSettings {
    pub to: Vec<String>,
    /// How long the other links get to deliver an alert. Also the least time between two texts to one number.
    pub after: Duration,
    /// To each number.
    pub most_a_day: u32,
}
