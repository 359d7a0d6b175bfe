//! How the gateway is doing. `spillwatch-gateway status` shows the same.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::push::Kind;
use crate::{Incident, TimeQuality};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub time: Timestamp,
    pub time_quality: TimeQuality,
    pub version: String,
    pub uptime_s: u64,
    pub nodes: Vec<NodeHealth>,
    pub open_incidents: Vec<Incident>,
    pub store: StoreHealth,
    pub backlog: Backlog,
    pub links: Vec<LinkHealth>,
    #[serde(default)]
    pub config: ConfigHealth,
    #[serde(default)]
    pub power: PowerHealth,
}

/// Each is absent unless it is configured.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PowerHealth {
    pub battery: Option<BatteryHealth>,
    pub wake_every_s: Option<u64>,
    pub awake_because: Option<String>,
    pub bottles_left: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BatteryHealth {
    pub percent: Option<u8>,
    /// There is no gauge, so it is reckoned from the use since the last swap.
    pub estimated: bool,
    pub volts: Option<f32>,
    pub days_left: Option<f32>,
    pub economy: Economy,
    /// Why the gauge cannot be read.
    pub problem: Option<String>,
}

/// How sparing the gateway is, least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Economy {
    #[default]
    Normal,
    Saving,
    AlertsOnly,
    Empty,
}

/// Which configuration is in force.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ConfigHealth {
    /// The start of the local file's SHA-256.
    pub local: String,
    /// Whether it names any operator's key.
    pub takes_pushes: bool,
    /// The serial number of the pushed file that lies over it.
    pub pushed: Option<u64>,
    /// The serial number of the last model that was pushed.
    pub pushed_model: Option<u64>,
    /// A push is in force that has yet to prove itself.
    pub on_trial: bool,
    /// Why the local file, as it now stands, is not the one in force.
    pub problem: Option<String>,
    pub certificates: Vec<CertificateHealth>,
}

impl ConfigHealth {
    /// Of the push of this kind that is in force.
    pub fn serial_of(&self, kind: Kind) -> Option<u64> {
        match kind {
            Kind::Config => self.pushed,
            Kind::Model => self.pushed_model,
            Kind::Samples => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CertificateHealth {
    /// The setting that holds or names it.
    pub key: String,
    pub expires: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NodeHealth {
    pub name: String,
    pub kind: String,
    /// Why no samples are coming, if none are.
    pub problem: Option<String>,
    /// The baseline's state. Absent until the first sample.
    pub condition: Option<String>,
    pub simulated: bool,
    pub board: Option<String>,
    pub firmware: Option<String>,
    /// Of a `serial` node that has been heard.
    pub board_health: Option<BoardHealth>,
    /// The id of the model that names this node's spills.
    pub model: Option<String>,
    /// Why the configured model does not.
    pub model_refused: Option<String>,
    /// Samples received since the store was made.
    pub samples: u64,
    /// Samples that the node overwrote before the gateway had them.
    pub lost: u64,
    /// Samples that the store no longer has: the cap took them, or the disk failed.
    pub dropped: u64,
    pub last_sample: Option<Timestamp>,
    pub channels: Vec<ChannelHealth>,
}

/// What a board says of itself. Its counts run from its boot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BoardHealth {
    pub reset_cause: String,
    /// Its own watch has tripped on a sample that is not yet stored.
    pub tripped: bool,
    pub probe_errors: u32,
    pub last_probe_error: Option<i16>,
    pub spill_wakes: u32,
    pub backlog_wakes: u32,
    pub withheld_wakes: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChannelHealth {
    pub name: String,
    pub unit: String,
    pub reading: Option<f32>,
    pub baseline: Option<f32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoreHealth {
    pub bytes: u64,
    pub cap_bytes: u64,
    /// Messages that were given up before they could be sent.
    pub dropped: Backlog,
    /// Why nothing is being stored, if nothing is.
    pub problem: Option<String>,
}

/// A count of messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backlog {
    pub incidents: u64,
    pub others: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LinkHealth {
    pub name: String,
    pub up: bool,
    pub problem: Option<String>,
    pub last_delivery: Option<Timestamp>,
    /// As the modem last measured it.
    pub signal_dbm: Option<i16>,
    /// How much weaker the last LoRaWAN answer could have been.
    pub margin_db: Option<i16>,
    /// For people to read.
    pub detail: Option<String>,
}
