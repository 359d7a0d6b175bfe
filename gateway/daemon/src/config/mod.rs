//! The configuration, as it is written. `configs/gateway.toml` explains every key.

mod lorawan;
mod parse;
mod resolve;
#[cfg(test)]
mod tests;
mod validate;
mod values;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use spillwatch_recordings::{DateOrder, Decimal};

pub use parse::suggestion;
pub use resolve::Source;
pub use values::Span;
use values::{Board, Broker, Secret, Size, UtcOffset};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(skip)]
    pub path: PathBuf,
    pub site: String,
    #[serde(default = "default_data_dir")]
    pub data_dir: PathBuf,
    #[serde(default)]
    pub store: Store,
    #[serde(default)]
    pub clock: Clock,
    #[serde(default)]
    pub detection: Detection,
    #[serde(default)]
    pub nodes: BTreeMap<String, Node>,
    pub mqtt: Option<Mqtt>,
    pub lorawan: Option<lorawan::Lorawan>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Store {
    pub commit_every: Span,
    pub cap: Size,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Clock {
    pub sync_file: PathBuf,
}

/// A node's own table falls back on the site's, key by key.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Detection {
    pub model: Option<PathBuf>,
    pub sensitivity: Option<f32>,
    pub rebaseline_after: Option<Span>,
    pub harmless: Option<Vec<String>>,
    pub limits: Option<BTreeMap<String, Limit>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub below: Option<f32>,
    pub above: Option<f32>,
}

/// One table for all kinds, since serde loses an error's place inside a tagged enum.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Node {
    pub kind: Kind,
    pub enabled: Option<bool>,
    pub code: Option<u8>,
    pub port: Option<PathBuf>,
    pub baud: Option<u32>,
    pub board: Option<Board>,
    pub folder: Option<PathBuf>,
    pub files: Option<String>,
    pub channels: Option<Vec<String>>,
    pub period: Option<Span>,
    pub date_order: Option<DateOrder>,
    pub decimal: Option<Decimal>,
    pub utc_offset: Option<UtcOffset>,
    #[serde(default)]
    pub detection: Detection,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Serial,
    Follow,
    Lines,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mqtt {
    pub broker: Broker,
    pub username: Option<String>,
    pub password: Option<Secret>,
    pub ca_file: Option<PathBuf>,
    pub certificate_file: Option<PathBuf>,
    pub key: Option<Secret>,
    #[serde(default = "default_topic_prefix")]
    pub topic_prefix: String,
    #[serde(default = "default_health_every")]
    pub health_every: Span,
    #[serde(default)]
    pub all_samples: bool,
}

impl Default for Store {
    fn default() -> Self {
        Self { commit_every: Span(Duration::from_mins(5)), cap: Size(1_000_000_000) }
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self { sync_file: "/run/systemd/timesync/synchronized".into() }
    }
}

fn default_data_dir() -> PathBuf {
    "/var/lib/spillwatch".into()
}

fn default_topic_prefix() -> String {
    "spillwatch".into()
}

fn default_health_every() -> Span {
    Span(Duration::from_mins(15))
}
