//! How far a reading is from where it should be, and how the channels add up.

use libm::sqrtf;

/// A channel counts only for what it has moved beyond this many spreads, so that the noise of
/// many quiet channels adds up to nothing.
const ALLOWANCE: f32 = 2.0;
/// Keeps sums finite on a channel that had never moved.
const MOST_SPREADS: f32 = 1e6;

/// The spreads by which a distance is out of the ordinary. NaN gives none.
pub(crate) fn excess(distance: f32, scale: f32) -> f32 {
    larger(0.0, smaller((distance - ALLOWANCE * scale) / scale, MOST_SPREADS))
}

pub(crate) fn is_excess(distance: f32, scale: f32) -> bool {
    distance > ALLOWANCE * scale
}

/// How far `value` lies outside the range that three ends span. The last two are left out if they
/// are NaN, and if the first is, the answer is 0.
pub(crate) fn outside(value: f32, [a, b, c]: [f32; 3]) -> f32 {
    let (least, most) = (smaller(smaller(a, b), c), larger(larger(a, b), c));
    larger(0.0, larger(value - most, least - value))
}

/// `value`, unless `other` is larger. Unlike `f32::max` this is a single comparison.
pub(crate) fn larger(value: f32, other: f32) -> f32 {
    if other > value { other } else { value }
}

pub fn median([a, b, c]: [f32; 3]) -> f32 {
    larger(smaller(a, b), smaller(larger(a, b), c))
}

pub fn smaller(value: f32, other: f32) -> f32 {
    if other < value { other } else { value }
}

/// Adds up the strengths of single channels: the root of the sum of their squares.
#[derive(Clone, Copy, Default)]
pub(crate) struct Total {
    squares: f32,
}

impl Total {
    pub fn add(&mut self, strength: f32) {
        self.squares += strength * strength;
    }

    pub fn strength(self) -> f32 {
        if self.squares > 0.0 { sqrtf(self.squares) } else { 0.0 }
    }
}
