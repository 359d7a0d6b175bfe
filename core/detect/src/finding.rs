//! What a detector reports.

use std::fmt;

use serde::{Deserialize, Serialize};
use spillwatch_watch::{Fault, Mark};

use crate::Verdict;

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    Incident(Phase, Incident),
    Notice(Notice),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Raised,
    /// The first verdict, or one that names another substance. Only with a model.
    Named,
    Closed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Incident {
    /// Counts the incidents of one detector, from 1.
    pub number: u64,
    pub cause: Cause,
    pub onset: Mark,
    pub alarm: Mark,
    /// Where the present verdict was first reported.
    pub named: Option<Mark>,
    pub end: Option<Mark>,
    pub verdict: Option<Verdict>,
    pub harmless: bool,
    /// An acid has lately been on the electrodes, so the verdict is less sure.
    pub after_acid: bool,
    /// For a spill, 1 is the alarm threshold at normal sensitivity. For a limit, this is the
    /// farthest that the reading went past it, in the channel's unit. A fault has none.
    pub peak_strength: f32,
    /// The channels that moved, strongest first, or the faulty or limited ones.
    pub channels: Vec<String>,
    /// The id of the model that gave the verdict.
    pub model: Option<String>,
}

impl Incident {
    pub(crate) fn new(number: u64, cause: Cause, onset: Mark, alarm: Mark) -> Self {
        Incident {
            number,
            cause,
            onset,
            alarm,
            named: None,
            end: None,
            verdict: None,
            harmless: false,
            after_acid: false,
            peak_strength: 0.0,
            channels: Vec::new(),
            model: None,
        }
    }

    /// The substance, if the verdict names one.
    pub fn substance(&self) -> Option<&str> {
        self.verdict.as_ref()?.substance.as_deref()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Spill,
    Limit,
    ProbeFault(Fault),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cause::Spill => f.write_str("spill"),
            Cause::Limit => f.write_str("limit"),
            Cause::ProbeFault(fault) => write!(f, "{fault} probe"),
        }
    }
}

/// Something that an engineer should know, and that is no incident.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub at: Mark,
    pub kind: NoticeKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NoticeKind {
    Rebaselined { incident: u64, after_ms: u64 },
    Gap { ms: u64 },
    NeedsCleaning { channels: Vec<String> },
}

impl Notice {
    pub fn code(&self) -> &'static str {
        match self.kind {
            NoticeKind::Rebaselined { .. } => "rebaselined",
            NoticeKind::Gap { .. } => "gap",
            NoticeKind::NeedsCleaning { .. } => "needs_cleaning",
        }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |ms: &u64| humantime::format_duration(std::time::Duration::from_secs(ms / 1000));
        match &self.kind {
            NoticeKind::Rebaselined { after_ms, .. } => write!(
                f,
                "The water has not come back in {}, so its present level is the new baseline.",
                time(after_ms)
            ),
            NoticeKind::Gap { ms } => write!(
                f,
                "There was no usable reading for {}, so the baseline is being learned again.",
                time(ms)
            ),
            NoticeKind::NeedsCleaning { channels } => write!(
                f,
                "The probe needs cleaning: level or noise is far from the day of installation on {}.",
                channels.join(", ")
            ),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Learning,
    Watching,
    Spill,
    Maintenance,
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Condition::Learning => "learning",
            Condition::Watching => "watching",
            Condition::Spill => "spill",
            Condition::Maintenance => "maintenance",
        })
    }
}
