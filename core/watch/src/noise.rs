//! The typical size of a channel's move from one sample to the next.

use serde_tuple::{Deserialize_tuple, Serialize_tuple};

/// The step that is assumed of a channel that has never moved, as a share of its level.
const UNSEEN_STEP: f32 = 0.01;
const LEAST_STEP: f32 = 1e-12;

/// The median of the moves that are not zero. For normal noise that is close to the standard
/// deviation, and for a coarse sensor it is the last digit.
#[derive(Clone, Debug, Default, Serialize_tuple, Deserialize_tuple)]
pub(crate) struct Noise {
    step: f32,
    moves: u8,
}

impl Noise {
    pub fn size(&self, level: f32) -> f32 {
        let step = if self.moves > 0 { self.step } else { UNSEEN_STEP * level.abs() };
        step.max(LEAST_STEP)
    }

    pub fn learn(&mut self, moved: f32) {
        if moved == 0.0 {
            return;
        }
        self.moves = self.moves.saturating_add(1);
        let nudge = 1.0 + 3.0 / f32::from(self.moves);
        self.step = match self.moves {
            1 => moved,
            // The least of the first few is no spike.
            2..=4 => self.step.min(moved),
            _ if moved > self.step => (self.step * nudge).min(moved),
            _ => (self.step / nudge).max(moved),
        };
    }
}
