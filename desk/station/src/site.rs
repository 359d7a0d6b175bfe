//! What the station knows of a site: its entry in the register, and how it was when last heard.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use spillwatch_engine::fair_heartbeat_ms;
use spillwatch_fleet::Eui;

use crate::config::Watch;
use crate::incident::Link;

/// A gateway wakes half as often from the first, and its modem connects once a day from the second.
const SAVING_PERCENT: u8 = 30;
const ALERTS_ONLY_PERCENT: u8 = 15;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Site {
    pub name: String,
    pub address: Option<String>,
    pub latitude: Option<f64>,
    pub longitude: Option<f64>,
    pub dev_eui: Option<Eui>,
    pub node_codes: BTreeMap<String, u8>,
    pub health_every_s: Option<u64>,
    pub heartbeat_every_s: Option<u64>,
    pub standing: Standing,
    /// When the station first knew of it.
    pub since: Timestamp,
    pub muted_until: Option<Timestamp>,

    pub last_contact: Option<Timestamp>,
    pub last_link: Option<Link>,
    pub lorawan_dbm: Option<f32>,
    pub lorawan_snr_db: Option<f32>,
    pub spreading_factor: Option<u8>,

    /// When the rest was reported.
    pub reported: Option<Timestamp>,
    pub battery_percent: Option<u8>,
    pub battery_days: Option<f32>,
    pub cellular_dbm: Option<i16>,
    pub backlog: Option<u64>,
    pub nodes: u32,
    pub nodes_in_trouble: u32,
    pub first_in_trouble: Option<String>,
    pub not_storing: bool,
    pub maintenance: bool,
    pub in_trouble_since: Option<Timestamp>,
    /// What else its health says that an engineer should know.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Listed,
    /// It is known only from its messages.
    #[default]
    Unlisted,
    /// It has left the register, and nothing is expected of it.
    Retired,
}

impl Site {
    pub fn is_muted(&self, now: Timestamp) -> bool {
        self.muted_until.is_some_and(|until| until > now)
    }

    /// How long it may be silent. Half a heartbeat is added, so that one which is only late is not missed.
    pub fn patience(&self, watch: &Watch) -> Duration {
        let fair = self.spreading_factor.map_or(0, fair_heartbeat_ms) / 1000;
        let by_lorawan = self.heartbeat_every_s.map(|every| every.max(fair));
        let by_mqtt = self.health_every_s.map(|every| match self.battery_percent {
            Some(..=ALERTS_ONLY_PERCENT) => every.max(12 * 3600),
            _ => every,
        });
        let every = by_mqtt.into_iter().chain(by_lorawan).min().map(Duration::from_secs);
        let is_saving = self.battery_percent.is_some_and(|percent| percent <= SAVING_PERCENT);
        let every = every.unwrap_or(watch.unlisted_every.0) * if is_saving { 2 } else { 1 };
        every * watch.missed_heartbeats.into() + every / 2
    }

    /// In words, if it sees or stores less than it should.
    pub fn trouble(&self) -> Option<String> {
        let first = self.first_in_trouble.as_deref().unwrap_or("a node");
        let nodes = match self.nodes_in_trouble {
            0 => None,
            1 => Some(format!("{first} gives no good samples")),
            count => Some(format!("{first} and {} more give no good samples", count - 1)),
        };
        let store = self.not_storing.then(|| "nothing is being stored".into());
        nodes.into_iter().chain(store).reduce(|one, two| format!("{one}, and {two}"))
    }

    /// Its address and coordinates, as far as they are known.
    pub fn place(&self) -> Option<String> {
        place(self.address.as_deref(), self.latitude.zip(self.longitude))
    }
}

pub fn place(address: Option<&str>, position: Option<(f64, f64)>) -> Option<String> {
    let position = position.map(|(latitude, longitude)| format!("({latitude}, {longitude})"));
    address.map(String::from).into_iter().chain(position).reduce(|one, two| format!("{one} {two}"))
}
