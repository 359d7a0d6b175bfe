//! The configuration, as it is written. `configs/gateway.toml` explains every key.

mod figures;
mod layers;
mod load;
mod lorawan;
mod modem;
mod origins;
mod parse;
mod power;
mod pushed;
mod resolve;
#[cfg(test)]
mod tests;
mod validate;
mod values;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use spillwatch_messages::push::Key;
use spillwatch_recordings::{DateOrder, Decimal};

pub use figures::{Figure, Figures};
pub use layers::{Layers, PushedModel};
pub use origins::{Origin, Setting};
pub use parse::{parse_toml, read_text, read_text_within, suggestion};
pub use pushed::{check_pushed, lay_over, leaves};
pub use resolve::Source;
pub use validate::{ensure_harmless_are_known, valid_name, within};
use values::{Board, Size, UtcOffset};
pub use values::{Broker, Energy, Secret, Span};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip)]
    pub layers: Layers,
    /// Why this is not what the files now say.
    #[serde(skip)]
    pub problem: Option<String>,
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
    pub modem: Option<modem::Modem>,
    pub lorawan: Option<lorawan::Lorawan>,
    #[serde(default)]
    pub remote: Remote,
    pub sleep: Option<power::Sleep>,
    pub battery: Option<power::Battery>,
    pub sampler: Option<power::Sampler>,
    #[serde(default)]
    pub system: power::System,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Remote {
    pub keys: Vec<Key>,
    pub trial: Span,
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
    pub wakes_a_day: Option<u8>,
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
    pub ca: Option<String>,
    pub certificate_file: Option<PathBuf>,
    pub certificate: Option<String>,
    pub key: Option<Secret>,
    #[serde(default = "default_topic_prefix")]
    pub topic_prefix: String,
    #[serde(default = "default_health_every")]
    pub health_every: Span,
    #[serde(default = "default_answer_within")]
    pub answer_within: Span,
    #[serde(default)]
    pub all_samples: bool,
    #[serde(default)]
    pub json_readings: bool,
    #[serde(default = "default_read_back")]
    pub read_back: bool,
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

impl Default for Remote {
    fn default() -> Self {
        Self { keys: Vec::new(), trial: Span(Duration::from_mins(10)) }
    }
}

/// Whether the setting at the end of this path must never be shown.
fn is_secret(path: &[&str]) -> bool {
    let name = path.last().copied().unwrap_or_default();
    let is_key = name == "key" || name.ends_with("_key");
    ["password", "secret", "logins"].contains(&name)
        || path == ["modem", "pin"]
        || (is_key && name != "power_key")
}

fn default_answer_within() -> Span {
    Span(Duration::from_mins(2))
}

fn default_read_back() -> bool {
    true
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
