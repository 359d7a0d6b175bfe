//! Fills gaps with the mean and standardises, by the training rows alone.

use serde::{Deserialize, Serialize};
use spillwatch_classify::{Affine, Points};
use spillwatch_fit::metrics::Spread;
use spillwatch_fit::projection::standardise;

/// In standard deviations. A reading this far out is often in another unit.
const FAR: f32 = 6.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scale {
    means: Vec<f32>,
    factors: Vec<f32>,
}

impl Scale {
    pub fn of(points: &Points) -> Self {
        let mean = |at: usize| {
            let mean = Spread::of(&Vec::from_iter(points.rows().map(|row| row[at].into()))).mean;
            if mean.is_nan() { 0.0 } else { mean as f32 }
        };
        let width = points.width();
        let centring = Self { means: (0..width).map(mean).collect(), factors: vec![1.0; width] };
        let Affine { weights, .. } = standardise(&centring.apply_to_all(points));
        Self { factors: (0..width).map(|at| weights.row(at)[at]).collect(), ..centring }
    }

    pub fn apply(&self, point: &[f32]) -> Vec<f32> {
        let scaled = |at: usize| (point[at] - self.means[at]) * self.factors[at];
        (0..point.len()).map(scaled).map(|value| if value.is_nan() { 0.0 } else { value }).collect()
    }

    pub fn apply_to_all(&self, points: &Points) -> Points {
        Points::of(points.width(), points.rows().map(|point| self.apply(point)))
    }

    pub fn undo(&self, point: &[f32]) -> Vec<f32> {
        (0..point.len()).map(|at| point[at] / self.factors[at] + self.means[at]).collect()
    }

    pub fn is_far(&self, point: &[f32]) -> bool {
        self.apply(point).iter().any(|value| value.abs() > FAR)
    }

    pub fn fits(&self, width: usize) -> bool {
        [self.means.len(), self.factors.len()] == [width; 2]
            && self.means.iter().all(|mean| mean.is_finite())
            && self.factors.iter().all(|factor| factor.is_normal())
    }
}
