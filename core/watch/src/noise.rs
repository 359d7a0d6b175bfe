//! The least that one channel moves in ordinary water.

use serde_indexed::{DeserializeIndexed, SerializeIndexed};

use crate::strength::{larger, smaller};

/// The step that is assumed of a channel that has never moved, as a share of its level.
const UNSEEN_STEP: f32 = 0.01;
const LEAST_STEP: f32 = 1e-12;
/// Flow and temperature move even the quietest channel by this share of its level. The floor
/// that this gives is at most so many steps, in case the level is only an offset.
const LEVEL_FLOOR: f32 = 0.001;
const LEVEL_FLOOR_STEPS: f32 = 8.0;

#[derive(Clone, Debug, Default, SerializeIndexed, DeserializeIndexed)]
#[serde_indexed(auto_index)]
pub(crate) struct Noise {
    /// The median of the moves that are not zero. For normal noise that is close to the standard
    /// deviation, and for a coarse sensor it is the last digit.
    pub step: f32,
    /// No spread counts as less, or a coarse sensor would raise the alarm with its last digit.
    pub floor: f32,
    moves: u8,
}

impl Noise {
    /// Takes in a move from one sample to the next, at this level.
    pub fn learn(&mut self, moved: f32, level: f32) {
        if moved > 0.0 {
            self.moves = self.moves.saturating_add(1);
            let nudge = 1.0 + 3.0 / f32::from(self.moves);
            self.step = match self.moves {
                1 => moved,
                // The least of the first few is no spike.
                2..=4 => smaller(self.step, moved),
                _ => larger(smaller(moved, self.step * nudge), self.step / nudge),
            };
        } else if self.moves == 0 {
            self.step = UNSEEN_STEP * level.abs();
        }
        self.step = larger(self.step, LEAST_STEP);
        let of_level = smaller(LEVEL_FLOOR * level.abs(), LEVEL_FLOOR_STEPS * self.step);
        self.floor = larger(self.step, of_level);
    }
}
