//! The sample period, as the stream shows it, and what follows from it.

use serde_indexed::{DeserializeIndexed, SerializeIndexed};

/// Each channel has a baseline at three horizons: the short one sees jumps, and the long one sees
/// slow rises.
pub(crate) const HORIZONS: usize = 3;
pub(crate) const SHORT: usize = 0;
pub(crate) const MIDDLE: usize = 1;
pub(crate) const LONG: usize = 2;
/// How far back each horizon looks: so many samples, unless they take more than so many minutes.
const REACH: [(f32, f32); HORIZONS] = [(8.0, 30.0), (180.0, 45.0), (1500.0, 60.0)];

/// A figure for each horizon, and a fourth that means nothing: four fill a vector, and so take one instruction.
pub(crate) type Lanes = [f32; 4];

pub(crate) const fn lanes([short, middle, long]: [f32; HORIZONS]) -> Lanes {
    [short, middle, long, long]
}

const MINUTE_MS: f32 = 60_000.0;
/// A baseline is not trusted across a gap of more than both this time and this many periods.
const TRUSTED_GAP_MS: f32 = 30.0 * MINUTE_MS;
const TRUSTED_GAP_PERIODS: f32 = 4.5;
/// A sample is late after this many periods, and this many late ones in a row are a new period.
const LATE_PERIODS: f32 = 2.5;
const LATE_SAMPLES: u8 = 3;
const PERIOD_MEMORY: u8 = 64;

#[derive(Clone, Debug, Default, SerializeIndexed, DeserializeIndexed)]
#[serde_indexed(auto_index)]
pub(crate) struct Pace {
    period_ms: f32,
    intervals: u8,
    late: u8,
}

/// What the period means for one sample.
pub(crate) struct Rates {
    pub period_ms: f32,
    /// The weight of the sample at each horizon.
    pub weights: Lanes,
    /// Sampling has just become slower, so that spreads learned before are too narrow.
    pub slowed: bool,
}

impl Pace {
    /// Takes in the time since the last sample.
    pub fn step(&mut self, elapsed_ms: f32) -> Rates {
        let late = elapsed_ms > LATE_PERIODS * self.period_ms;
        self.late = if late { self.late.saturating_add(1) } else { 0 };
        let slowed = self.late >= LATE_SAMPLES;
        if slowed || self.intervals == 0 {
            *self = Pace { period_ms: elapsed_ms, ..Pace::default() };
        }
        let period_ms = self.period_ms;
        let weights = REACH.map(|(samples, minutes)| {
            (1.0 / samples).max(period_ms / (period_ms + minutes * MINUTE_MS))
        });
        let rates = Rates { period_ms, weights: lanes(weights), slowed };
        self.intervals = self.intervals.saturating_add(1).min(PERIOD_MEMORY);
        // A gap says nothing about the period, but a clock that ticks once a minute does.
        let interval = elapsed_ms.min(LATE_PERIODS * period_ms + MINUTE_MS);
        self.period_ms += (interval - period_ms) / f32::from(self.intervals);
        rates
    }
}

impl Rates {
    /// How many horizons, from the shortest, are out of date after so long without a reading.
    /// The long one outlasts any trusted gap, and so sees a spill that began in it.
    pub fn outdated(&self, absent_ms: f32) -> usize {
        if absent_ms <= LATE_PERIODS * self.period_ms {
            0
        } else if absent_ms > TRUSTED_GAP_MS.max(TRUSTED_GAP_PERIODS * self.period_ms) {
            HORIZONS
        } else {
            (SHORT..LONG).filter(|&horizon| self.lengths(horizon, absent_ms) > 1.0).count()
        }
    }

    /// A time, in lengths of a horizon.
    pub fn lengths(&self, horizon: usize, ms: f32) -> f32 {
        self.weights[horizon] * ms / self.period_ms.max(1.0)
    }
}
