//! What comes before a paper's classifier: the baseline, and how a sample is set against it.

use std::fmt;

use spillwatch_classify::{Affine, Points};
use spillwatch_detect::Normalisation;
use spillwatch_detect::published::{Baseline, Call, Reading, State, Tracker};
use spillwatch_fit::projection::unit_scale;

use crate::recipe::Method;
use crate::{Error, Recipe, Run, Runs, Series};

const WINDOW: u32 = 25;
const FIXED_WINDOW: u32 = 10_000;
const RATIO_THRESHOLD: f32 = 0.05;
/// In counts, as in the vendor's program.
const DIFFERENCE_THRESHOLD: f32 = 250.0;
/// Before these last rows of a warm-up, the electrodes are still settling.
pub const SETTLED_ROWS: usize = 300;

#[derive(Clone, Copy)]
pub struct Front {
    pub normalisation: Normalisation,
    pub baseline: Baseline,
}

impl Front {
    pub fn choose(runs: &Runs, recipe: &Recipe) -> Result<Self, Error> {
        // Nearer to zero, noise alone would pass the threshold.
        let is_clear = |(level, noise): (&f32, &f32)| level.abs() * RATIO_THRESHOLD > 3.0 * noise;
        let has_ratio =
            runs.runs.iter().all(|run| run.resting.iter().zip(&run.noise).all(is_clear));
        let normalisation = match recipe.normalisation {
            Some(Normalisation::Ratio) if runs.runs.iter().any(|run| run.is_relative()) => {
                return Err(Error::NoRatio);
            }
            Some(chosen) => chosen,
            None if has_ratio => Normalisation::Ratio,
            None => Normalisation::Difference,
        };
        let usual = if normalisation == Normalisation::Ratio {
            RATIO_THRESHOLD
        } else {
            DIFFERENCE_THRESHOLD
        };
        let baseline = match recipe.method {
            Method::FixedAverage(_) => Baseline::Fixed { window: FIXED_WINDOW },
            _ => Baseline::Machine {
                window: recipe.window.unwrap_or(WINDOW),
                threshold: recipe.threshold.unwrap_or(usual),
            },
        };
        baseline.check().map_err(Error::Baseline)?;
        Ok(Self { normalisation, baseline })
    }

    /// Ratios are used as they are. Differences have any unit, so each channel is scaled.
    pub fn scale(&self, points: &Points) -> Affine {
        match self.normalisation {
            Normalisation::Ratio => Affine::scaling(&vec![1.0; points.width()]),
            Normalisation::Difference => unit_scale(points),
        }
    }

    /// The samples of a dose that the classifier would be asked about, as it would get them.
    pub fn dose(&self, run: &Run) -> Points {
        let mut tracker = match self.baseline {
            Baseline::Machine { .. } => Tracker::settled(&run.resting),
            Baseline::Fixed { .. } => self.warmed_up(run, |_| Call::Unknown),
        };
        let mut points = Points::empty(run.resting.len());
        for readings in readings(run, &run.deviations) {
            let Reading { features, .. } =
                tracker.observe(self.baseline, self.normalisation, &readings, |_| Call::Unknown);
            if tracker.state() == State::Stopped {
                points.push(&features);
            }
        }
        points
    }

    /// A background run, or else the end of a warm-up. The machine's classifier sees water only against a frozen baseline.
    pub fn water(&self, run: &Run) -> Points {
        let series = if run.background { &run.deviations } else { &run.warm_up };
        let skipped = if run.background { 0 } else { series.len().saturating_sub(SETTLED_ROWS) };
        let mut tracker = Tracker::default();
        let features = |readings: Vec<f32>| match self.baseline {
            Baseline::Machine { .. } => self.against(&readings, &run.resting),
            Baseline::Fixed { .. } => {
                tracker
                    .observe(self.baseline, self.normalisation, &readings, |_| Call::Unknown)
                    .features
            }
        };
        Points::of(run.resting.len(), readings(run, series).map(features).skip(skipped))
    }

    /// What is said of each row from the dose on, with the warm-up played first.
    pub fn calls(&self, run: &Run, classify: impl Fn(&[f32]) -> Call) -> Vec<Call> {
        let mut tracker = self.warmed_up(run, &classify);
        let call = |readings: Vec<f32>| {
            tracker.observe(self.baseline, self.normalisation, &readings, &classify).call
        };
        readings(run, &run.deviations).map(call).collect()
    }

    pub fn against(&self, readings: &[f32], levels: &[f32]) -> Vec<f32> {
        readings
            .iter()
            .zip(levels)
            .map(|(&it, &level)| self.normalisation.feature(it.into(), level.into()))
            .collect()
    }

    fn warmed_up(&self, run: &Run, classify: impl Fn(&[f32]) -> Call) -> Tracker {
        let mut tracker = if run.warm_up.is_empty() {
            Tracker::settled(&run.resting)
        } else {
            Tracker::default()
        };
        for readings in readings(run, &run.warm_up) {
            tracker.observe(self.baseline, self.normalisation, &readings, &classify);
        }
        tracker
    }
}

/// As the probe gave them, less the rows that have a gap.
pub fn readings(run: &Run, series: &Series) -> impl Iterator<Item = Vec<f32>> {
    let whole = series.rows().filter(|row| row.iter().all(|value| value.is_finite()));
    whole.map(|row| {
        row.iter().zip(&run.resting).map(|(deviation, level)| deviation + level).collect()
    })
}

impl fmt::Display for Front {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let features =
            if self.normalisation == Normalisation::Ratio { "ratios" } else { "differences" };
        match self.baseline {
            Baseline::Machine { window, threshold } => {
                write!(f, "{features}, alpha 1/{window}, threshold {threshold}")
            }
            Baseline::Fixed { window } => write!(f, "{features}, alpha 1/{window}, never frozen"),
        }
    }
}
