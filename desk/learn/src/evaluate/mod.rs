//! Cross-validation by whole runs or whole probes, through the detector that the gateway runs.
//!
//! `folds` says what is held out, `trial` what the detector makes of it, and `metrics` adds that
//! up. None of them knows how a model names a spill.

mod board;
mod caveat;
mod folds;
mod metrics;
mod stream;
#[cfg(test)]
mod tests;
mod trial;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rayon::prelude::*;
use spillwatch_detect::{Model, Namer};

pub use board::Standing;
pub(crate) use board::share;
pub use caveat::Caveat;
pub use folds::Split;
pub use metrics::{Delays, Figures, Pair, Scores, Share};
pub use stream::Setting;
pub use trial::{Answer, Delay, Trial};

use crate::{Evolution, Recipe, Run, Runs, train_by};
use folds::{Fold, Folds};
use stream::Stage;
use trial::Bench;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Learn(#[from] crate::Error),
    #[error("no substance has two runs, so none can be held out; record at least three of each")]
    TooFewRuns,
    #[error(
        "every run is from the one probe {0:?}, so none can be held out; a run's probe is its \
         `node` column, or else its folder"
    )]
    OneProbe(String),
    #[error(
        "no substance was dosed on two probes, so none can be named on a probe that is held out; \
         a run's probe is its `node` column, or else its folder"
    )]
    NoSharedSubstance,
}

#[derive(Clone, Debug)]
pub struct Protocol {
    pub split: Split,
    pub recipe: Recipe,
    /// The level for a channel whose baseline was removed, from its name and how far it moves.
    /// It matters, since the detector overlooks what is tiny beside the level.
    pub resting_level: fn(&str, f32) -> f32,
}

/// What was done, and what came of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    pub split: Split,
    pub folds: usize,
    /// The substances were left out of training in so many groups.
    pub groups: usize,
    pub probes: usize,
    pub simulated: bool,
    /// Some runs had no baseline, so their levels are assumed.
    pub relative: bool,
    /// Each run once, held out of a model of the other runs.
    pub held_out: Vec<Trial>,
    /// Each run again, held out with all others of its substance.
    pub unseen: Vec<Trial>,
    /// The background runs, each played once as it was recorded.
    pub water: Water,
    pub caveats: Vec<Caveat>,
    /// Of all the runs.
    pub model: Model,
    pub settings: Vec<String>,
    pub evolution: Option<Evolution>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Water {
    pub runs: usize,
    pub seconds: f64,
    pub false_incidents: usize,
}

/// `progress` is told how many models of how many are done. The result does not depend on the
/// number of threads.
pub fn evaluate(
    runs: &Runs,
    protocol: &Protocol,
    progress: impl Fn(u64, u64) + Sync,
) -> Result<Evaluation, Error> {
    let split = protocol.split;
    let (waters, doses): (Vec<&Arc<Run>>, Vec<&Arc<Run>>) =
        runs.runs.iter().partition(|run| run.background);
    let whole = train_by(runs, &protocol.recipe)?;
    // Every fold sets its samples against the baseline as the whole does.
    let recipe =
        Recipe { normalisation: Some(whole.model.parts().normalisation), ..protocol.recipe };
    let folds = Folds::new(&doses, &waters, split)?;
    let stage = Stage::new(runs, protocol.resting_level);

    let (done, total) = (AtomicU64::new(0), (folds.known.len() + folds.unseen.len()) as u64);
    progress(0, total);
    let bench = Bench { channels: &runs.channels, stage: &stage, recipe };
    let try_all = |folds: &[Fold<'_>]| -> Result<(Vec<Trial>, Vec<Option<Namer>>), Error> {
        let try_fold = |(number, fold): (usize, &Fold<'_>)| {
            let tried = bench
                .namer(fold)
                .map(|namer| (bench.try_fold(number, fold, namer.as_ref()), namer));
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
            tried
        };
        let tried: Vec<_> = folds.par_iter().enumerate().map(try_fold).collect();
        let (trials, namers): (Vec<_>, _) = tried.into_iter().collect::<Result<_, _>>()?;
        Ok((trials.concat(), namers))
    };
    let ((held_out, namers), (unseen, _)) = (try_all(&folds.known)?, try_all(&folds.unseen)?);
    let unaware_of = |water: &Arc<Run>| {
        let holds = |fold: &Fold<'_>| fold.water.iter().any(|held| Arc::ptr_eq(held, water));
        namers[folds.known.iter().position(holds).unwrap_or(0)].as_ref()
    };
    let water = bench.try_water(waters.iter().map(|&water| (&**water, unaware_of(water))));
    Ok(Evaluation {
        split,
        folds: folds.known.len(),
        groups: folds.groups,
        probes: doses.iter().map(|dose| &dose.probe).collect::<BTreeSet<_>>().len(),
        simulated: runs.runs.iter().any(|run| run.simulated),
        relative: runs.runs.iter().any(|run| run.is_relative()),
        water,
        caveats: Caveat::all(whole.warnings, &held_out, &unseen),
        held_out,
        unseen,
        model: whole.model,
        settings: whole.settings,
        evolution: whole.evolution,
    })
}

/// How long the model takes over one sample of a spill, in the first run of a few substances. `None` if it finds none.
pub fn time_for_a_sample(runs: &Runs, protocol: &Protocol, model: &Model) -> Option<Duration> {
    let (waters, mut doses): (Vec<&Arc<Run>>, Vec<&Arc<Run>>) =
        runs.runs.iter().partition(|run| run.background);
    doses.dedup_by_key(|run| &run.label);
    let stage = Stage::new(runs, protocol.resting_level);
    board::time_for_a_sample(
        model,
        &Vec::from_iter(doses.iter().take(3).map(|dose| stage.set(dose, &waters, 0).0)),
    )
}
