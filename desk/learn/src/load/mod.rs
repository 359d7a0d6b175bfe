//! From paths to runs.

mod background;
mod files;
mod labels;
mod onset;
mod resting;
mod takes;

use std::cmp::Ordering;
use std::path::PathBuf;
use std::sync::Arc;

use crate::{Error, Run, Runs, Warning};

/// How to read the recordings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The baseline is already subtracted.
    pub relative: bool,
    /// The label of plain water.
    pub background: Option<String>,
    pub log: spillwatch_recordings::Options,
}

/// Reads the runs in some files and folders.
pub fn load_runs(paths: &[PathBuf], plan: &Plan) -> Result<Runs, Error> {
    let mut warnings = Vec::new();
    let (channels, mut takes) = takes::read(&files::find(paths)?, &plan.log)?;
    let spellings = labels::spellings(takes.iter().map(|take| take.label.as_str()));
    for take in &mut takes {
        let key = labels::key(&take.label);
        if key == "unknown" {
            return Err(Error::ReservedLabel(take.path.clone()));
        }
        take.label.clone_from(&spellings[&key]);
    }
    let background = plan.background.as_ref().and_then(|label| {
        let spelling = spellings.get(&labels::key(label));
        warnings.extend(spelling.is_none().then(|| Warning::NoSuchBackground(label.clone())));
        spelling.map(String::as_str)
    });
    let runs = resting::subtract(takes, channels.len(), plan.relative, background, &mut warnings)?;
    let runs = without_duplicates(runs, &mut warnings)?;
    Ok(Runs { channels, runs: runs.into_iter().map(Arc::new).collect(), warnings })
}

/// Also puts the runs into an order that owes nothing to their files.
fn without_duplicates(mut runs: Vec<Run>, warnings: &mut Vec<Warning>) -> Result<Vec<Run>, Error> {
    runs.sort_by(by_readings);
    let mut kept = Vec::<Run>::new();
    for run in runs {
        match kept.last().filter(|original| by_readings(original, &run).is_eq()) {
            None => kept.push(run),
            Some(original)
                if original.label == run.label || (original.background && run.background) =>
            {
                warnings
                    .push(Warning::Duplicate { copy: run.path, original: original.path.clone() });
            }
            Some(original) => return Err(Error::TwoLabels(original.path.clone(), run.path)),
        }
    }
    kept.sort_by_cached_key(|run| labels::key(&run.label));
    Ok(kept)
}

fn by_readings(one: &Run, other: &Run) -> Ordering {
    let bits = |value: &f32| value.to_bits();
    one.deviations.values().iter().map(bits).cmp(other.deviations.values().iter().map(bits))
}
