//! Makes of a run the stream that a probe would have sent: water, the dose, and a wash-out.

use std::ops::Range;
use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand_distr::{Distribution, StandardNormal};
use spillwatch_detect::Sample;
use spillwatch_recordings::Splice;

use crate::{Run, Runs, Series};

/// The water before a dose lasts so many rows: as long as it was recorded, within these bounds.
const LEAST_LEAD_IN: usize = 600;
const MOST_LEAD_IN: usize = 2000;
/// Fewer rows than this say too little about the water to stand in for it.
const LEAST_WATER: usize = 50;
/// Background is shifted so that it leads up to zero over this many rows.
const JOIN_ROWS: usize = 5;

/// The water that a run was set into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// The rows before its own dose.
    WarmUp,
    /// A background run that the model was not trained on.
    Background,
    /// There was no water, so it is white noise as strong as the run's own.
    Noise,
}

pub(super) struct Stream {
    pub rows: Vec<Vec<f32>>,
    pub period_ms: u64,
}

impl Stream {
    pub fn samples(&self) -> impl Iterator<Item = Sample<'_>> {
        let sample = |row: u64, readings| Sample {
            row,
            clock_ms: row * self.period_ms,
            readings,
            maintenance: false,
        };
        (0..).zip(&self.rows).map(move |(row, readings)| sample(row, readings))
    }
}

/// What all streams have in common.
pub(super) struct Stage {
    /// For runs with no baseline. One for all of them, so that it gives no substance away.
    levels: Vec<f32>,
}

impl Stage {
    pub fn new(runs: &Runs, resting_level: fn(&str, f32) -> f32) -> Stage {
        let zero = vec![0.0; runs.channels.len()];
        let mut swings = zero.clone();
        for run in &runs.runs {
            let reaches = run.deviations.reach(&zero);
            swings.iter_mut().zip(reaches).for_each(|(swing, reach)| *swing = swing.max(reach));
        }
        let levels =
            runs.channels.iter().zip(swings).map(|(name, swing)| resting_level(name, swing));
        Stage { levels: levels.collect() }
    }

    /// The stream, and the rows of the dose in it. `turn` picks among equally good waters.
    pub fn set(
        &self,
        dose: &Run,
        waters: &[&Arc<Run>],
        turn: usize,
    ) -> (Stream, Range<u64>, Setting) {
        let (water, setting) = water_for(dose, waters, turn);
        let mut splice = Splice::new(&water, water.len().clamp(LEAST_LEAD_IN, MOST_LEAD_IN));
        let rows = splice.add(dose.deviations.rows().map(<[f32]>::to_vec));
        (self.lift(dose, splice.into_rows()), rows, setting)
    }

    pub fn as_recorded(&self, water: &Run) -> Stream {
        self.lift(water, water.deviations.rows().map(<[f32]>::to_vec).collect())
    }

    fn lift(&self, run: &Run, mut rows: Vec<Vec<f32>>) -> Stream {
        let levels = if run.is_relative() { &self.levels } else { &run.resting };
        for row in &mut rows {
            row.iter_mut().zip(levels).for_each(|(reading, level)| *reading += level);
        }
        Stream { rows, period_ms: run.period_ms }
    }
}

/// Water that starts at zero, and leads up to the dose when it is played backwards.
fn water_for(dose: &Run, waters: &[&Arc<Run>], turn: usize) -> (Vec<Vec<f32>>, Setting) {
    if dose.warm_up.len() >= LEAST_WATER {
        return (dose.warm_up.rows().rev().map(<[f32]>::to_vec).collect(), Setting::WarmUp);
    }
    let usable = || waters.iter().filter(|water| water.deviations.len() >= LEAST_WATER);
    let mut choice: Vec<_> = usable().filter(|w| w.probe == dose.probe).collect();
    if choice.is_empty() {
        choice.extend(usable());
    }
    match turn.checked_rem(choice.len()) {
        Some(place) => (from_zero(&choice[place].deviations), Setting::Background),
        None => (white_noise(&dose.noise, turn), Setting::Noise),
    }
}

fn from_zero(water: &Series) -> Vec<Vec<f32>> {
    let start = water.level(0..JOIN_ROWS);
    let shift = |row: &[f32]| row.iter().zip(&start).map(|(at, start)| at - start).collect();
    water.rows().take(MOST_LEAD_IN).map(shift).collect()
}

fn white_noise(spreads: &[f32], seed: usize) -> Vec<Vec<f32>> {
    let mut draws = StandardNormal.sample_iter(StdRng::seed_from_u64(seed as u64));
    let mut row = || spreads.iter().zip(&mut draws).map(|(s, draw): (_, f32)| s * draw).collect();
    (0..LEAST_LEAD_IN).map(|_| row()).collect()
}
