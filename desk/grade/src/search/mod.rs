//! Two ways to look for a function's minimum in the unit cube, on the same number of tries.

mod atoms;
#[cfg(test)]
mod tests;

use rand::prelude::*;
use rayon::prelude::*;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Search {
    Atom,
    Random,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub place: Vec<f64>,
    pub cost: f64,
}

impl Search {
    /// Calls `cost` exactly `budget` times. From one seed, both begin with the same places.
    pub fn minimise(
        self,
        dimensions: usize,
        budget: usize,
        seed: u64,
        cost: impl Fn(&[f64]) -> f64 + Sync,
    ) -> Found {
        let mut chance = StdRng::seed_from_u64(seed);
        let mut best = Found { place: vec![0.5; dimensions], cost: f64::INFINITY };
        let size = if self == Search::Atom { atoms::population(budget) } else { budget };
        let places = Vec::from_iter(
            (0..size).map(|_| Vec::from_iter((0..dimensions).map(|_| chance.random()))),
        );
        let mut swarm = atoms::Swarm::new(places, budget.div_ceil(size.max(1)), &mut chance);
        let mut left = budget;
        loop {
            let places = &swarm.places[..size.min(left)];
            let costs: Vec<f64> = places.par_iter().map(|place| cost(place)).collect();
            for (place, &cost) in places.iter().zip(&costs) {
                if cost < best.cost {
                    best = Found { place: place.clone(), cost };
                }
            }
            left -= costs.len();
            if left == 0 {
                return best;
            }
            swarm.step(&costs, &best.place, &mut chance);
        }
    }
}
