//! Support vector machines with a Gaussian kernel.

use serde::{Deserialize, Serialize};

use crate::{Flaw, Points, are_finite, require};

/// They share their support vectors, so each kernel value is worked out once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KernelMachines {
    pub gamma: f32,
    pub vectors: Points,
    pub sums: Vec<WeightedSum>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WeightedSum {
    pub places: Vec<u32>,
    pub weights: Vec<f32>,
    pub offset: f32,
}

impl KernelMachines {
    pub fn decisions(&self, point: &[f32]) -> impl Iterator<Item = f32> {
        let kernel = Vec::from_iter(
            self.vectors.squared_distances(point).map(|it| (-self.gamma * it).exp()),
        );
        self.sums.iter().map(move |WeightedSum { places, weights, offset }| {
            offset
                + places
                    .iter()
                    .zip(weights)
                    .map(|(&place, weight)| weight * kernel[place as usize])
                    .sum::<f32>()
        })
    }

    pub(crate) fn check(&self, width: usize, machines: usize) -> Result<(), Flaw> {
        let vectors = self.vectors.check(width)?;
        let is_sound = |WeightedSum { places, weights, offset }: &WeightedSum| {
            places.len() == weights.len()
                && places.iter().all(|&place| (place as usize) < vectors)
                && are_finite(weights)
                && offset.is_finite()
        };
        let has_gamma = self.gamma.is_finite() && self.gamma > 0.0;
        require(
            has_gamma && self.sums.len() == machines && self.sums.iter().all(is_sound),
            "support vector machine",
        )
    }
}
