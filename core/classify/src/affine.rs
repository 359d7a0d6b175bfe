//! A matrix and an offset: a change of scale, a projection, or a layer of a network.

use serde::{Deserialize, Serialize};

use crate::{Flaw, Points, are_finite, require};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Affine {
    /// One row for each output.
    pub weights: Points,
    pub offsets: Vec<f32>,
}

impl Affine {
    /// Multiplies each coordinate by its factor.
    pub fn scaling(factors: &[f32]) -> Self {
        let width = factors.len();
        let row = |own: usize| {
            Vec::from_iter((0..width).map(|it| if it == own { factors[own] } else { 0.0 }))
        };
        Self { weights: Points::of(width, (0..width).map(row)), offsets: vec![0.0; width] }
    }

    pub fn apply(&self, point: &[f32]) -> Vec<f32> {
        let output = |(row, offset): (&[f32], &f32)| {
            offset + row.iter().zip(point).map(|(a, b)| a * b).sum::<f32>()
        };
        self.weights.rows().zip(&self.offsets).map(output).collect()
    }

    pub fn apply_to_all(&self, points: &Points) -> Points {
        Points::of(self.offsets.len(), points.rows().map(|point| self.apply(point)))
    }

    /// This one, and then `next`.
    pub fn then(&self, next: &Affine) -> Self {
        let width = self.weights.width();
        let row = |factors: &[f32]| {
            let column = |input: usize| {
                factors.iter().zip(self.weights.rows()).map(|(a, row)| a * row[input]).sum()
            };
            Vec::<f32>::from_iter((0..width).map(column))
        };
        Self {
            weights: Points::of(width, next.weights.rows().map(row)),
            offsets: next.apply(&self.offsets),
        }
    }

    /// Gives the width of its output.
    pub(crate) fn check(&self, width: usize) -> Result<usize, Flaw> {
        let outputs = self.weights.check(width)?;
        require(outputs > 0 && outputs == self.offsets.len() && are_finite(&self.offsets), "matrix")
            .map(|()| outputs)
    }
}
