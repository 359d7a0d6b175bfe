//! The fuzzy deep convolutional network. A row goes through fuzzy rules and through residual
//! convolutions along its inputs. A dense layer fuses the two, and another gives the class.

mod layer;
mod pass;

use rand::prelude::*;
use serde::{Deserialize, Serialize};
use spillwatch_classify::{Points, first_greatest};
use spillwatch_fit::Examples;
use spillwatch_fit::network::{Descent, Optimiser};

use pass::{Pass, Plan};

const CLASSES: usize = crate::turbidity::CLASSES.len();

/// What a search may tune.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Schedule {
    pub rate: f64,
    pub dropout: f64,
    pub batch: usize,
    pub epochs: usize,
}

impl Schedule {
    pub const PUBLISHED: Self = Self { rate: 0.01, dropout: 0.5, batch: 5, epochs: 50 };
    pub(crate) const DIMENSIONS: usize = 4;

    /// From a place in the unit cube, which holds the published one.
    pub(crate) fn at(place: &[f64]) -> Self {
        let between = |at: usize, least: f64, most: f64| least * (most / least).powf(place[at]);
        Self {
            rate: between(0, 0.0003, 0.03),
            dropout: 0.5 * place[1],
            batch: between(2, 5.0, 80.0).round() as usize,
            epochs: between(3, 5.0, 50.0).round() as usize,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FuzzyNetwork {
    parameters: Vec<f32>,
}

impl FuzzyNetwork {
    pub fn fit(examples: &Examples, schedule: Schedule, seed: u64) -> Self {
        let Examples { points, labels } = examples;
        let (mut pass, mut chance) = (Pass::new(points.width()), StdRng::seed_from_u64(seed));
        let mut parameters =
            pass.plan.random(&mut chance, |chance| points.row(chance.random_range(..labels.len())));
        let mut gradients = vec![0.0; parameters.len()];
        let mut optimiser =
            Optimiser::new(Descent::Adam { rate: schedule.rate as f32 }, parameters.len());
        // One random byte decides each unit's fate.
        let dropped = (schedule.dropout * 256.0) as u8;
        let boost = 256.0 / (256.0 - f32::from(dropped));
        let (mut order, mut lots) = (Vec::from_iter(0..labels.len()), [0; pass::FUSED]);
        for _ in 0..schedule.epochs {
            order.shuffle(&mut chance);
            for batch in order.chunks(schedule.batch) {
                for &at in batch {
                    chance.fill_bytes(&mut lots);
                    pass.kept = lots.map(|lot| boost * f32::from(lot >= dropped));
                    pass.learn(&parameters, points.row(at), labels[at], &mut gradients);
                }
                optimiser.step(&mut parameters, &mut gradients, batch.len());
            }
        }
        Self { parameters }
    }

    pub fn classes(&self, points: &Points) -> Vec<u8> {
        let mut pass = Pass::new(points.width());
        points
            .rows()
            .map(|point| first_greatest(pass.forward(&self.parameters, point)) as u8)
            .collect()
    }

    pub fn fits(&self, width: usize) -> bool {
        self.parameters.len() == Plan::new(width).parameters
            && self.parameters.iter().all(|it| it.is_finite())
    }
}
