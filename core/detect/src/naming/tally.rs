//! Adds up how far a spill's steps lie from each substance.
//!
//! Gain and dose are unknown, so a spill may be on any rung of a substance's rise. But it must climb
//! from rung to rung as it grows. Each rung keeps the cost of the spill being there now.

use serde::{Deserialize, Serialize};
use spillwatch_watch::smaller;

use super::Step;
use crate::model::{RUNG, RUNGS, References, whiten};

/// What a neighbour costs, in log distance, for each rung that it is out of place.
const SLIP: f32 = 0.2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// For each substance and rung, the weighted mean log distance.
    costs: Vec<[f32; RUNGS]>,
    weight: f32,
    steps: u32,
    /// The log size at which the spill reaches its next rung.
    next_rung: f32,
}

impl Tally {
    /// `references` are those of each substance, the same at every step.
    pub fn add<'a>(
        &mut self,
        step: &Step,
        whitening: &[f32],
        references: impl ExactSizeIterator<Item = &'a References>,
    ) {
        self.costs.resize(references.len(), [0.0; RUNGS]);
        self.climb(step.size.ln());
        self.steps = self.steps.saturating_add(1);
        self.weight += step.weight();
        let share = step.weight() / self.weight;
        let channels = whitening.len().isqrt();
        let query = whiten(whitening, &step.direction[..channels]);
        for (costs, references) in self.costs.iter_mut().zip(references) {
            let distances = with_slips(references.log_distances(&query[..channels]));
            for (cost, distance) in costs.iter_mut().zip(distances) {
                *cost += share * (distance - *cost);
            }
        }
    }

    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// For each substance, the mean log distance along the climb that fits it best.
    pub fn distances(&self) -> Vec<f32> {
        self.costs.iter().map(|costs| costs.iter().copied().fold(f32::MAX, smaller)).collect()
    }

    fn climb(&mut self, log_size: f32) {
        if self.steps == 0 {
            self.next_rung = log_size + RUNG / 2.0;
        }
        if log_size < self.next_rung {
            return;
        }
        let rungs = ((log_size - self.next_rung) / RUNG).floor() + 1.0;
        self.next_rung += rungs * RUNG;
        for costs in &mut self.costs {
            // The lowest rung also stands for all sizes below it.
            *costs = std::array::from_fn(|rung| costs[rung.saturating_sub(rungs as usize)]);
        }
    }
}

/// Lets each rung use the neighbours of any other, at a price.
fn with_slips(mut distances: [f32; RUNGS]) -> [f32; RUNGS] {
    for rung in 1..RUNGS {
        distances[rung] = smaller(distances[rung], distances[rung - 1] + SLIP);
    }
    for rung in (1..RUNGS).rev() {
        distances[rung - 1] = smaller(distances[rung - 1], distances[rung] + SLIP);
    }
    distances
}
