//! What an engineer can set.

use std::time::Duration;

use spillwatch_watch::Tuning;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// 1 is normal, and 2 raises the alarm at half the deviation.
    pub sensitivity: f32,
    /// A change that lasts this long becomes the baseline.
    pub rebaseline_after: Duration,
    /// Substances whose incidents are not urgent, in any letter case.
    pub harmless: Vec<String>,
    /// A limit on a channel that the node does not have is passed over.
    pub limits: Vec<Limit>,
}

/// Raises an incident when a channel reads below or above a plain value.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    /// In any letter case.
    pub channel: String,
    pub below: Option<f32>,
    pub above: Option<f32>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            sensitivity: 1.0,
            rebaseline_after: Duration::from_hours(12),
            harmless: Vec::new(),
            limits: Vec::new(),
        }
    }
}

impl Settings {
    pub fn tuning(&self) -> Tuning {
        let rebaseline_after_ms = self.rebaseline_after.as_millis().try_into().unwrap_or(u64::MAX);
        Tuning { sensitivity: self.sensitivity, rebaseline_after_ms }
    }

    pub fn is_harmless(&self, substance: &str) -> bool {
        self.harmless.iter().any(|name| same_name(name, substance))
    }
}

impl Limit {
    /// The place of this limit's channel among a node's.
    pub fn place(&self, channels: &[String]) -> Option<usize> {
        channels.iter().position(|name| same_name(name, &self.channel))
    }
}

fn same_name(one: &str, other: &str) -> bool {
    one.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase))
}
