//! What the engine needs of the configuration, already checked.

use std::sync::Arc;
use std::time::Duration;

use spillwatch_detect::Model;

pub const MAX_NODES: usize = 16;

#[derive(Clone, Debug)]
pub struct Settings {
    pub site: String,
    /// How long quiet samples wait in memory, to spare the card.
    pub commit_every: Duration,
    /// The most that the store may take on disk.
    pub cap_bytes: u64,
    pub nodes: Vec<NodeSettings>,
    /// With none, only incidents are queued.
    pub uplink: Option<Uplink>,
    /// With a modem, the uplink connects only when the modem says so.
    pub cellular: Option<crate::CellularSettings>,
    pub lora: Option<crate::LoraSettings>,
    pub power: crate::PowerSettings,
    pub remote: crate::RemoteSettings,
    /// Where all this came from, for health.
    pub config: spillwatch_messages::ConfigHealth,
}

#[derive(Clone, Debug)]
pub struct NodeSettings {
    pub name: String,
    pub kind: Kind,
    /// What a `serial` node is told. With no period, it keeps its own.
    pub period: Option<Duration>,
    pub wakes_a_day: u8,
    pub detection: spillwatch_detect::Settings,
    /// The error says why the configured model cannot be read.
    pub model: Option<Result<Arc<Model>, String>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// With a `board`, only that board is this node. Without, it is the board first found on the node's port.
    Serial {
        board: Option<u32>,
    },
    /// Lines that come sooner than `period` are taken to have been held up.
    Lines {
        channels: Vec<String>,
        period: Option<Duration>,
    },
    Follow,
}

impl Kind {
    pub fn name(&self) -> &'static str {
        match self {
            Kind::Serial { .. } => "serial",
            Kind::Lines { .. } => "lines",
            Kind::Follow => "follow",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Uplink {
    /// A checksum of the broker, the login and the topics.
    pub route: u32,
    /// Trust a route with nothing until it has once sent the gateway's health back.
    pub read_back: bool,
    pub topic_prefix: String,
    pub health_every: Duration,
    /// After this long with no answer, the connection is given up.
    pub answer_within: Duration,
    /// Send every sample, and not only those around incidents.
    pub all_samples: bool,
    /// Send samples and summaries as JSON, and not packed.
    pub json_readings: bool,
}
