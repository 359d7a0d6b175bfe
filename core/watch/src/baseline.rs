//! One channel's level at one horizon, and how far ordinary water strays from it.

use libm::sqrtf;
use serde_indexed::{DeserializeIndexed, SerializeIndexed};

use crate::strength::{larger, smaller};

#[derive(Clone, Copy, Debug, Default, SerializeIndexed, DeserializeIndexed)]
#[serde_indexed(auto_index)]
pub(crate) struct Baseline {
    pub level: f32,
    /// The level when this horizon was last calm, before any rise could drag it along.
    pub anchor: f32,
    /// The root mean square distance of readings from the level: noise and drift together.
    pub spread: f32,
}

impl Baseline {
    pub fn restart_at(&mut self, level: f32) {
        (self.level, self.anchor) = (level, level);
    }

    /// Moves the level towards a reading, which counts as no farther away than `most`.
    pub fn follow(&mut self, reading: f32, weight: f32, most: f32) {
        self.level += weight * limit(reading - self.level, most);
    }

    /// Counts a reading into the spread, as no farther away than `most`.
    pub fn learn(&mut self, reading: f32, weight: f32, most: f32) {
        let distance = limit(reading - self.level, most);
        let variance = self.spread * self.spread;
        self.spread = sqrtf(variance + weight * (distance * distance - variance));
    }
}

fn limit(value: f32, most: f32) -> f32 {
    larger(smaller(value, most), -most)
}
