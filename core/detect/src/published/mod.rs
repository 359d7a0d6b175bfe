//! The methods of the papers: their own baseline finds a spill, and a classifier names each sample by itself.

mod incidents;
mod tracker;

use serde::{Deserialize, Serialize};
use spillwatch_classify::Classifier;

pub(crate) use incidents::Incidents;
pub use tracker::{Baseline, Reading, State, Tracker};

/// The classifier's classes are the model's substances, and last the background.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Published {
    pub baseline: Baseline,
    pub classifier: Classifier,
}

/// What is said of one sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Call {
    #[default]
    Background,
    Unknown,
    /// By its place in the model.
    Substance(u8),
}

impl Call {
    pub fn of(class: Option<u8>, substances: usize) -> Self {
        match class {
            None => Call::Unknown,
            Some(class) if usize::from(class) == substances => Call::Background,
            Some(class) => Call::Substance(class),
        }
    }
}

impl Published {
    pub(crate) fn check(&self, channels: usize, substances: usize) -> Result<(), String> {
        self.baseline.check()?;
        self.classifier.check(channels, substances + 1)
    }
}
