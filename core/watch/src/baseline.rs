//! One channel's level at one horizon, and how far ordinary water strays from it.

use libm::sqrtf;
use serde_tuple::{Deserialize_tuple, Serialize_tuple};

/// No reading pulls on the level or the spread harder than one this many spreads away.
const PULL: f32 = 3.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize_tuple, Deserialize_tuple)]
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

    /// Moves the level towards a reading.
    pub fn follow(&mut self, reading: f32, weight: f32, scale: f32) {
        self.level += weight * limit(reading - self.level, PULL * scale);
    }

    /// Counts a reading of ordinary water into the spread.
    pub fn learn(&mut self, reading: f32, weight: f32, scale: f32) {
        let distance = limit(reading - self.level, PULL * scale);
        let variance = self.spread * self.spread;
        self.spread = sqrtf(variance + weight * (distance * distance - variance));
    }
}

pub(crate) fn limit(value: f32, most: f32) -> f32 {
    value.min(most).max(-most)
}
