//! Runs whose baseline was removed, set into water at the levels of a nominal probe.

use std::ops::Range;
use std::path::{Path, PathBuf};

use spillwatch_recordings::{Options, Splice};

use super::survey::Survey;
use crate::{Error, Probe};

type Rows = Vec<Vec<f32>>;

/// The stream, and the rows of each run in it.
pub(super) fn splice(
    water: &Path,
    first_row: usize,
    runs: &[PathBuf],
    options: &Options,
) -> Result<(Survey, Rows, Vec<Range<u64>>), Error> {
    let (mut survey, water) = load(water, options)?;
    let mut splice = Splice::new(&water, first_row);
    let same_channels = Options { channels: survey.names.clone(), ..options.clone() };
    let mut spills = Vec::new();
    for path in runs {
        spills.push(splice.blend(&load(path, &same_channels)?.1));
    }

    let mut stream = splice.into_rows();
    stream.iter().for_each(|row| survey.include(row));
    let levels: Vec<f32> = (survey.names.iter().zip(&survey.largest))
        .map(|(name, swing)| resting_level(name, *swing))
        .collect();
    for row in &mut stream {
        row.iter_mut().zip(&levels).for_each(|(reading, level)| *reading += level);
        survey.include(row);
    }
    Ok((survey, stream, spills))
}

/// The level to give back to a channel whose baseline was removed, and which moves by `swing`.
pub fn resting_level(channel: &str, swing: f32) -> f32 {
    // A channel that the model lacks rests high enough never to come near zero, as a dead one does.
    Probe::resting_level(channel).unwrap_or(2.0 * swing)
}

fn load(path: &Path, options: &Options) -> Result<(Survey, Rows), Error> {
    let mut rows = Rows::new();
    let survey = Survey::of(path, options, |row| rows.push(row.to_vec()))?;
    Ok((survey, rows))
}
