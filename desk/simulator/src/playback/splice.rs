//! Runs whose baseline was removed, joined into one continuous stream.

use std::ops::Range;
use std::path::{Path, PathBuf};

use spillwatch_recordings::Options;

use super::survey::Survey;
use crate::{Error, Probe};

const WATER_ROWS: usize = 600;
/// The time constant with which the step at a join fades. After a run, that is its wash-out.
const FADE_ROWS: f32 = 40.0;

type Rows = Vec<Vec<f32>>;

/// The stream, and the rows of each run in it.
pub(super) fn splice(
    water: &Path,
    first_row: usize,
    runs: &[PathBuf],
    options: &Options,
) -> Result<(Survey, Rows, Vec<Range<u64>>), Error> {
    let (mut survey, recorded) = load(water, options)?;
    let there_and_back = recorded.iter().chain(recorded.iter().rev()).cycle().cloned();
    let water: Rows = there_and_back.clone().take(WATER_ROWS).collect();
    let mut stream: Rows = there_and_back.take(first_row).collect();
    stream.reverse();
    // Water drifts away from zero, so played backwards it arrives where a run begins.
    let lead_in: Rows = water.iter().rev().cloned().collect();

    let same_channels = Options { channels: survey.names.clone(), ..options.clone() };
    let mut spills = Vec::new();
    for path in runs {
        let start = stream.len() as u64;
        append(&mut stream, &load(path, &same_channels)?.1);
        spills.push(start..stream.len() as u64);
        append(&mut stream, &water);
        append(&mut stream, &lead_in);
    }

    stream.iter().for_each(|row| survey.include(row));
    // A channel that the model lacks rests high enough never to come near zero, as a dead one does.
    let levels: Vec<f32> = (survey.names.iter().zip(&survey.largest))
        .map(|(name, swing)| Probe::resting_level(name).unwrap_or(2.0 * swing))
        .collect();
    for row in &mut stream {
        row.iter_mut().zip(&levels).for_each(|(reading, level)| *reading += level);
        survey.include(row);
    }
    Ok((survey, stream, spills))
}

fn append(stream: &mut Rows, part: &Rows) {
    let step = |channel: usize| {
        let present = |row: &Vec<f32>| Some(row[channel]).filter(|reading| !reading.is_nan());
        let first = part.iter().find_map(present)?;
        Some(stream.iter().rev().find_map(present)? - first)
    };
    let steps: Vec<f32> = (0..part[0].len()).map(|channel| step(channel).unwrap_or(0.0)).collect();
    stream.extend(part.iter().enumerate().map(|(age, row)| {
        let left = (-(age as f32) / FADE_ROWS).exp();
        row.iter().zip(&steps).map(|(reading, step)| reading + left * step).collect()
    }));
}

fn load(path: &Path, options: &Options) -> Result<(Survey, Rows), Error> {
    let mut rows = Rows::new();
    let survey = Survey::of(path, options, |row| rows.push(row.to_vec()))?;
    Ok((survey, rows))
}
