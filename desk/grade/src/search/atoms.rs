//! Atom search (Zhao, Wang and Zhang, 2019): atoms push and pull each other by a Lennard-Jones
//! force, and are drawn to the best place so far. Good atoms are heavy, and so move little.

use std::f64::consts::FRAC_PI_2;

use rand::prelude::*;

/// The weights of the two forces, alpha and beta.
const DEPTH: f64 = 50.0;
const CONSTRAINT: f64 = 0.2;
/// The force between atoms has a size of its own, so the cube needs one too.
const CUBE_SIDE: f64 = 10.0;
/// The scaled distance is kept near 1.12, where repulsion turns into attraction.
const NEAREST: f64 = 1.1;
const FARTHEST: f64 = 1.24;

/// About as many atoms as steps, up to the usual fifty.
pub fn population(budget: usize) -> usize {
    budget.isqrt().clamp(2, 50)
}

pub struct Swarm {
    pub places: Vec<Vec<f64>>,
    velocities: Vec<Vec<f64>>,
    step: usize,
    steps: usize,
}

impl Swarm {
    pub fn new(places: Vec<Vec<f64>>, steps: usize, chance: &mut StdRng) -> Self {
        let velocity =
            |place: &Vec<f64>| place.iter().map(|_| chance.random_range(-0.5..0.5)).collect();
        Self { velocities: places.iter().map(velocity).collect(), places, step: 0, steps }
    }

    /// `costs` are those of its places.
    pub fn step(&mut self, costs: &[f64], best: &[f64], chance: &mut StdRng) {
        let depth = DEPTH * (1.0 - self.step as f64 / self.steps as f64).powi(3);
        self.step += 1;
        let progress = self.step as f64 / self.steps as f64;
        let (cooling, nearest) =
            ((-20.0 * progress).exp(), NEAREST + 0.1 * (FRAC_PI_2 * progress).sin());
        let neighbours = self.neighbours(costs, progress);
        let mean =
            |at: usize| neighbours.iter().map(|it| it[at]).sum::<f64>() / neighbours.len() as f64;
        let centre = Vec::from_iter((0..best.len()).map(mean));

        for ((place, velocity), mass) in
            self.places.iter_mut().zip(&mut self.velocities).zip(masses(costs))
        {
            let mut force = Vec::from_iter(
                best.iter().zip(&*place).map(|(best, own)| CONSTRAINT * (best - own)),
            );
            let reach = distance(place, &centre).max(f64::MIN_POSITIVE);
            for neighbour in &neighbours {
                let apart = distance(place, neighbour).max(f64::MIN_POSITIVE);
                let scaled = (apart / reach).clamp(nearest, FARTHEST);
                let pull = depth * (scaled.powi(-7) - 2.0 * scaled.powi(-13)) / CUBE_SIDE;
                let share: f64 = chance.random();
                for (at, force) in force.iter_mut().enumerate() {
                    *force += share * pull * ((neighbour[at] - place[at]) / apart);
                }
            }
            for ((own, speed), force) in place.iter_mut().zip(velocity).zip(force) {
                *speed = chance.random::<f64>() * *speed + cooling * force / mass;
                *own += *speed;
                if !(0.0..=1.0).contains(own) {
                    *own = chance.random();
                }
            }
        }
    }

    /// The best atoms: all at first, and two at the end.
    fn neighbours(&self, costs: &[f64], progress: f64) -> Vec<Vec<f64>> {
        let size = self.places.len() as f64;
        let count = (size - (size - 2.0) * progress.sqrt()).ceil() as usize;
        let mut ranking = Vec::from_iter(0..self.places.len());
        ranking.sort_by(|&one, &other| costs[one].total_cmp(&costs[other]));
        ranking.iter().take(count).map(|&at| self.places[at].clone()).collect()
    }
}

/// They sum to one.
fn masses(costs: &[f64]) -> Vec<f64> {
    let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
    let range = costs.iter().fold(f64::MIN_POSITIVE, |range, cost| range.max(cost - least));
    let masses = Vec::from_iter(costs.iter().map(|cost| ((least - cost) / range).exp()));
    let total: f64 = masses.iter().sum();
    masses.into_iter().map(|mass| mass / total).collect()
}

fn distance(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}
