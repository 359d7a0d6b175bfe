//! The whole state of an incident, sent again at each change.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Id, TimeQuality};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Incident {
    /// The same in every message about this incident.
    pub incident: Id,
    /// Counts from 1. The highest is the latest, in whatever order they arrive.
    pub revision: u32,
    pub phase: Phase,
    pub node: String,
    /// `spill`, `limit`, `probe_fault`, or `test` for the alert of a self-test.
    pub cause: String,
    /// What is wrong with the probe, for a probe fault.
    pub fault: Option<String>,
    /// For a spill: a name from the model, or `unknown`.
    pub substance: Option<String>,
    pub confidence: Option<f32>,
    pub runner_up: Option<String>,
    pub after_acid: bool,
    pub urgent: bool,
    pub simulated: bool,
    pub onset: Timestamp,
    pub alarm: Timestamp,
    pub named: Option<Timestamp>,
    pub end: Option<Timestamp>,
    pub time_quality: TimeQuality,
    /// From the onset to this revision.
    pub duration_s: u64,
    pub peak_strength: f32,
    pub channels: Vec<String>,
    pub model: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Raised,
    Named,
    Closed,
}

const TEST: &str = "test";

impl Incident {
    /// It is over at once, and not urgent.
    pub fn test(incident: Id, node: &str, time: Timestamp, time_quality: TimeQuality) -> Self {
        Self {
            incident,
            revision: 1,
            phase: Phase::Closed,
            node: node.into(),
            cause: TEST.into(),
            fault: None,
            substance: None,
            confidence: None,
            runner_up: None,
            after_acid: false,
            urgent: false,
            simulated: false,
            onset: time,
            alarm: time,
            named: None,
            end: Some(time),
            time_quality,
            duration_s: 0,
            peak_strength: 0.0,
            channels: Vec::new(),
            model: None,
        }
    }

    pub fn is_test(&self) -> bool {
        self.cause == TEST
    }

    /// What was found, in a few words.
    pub fn finding(&self) -> String {
        let channels = || self.channels.join(", ");
        let finding = match (&self.substance, self.confidence, &self.fault) {
            _ if self.is_test() => "only a test".into(),
            (Some(substance), Some(confidence), _) => {
                format!("{substance} ({:.0}% sure)", confidence * 100.0)
            }
            (Some(_), None, _) => "a spill".into(),
            (None, _, Some(fault)) => format!("{fault} probe on {}", channels()),
            (None, _, None) => format!("{} past its limit", channels()),
        };
        if self.simulated { format!("{finding}, simulated") } else { finding }
    }
}

impl fmt::Display for Incident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phase = match self.phase {
            Phase::Raised => "raised",
            Phase::Named => "named",
            Phase::Closed => "closed",
        };
        write!(f, "{} {phase} at {}: {}", self.incident, self.node, self.finding())
    }
}
