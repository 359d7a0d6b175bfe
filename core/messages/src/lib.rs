//! Everything that a gateway sends upstream, and takes from there. `docs/mqtt.md` describes it for those who subscribe.

pub mod block;
mod health;
mod id;
mod incident;
pub mod lorawan;
mod packed;
pub mod push;
mod readings;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use health::{
    Backlog, BatteryHealth, BoardHealth, CertificateHealth, ChannelHealth, ConfigHealth, Economy,
    Health, LinkHealth, NodeHealth, PowerHealth, StoreHealth,
};
pub use id::{Id, IdError};
pub use incident::{Incident, Phase};
pub use readings::{Minute, Sample, Samples, Summaries};

/// Changes only when a field changes its meaning or goes away.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub format: u32,
    pub site: String,
    /// A repeat of this message has the same id.
    pub id: Id,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Body {
    Incident(Incident),
    Notice(Notice),
    Health(Health),
    Summaries(Summaries),
    Samples(Samples),
    Receipt(push::Receipt),
}

impl Message {
    pub fn topic(&self, prefix: &str) -> String {
        let kind = match &self.body {
            Body::Incident(_) => "incident",
            Body::Notice(_) => "notice",
            Body::Health(_) => return health_topic(prefix, &self.site),
            Body::Summaries(_) => "summaries",
            Body::Samples(_) => "samples",
            Body::Receipt(receipt) => return receipt.kind.receipt_topic(prefix, &self.site),
        };
        format!("{prefix}/{}/{kind}", self.site)
    }

    /// Whether the broker keeps it for those who subscribe later.
    pub fn is_retained(&self) -> bool {
        matches!(self.body, Body::Health(_) | Body::Receipt(_))
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("messages hold nothing that JSON cannot")
    }
}

pub fn health_topic(prefix: &str, site: &str) -> String {
    format!("{prefix}/{site}/health")
}

/// Something that an engineer should know, and that is no incident.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub time: Timestamp,
    pub time_quality: TimeQuality,
    pub node: Option<String>,
    pub code: String,
    pub text: String,
}

/// How far a time can be trusted, best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeQuality {
    /// From a clock that the network had set.
    Synchronised,
    /// Taken before the clock was set, and moved since.
    Corrected,
    /// As a followed log states it.
    Logged,
    /// From a clock that nobody vouches for. The order and the spacing are still right.
    #[default]
    Unsure,
}

/// The instant `ms` after 1970, or the nearest that a timestamp can hold.
pub fn timestamp(ms: i64) -> Timestamp {
    Timestamp::from_millisecond(ms).unwrap_or(if ms < 0 { Timestamp::MIN } else { Timestamp::MAX })
}
