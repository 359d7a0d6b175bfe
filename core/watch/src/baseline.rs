//! One channel's level at each horizon, and how far ordinary water strays from it.

use core::array::from_fn;

use libm::sqrtf;
use serde::{Deserialize, Serialize};
use serde_indexed::{DeserializeIndexed, SerializeIndexed};

use crate::pace::{HORIZONS, Lanes, lanes};
use crate::strength::{larger, smaller};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(from = "[Stored; HORIZONS]", into = "[Stored; HORIZONS]")]
pub(crate) struct Baselines {
    pub levels: Lanes,
    /// The level when a horizon was last calm, before any rise could drag it along.
    pub anchors: Lanes,
    /// The root mean square distance of readings from the level: noise and drift together.
    pub spreads: Lanes,
}

#[derive(Clone, Copy, SerializeIndexed, DeserializeIndexed)]
#[serde_indexed(auto_index)]
struct Stored {
    level: f32,
    anchor: f32,
    spread: f32,
}

impl Baselines {
    /// Moves the levels towards a reading, which counts as no farther away than `most`.
    pub fn follow(&mut self, reading: f32, weights: Lanes, most: Lanes) {
        let Self { levels, .. } = *self;
        self.levels = from_fn(|lane| {
            levels[lane] + weights[lane] * limit(reading - levels[lane], most[lane])
        });
    }

    /// Counts a reading into the spreads, as no farther away than `most`.
    pub fn learn(&mut self, reading: f32, weight: f32, most: Lanes) {
        let variances: Lanes = from_fn(|lane| {
            let distance = limit(reading - self.levels[lane], most[lane]);
            let variance = self.spreads[lane] * self.spreads[lane];
            variance + weight * (distance * distance - variance)
        });
        self.spreads = lanes(from_fn(|horizon| sqrtf(variances[horizon])));
    }
}

fn limit(value: f32, most: f32) -> f32 {
    larger(smaller(value, most), -most)
}

impl From<[Stored; HORIZONS]> for Baselines {
    fn from(stored: [Stored; HORIZONS]) -> Self {
        let each = |part: fn(Stored) -> f32| lanes(stored.map(part));
        Self {
            levels: each(|it| it.level),
            anchors: each(|it| it.anchor),
            spreads: each(|it| it.spread),
        }
    }
}

impl From<Baselines> for [Stored; HORIZONS] {
    fn from(Baselines { levels, anchors, spreads }: Baselines) -> Self {
        from_fn(|at| Stored { level: levels[at], anchor: anchors[at], spread: spreads[at] })
    }
}
