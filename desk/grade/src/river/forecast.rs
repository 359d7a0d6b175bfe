//! The network's forecast of a station's readings in its next period. The rule then gives their class.

use serde::{Deserialize, Serialize};
use spillwatch_classify::{Network, Points};
use spillwatch_fit::metrics::Spread;
use spillwatch_fit::network::{Descent, Targets};

use super::history::{History, Visit};
use super::{features, network_fits, readings, rule, training};
use crate::scale::Scale;
use crate::split::{Cases, Origin};
use crate::{Error, Split};

/// How many periods it looks back on.
const LAGS: usize = 3;
/// Linear outputs have steeper gradients than sigmoid ones, and need a smaller rate.
const DESCENT: Descent = Descent::Momentum { rate: 0.002, momentum: 0.9 };
const PRESENTATIONS: usize = 300_000;

/// The readings of the latest visits, newest first. A short history repeats its oldest.
pub fn recent(visits: &[Visit]) -> Vec<f32> {
    let back = |lag: usize| visits[visits.len().saturating_sub(1 + lag)].values.iter().copied();
    (0..LAGS).flat_map(back).collect()
}

/// One for each visit that directly follows another.
pub fn cases(histories: &[History], width: usize) -> Result<Cases, Error> {
    let mut cases = Cases::empty(LAGS * width, width);
    for History { station, visits } in histories {
        for at in (1..visits.len()).filter(|&at| visits[at].number == visits[at - 1].number + 1) {
            let Visit { number, line, values } = &visits[at];
            let origin = Origin { line: *line, station: station.clone(), time: Some(*number) };
            cases.push(&recent(&visits[..at]), rule::best_class(values), origin, values);
        }
    }
    cases.at_least_enough("pairs of a station's consecutive periods")
}

pub fn same_as_last(recent: &[f32]) -> Vec<f32> {
    recent[..recent.len() / LAGS].to_vec()
}

/// The plainest use of all that the network is shown.
pub fn recent_mean(recent: &[f32]) -> Vec<f32> {
    let width = recent.len() / LAGS;
    let periods = Vec::from_iter(recent.chunks_exact(width).map(features));
    let mean =
        |at: usize| Spread::of(&Vec::from_iter(periods.iter().map(|it| it[at].into()))).mean as f32;
    // A steady reading on a limit must not be pushed over it by the rounding of a logarithm.
    let is_steady = |at: usize| periods.iter().all(|it| it[at] == periods[0][at]);
    let means = readings((0..width).map(mean).collect());
    (0..width).map(|at| if is_steady(at) { recent[at] } else { means[at] }).collect()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Forecaster {
    /// Of one period's readings.
    pub scale: Scale,
    network: Network,
}

impl Forecaster {
    /// It keeps the epoch that does best on the latest of the training periods, which it is not shown.
    pub fn fit(cases: &Cases, seed: u64) -> Self {
        let width = cases.readings.width();
        let scale = Scale::of(&Points::of(width, cases.readings.rows().map(features)));
        let (shown, aside) =
            cases.set_aside(Split::Time, seed).unwrap_or_else(|| (cases.clone(), cases.clone()));
        let (inputs, truths) = inputs_and_changes(&scale, &aside);
        let closeness = |network: &Network| {
            let outputs = inputs.rows().flat_map(|input| network.outputs(input));
            -outputs
                .zip(truths.values())
                .map(|(output, truth)| f64::from(output - truth).powi(2))
                .sum::<f64>()
        };
        let training =
            training(DESCENT, (PRESENTATIONS / shown.origins.len()).clamp(1, 1000), seed);
        let (inputs, changes) = inputs_and_changes(&scale, &shown);
        Self {
            network: training.run_and_choose(&inputs, Targets::Values(&changes), closeness),
            scale,
        }
    }

    pub fn next(&self, recent: &[f32]) -> Vec<f32> {
        let input = scaled(&self.scale, recent, recent.len() / LAGS);
        let changes = self.network.outputs(&input);
        readings(
            self.scale.undo(&Vec::from_iter(
                changes.iter().zip(&input).map(|(change, last)| last + change),
            )),
        )
    }

    pub fn fits(&self, width: usize) -> bool {
        self.scale.fits(width) && network_fits(&self.network, LAGS * width, width)
    }
}

fn scaled(scale: &Scale, periods: &[f32], width: usize) -> Vec<f32> {
    periods.chunks_exact(width).flat_map(|values| scale.apply(&features(values))).collect()
}

/// It learns the change since the last period, so that knowing nothing comes near to "same as last time".
fn inputs_and_changes(scale: &Scale, cases: &Cases) -> (Points, Points) {
    let (points, width) = (&cases.examples.points, cases.readings.width());
    let inputs = Points::of(points.width(), points.rows().map(|row| scaled(scale, row, width)));
    let change = |(input, next): (&[f32], &[f32])| {
        Vec::from_iter(scaled(scale, next, width).iter().zip(input).map(|(next, last)| next - last))
    };
    let changes = Points::of(width, inputs.rows().zip(cases.readings.rows()).map(change));
    (inputs, changes)
}
