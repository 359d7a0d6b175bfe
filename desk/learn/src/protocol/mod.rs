//! Each paper's own experiment: its classes, folds, baseline and repeats, with its figures beside those measured.

mod cast;
mod end_to_end;
mod evolved_lines;
mod false_positives;

use crate::{Recipe, Runs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paper {
    /// Gerevini et al. (2022). With `tune` its grids are searched, and otherwise its best settings are used.
    EndToEnd { tune: bool },
    /// Bria et al. (2021).
    FalsePositives,
    /// De Stefano et al. (2022), which repeats each fold 30 times.
    EvolvedLines { repeats: usize },
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Learn(#[from] crate::Error),
    #[error(transparent)]
    Fit(#[from] spillwatch_fit::Unfit),
    #[error("this protocol needs runs of at least two of {}", .0.join(", "))]
    TooFewClasses(Vec<&'static str>),
    #[error("this protocol needs three runs of each substance, and {0} has {1}")]
    TooFewRuns(String, usize),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Experiment {
    /// How it was set up.
    pub setup: Vec<String>,
    /// Where the runs are not as the paper's were.
    pub departures: Vec<String>,
    pub tables: Vec<Table>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub title: String,
    pub columns: Vec<&'static str>,
    pub rows: Vec<Row>,
}

/// A figure for each column, or NaN where there is none.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub name: String,
    pub measured: Vec<f64>,
    pub published: Vec<f64>,
}

const NONE: f64 = f64::NAN;

impl Paper {
    /// Of `recipe` it takes the seed, and what is said of the baseline. `progress` is told how many steps of how many are done.
    pub fn run(
        self,
        runs: &Runs,
        recipe: &Recipe,
        progress: impl Fn(u64, u64) + Sync,
    ) -> Result<Experiment, Error> {
        match self {
            Paper::EndToEnd { tune } => end_to_end::run(runs, recipe, tune, &progress),
            Paper::FalsePositives => false_positives::run(runs, recipe, &progress),
            Paper::EvolvedLines { repeats } => evolved_lines::run(runs, recipe, repeats, &progress),
        }
    }
}

impl Row {
    fn new<const N: usize>(name: impl ToString, measured: [f64; N], published: [f64; N]) -> Self {
        Self { name: name.to_string(), measured: measured.into(), published: published.into() }
    }
}
