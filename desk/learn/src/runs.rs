//! Labelled runs, ready to learn from.

use std::path::PathBuf;
use std::sync::Arc;

use crate::{Series, Warning};

/// One dose of one substance, or a stretch of plain water.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub path: PathBuf,
    /// The run's node, or else its folder.
    pub probe: String,
    pub period_ms: u64,
    /// Spelt alike in all runs of one substance.
    pub label: String,
    pub background: bool,
    pub simulated: bool,
    /// The rows that led up to the dose, less the resting level. None in a relative run.
    pub warm_up: Series,
    /// The readings less the resting level, from the dose on.
    pub deviations: Series,
    /// Each channel's level before the dose; zero where the baseline was already subtracted.
    pub resting: Vec<f32>,
    /// Each channel's standard deviation from one sample to the next.
    pub noise: Vec<f32>,
}

impl Run {
    pub(crate) fn is_relative(&self) -> bool {
        self.resting.iter().all(|&level| level == 0.0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Runs {
    /// In alphabetical order, whatever the order of the columns.
    pub channels: Vec<String>,
    /// In the order of their labels, then of their readings.
    pub runs: Vec<Arc<Run>>,
    /// From loading them.
    pub warnings: Vec<Warning>,
}

impl Runs {
    /// Some of the runs, to train on while the others are held out. No readings are copied.
    pub fn subset(&self, mut keep: impl FnMut(&Run) -> bool) -> Runs {
        let runs = self.runs.iter().filter(|run| keep(run)).cloned().collect();
        Runs { channels: self.channels.clone(), runs, warnings: Vec::new() }
    }
}
