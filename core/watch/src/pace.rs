//! The sample period, as the stream shows it, and what counts as a gap in it.

use serde_tuple::{Deserialize_tuple, Serialize_tuple};

/// How far back each horizon looks: so many samples, unless they take more than so many minutes.
/// The first sees jumps and the last sees slow rises.
const REACH: [(f32, f32); HORIZONS] = [(FAST, FAST_CAP), (MID, MID_CAP), (SLOW, SLOW_CAP)];
const FAST: f32 = 24.0;
const FAST_CAP: f32 = 30.0;
const MID: f32 = 180.0;
const MID_CAP: f32 = 45.0;
const SLOW: f32 = 1500.0;
const SLOW_CAP: f32 = 60.0;
pub(crate) const HORIZONS: usize = 3;

const MINUTE_MS: f32 = 60_000.0;
/// A baseline is not trusted across a gap of more than both this time and this many periods.
const TRUSTED_GAP_MS: f32 = 30.0 * MINUTE_MS;
const TRUSTED_GAP_PERIODS: f32 = 4.5;
const PERIOD_MEMORY: u8 = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub(crate) struct Pace {
    period_ms: f32,
    intervals: u8,
}

/// What the period means for the filters.
pub(crate) struct Rates {
    /// The weight of one sample at each horizon.
    pub weights: [f32; HORIZONS],
    pub period_ms: f32,
    pub trusted_gap_ms: f32,
}

impl Pace {
    /// Takes in the time since the last sample, and gives the rates for this one.
    pub fn step(&mut self, elapsed_ms: f32) -> Rates {
        if self.intervals == 0 {
            self.period_ms = elapsed_ms;
        }
        let period_ms = self.period_ms;
        let trusted_gap_ms = TRUSTED_GAP_MS.max(TRUSTED_GAP_PERIODS * period_ms);
        self.intervals = (self.intervals + 1).min(PERIOD_MEMORY);
        self.period_ms += (elapsed_ms.min(trusted_gap_ms) - period_ms) / f32::from(self.intervals);
        let weights = REACH.map(|(samples, minutes)| {
            (1.0 / samples).max(period_ms / (period_ms + minutes * MINUTE_MS))
        });
        Rates { weights, period_ms, trusted_gap_ms }
    }
}
