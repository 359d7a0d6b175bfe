//! How one method did over the folds of one split.

use serde::Serialize;
use spillwatch_fit::metrics::{Confusion, Spread, quantile};

use super::methods::{Answers, Method};
use crate::split::Cases;
use crate::turbidity::Tuned;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Accuracy,
    /// The mean of the classes' recalls.
    BalancedAccuracy,
}

impl Measure {
    pub fn name(self) -> &'static str {
        match self {
            Measure::Accuracy => "accuracy",
            Measure::BalancedAccuracy => "balanced accuracy",
        }
    }
}

pub struct Score {
    pub method: Method,
    pub folds: Vec<Confusion>,
    /// Of all folds together.
    pub pooled: Confusion,
    /// Of a forecast: the median size of its error in each reading.
    pub median_errors: Vec<f32>,
    /// Of a search: what it chose in each fold.
    pub tuned: Vec<Tuned>,
}

/// One method against another, on the same folds.
pub struct Contest {
    /// The difference of their means.
    pub lead: f64,
    pub folds_ahead: usize,
    pub folds_behind: usize,
}

impl Score {
    /// From each fold's held-out cases, and what one method said of them.
    pub(super) fn of(folds: &[(&Cases, &Answers)]) -> Self {
        let pairs = |&(cases, answers): &(&Cases, &Answers)| {
            Vec::from_iter(
                cases.examples.labels.iter().copied().zip(answers.classes.iter().copied()),
            )
        };
        let median_error = |at: usize| {
            let pairs = folds
                .iter()
                .flat_map(|(cases, answers)| cases.readings.rows().zip(&answers.readings));
            let errors = pairs.map(|(truth, answer)| (truth[at] - answer[at]).abs());
            quantile(&Vec::from_iter(errors.filter(|error| !error.is_nan())), 0.5)
        };
        let first = folds[0].1;
        Self {
            method: first.method,
            folds: folds.iter().map(|fold| pairs(fold).into_iter().collect()).collect(),
            pooled: folds.iter().flat_map(pairs).collect(),
            median_errors: (0..first.readings.first().map_or(0, Vec::len))
                .map(median_error)
                .collect(),
            tuned: folds.iter().filter_map(|(_, answers)| answers.tuned).collect(),
        }
    }

    pub fn by_fold(&self, measure: Measure) -> Vec<f64> {
        let figure = match measure {
            Measure::Accuracy => Confusion::accuracy,
            Measure::BalancedAccuracy => Confusion::balanced_accuracy,
        };
        self.folds.iter().map(figure).collect()
    }

    pub fn spread(&self, measure: Measure) -> Spread {
        Spread::of(&self.by_fold(measure))
    }

    /// The mean of each class's accuracy against the rest, in which a mistake counts against two classes only.
    pub fn one_against_rest(&self, classes: usize) -> f64 {
        1.0 - 2.0 * (1.0 - self.spread(Measure::Accuracy).mean) / classes as f64
    }

    pub fn against(&self, rival: &Score, measure: Measure) -> Contest {
        let (own, other) = (self.by_fold(measure), rival.by_fold(measure));
        let folds = |holds: fn(&f64, &f64) -> bool| {
            own.iter().zip(&other).filter(|(a, b)| holds(a, b)).count()
        };
        Contest {
            lead: self.spread(measure).mean - rival.spread(measure).mean,
            folds_ahead: folds(f64::gt),
            folds_behind: folds(f64::lt),
        }
    }
}
