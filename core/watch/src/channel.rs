//! All that is learned about one channel.

use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use crate::baseline::Baseline;
use crate::pace::{HORIZONS, Rates};
use crate::strength::beyond;

/// Samples that it takes to find the level, at the start and after a gap.
const LEVEL_SAMPLES: u8 = 8;
/// Samples of spread that it takes before a channel is judged.
const SPREAD_SAMPLES: u32 = 24;
/// Spreads remember a day, and at least this many samples.
const MEMORY_SAMPLES: f32 = 500.0;
const MEMORY_MS: f32 = 24.0 * 3_600_000.0;
/// A spread is widened by this much while it has seen only one length of its horizon.
const DOUBT: f32 = 2.0;
/// The step size that is assumed of a channel that has never moved, as a share of its level.
const UNSEEN_STEP: f32 = 0.01;
const STEP_FLOOR: f32 = 1.0;
const SMOOTHING: f32 = 0.25;

/// Serialised as a bare tuple, like all small state here, since field names would double its size.
#[derive(Clone, Debug, Default, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub(crate) struct Channel {
    pub baselines: [Baseline; HORIZONS],
    /// The last three readings, newest first.
    latest: [f32; 3],
    /// The despiked reading, lightly smoothed.
    pub present: f32,
    /// The typical size of a move from one sample to the next. No spread counts as less, or a
    /// coarse sensor would raise the alarm each time its last digit turned.
    step: f32,
    moves: u8,
    /// Samples in the spreads.
    learned: u32,
    /// Samples since the level was lost, up to `LEVEL_SAMPLES`.
    found: u8,
    /// How many horizons, from the shortest, still know their level.
    lost: u8,
    absent_ms: f32,
    /// Where a spill that has all but washed out is still heading.
    pub home: Option<f32>,
}

impl Channel {
    pub fn new() -> Self {
        Channel { lost: HORIZONS as u8, ..Channel::default() }
    }

    /// Takes in a sample that comes `elapsed_ms` after the last. NaN is a gap.
    pub fn take(&mut self, reading: f32, elapsed_ms: f32, rates: &Rates) {
        self.absent_ms += elapsed_ms;
        if reading.is_nan() {
            return;
        }
        let absent_ms = core::mem::take(&mut self.absent_ms);
        if absent_ms > rates.trusted_gap_ms {
            self.lose_level();
        } else if absent_ms > 2.5 * rates.period_ms {
            // The longest horizon carries on, and so sees a spill that began in the gap.
            let outrun = |weight: &&f32| absent_ms * **weight > rates.period_ms;
            self.lose(rates.weights[..HORIZONS - 1].iter().filter(outrun).count());
        }
        self.latest = match self.found {
            0 => [reading; 3],
            _ => [reading, self.latest[0], self.latest[1]],
        };
        let weight = if self.found < LEVEL_SAMPLES / 2 { 1.0 } else { SMOOTHING };
        self.present = (1.0 - weight) * self.present + weight * self.despiked();
        if self.found < LEVEL_SAMPLES {
            self.found += 1;
            let present = self.present;
            self.baselines.iter_mut().take(self.lost.into()).for_each(|b| b.restart_at(present));
        } else {
            self.lost = 0;
        }
    }

    pub fn lose_level(&mut self) {
        self.lose(HORIZONS);
    }

    fn lose(&mut self, horizons: usize) {
        if horizons > 0 {
            (self.lost, self.found) = (self.lost.max(horizons as u8), 0);
        }
    }

    /// Whether readings can be judged at this horizon.
    pub fn knows(&self, horizon: usize) -> bool {
        horizon >= self.lost.into() && self.learned >= SPREAD_SAMPLES
    }

    pub fn is_ready(&self) -> bool {
        self.knows(HORIZONS - 1)
    }

    /// The median of the last three readings.
    pub fn despiked(&self) -> f32 {
        let [a, b, c] = self.latest;
        a.min(b).max(a.max(b).min(c))
    }

    /// The standard deviation of the noise: two normal readings differ by about that much.
    pub fn noise(&self) -> f32 {
        if self.moves > 0 { self.step } else { (UNSEEN_STEP * self.present.abs()).max(1e-9) }
    }

    /// How far ordinary water strays at this horizon.
    pub fn scale(&self, horizon: usize) -> f32 {
        self.baselines[horizon].spread.max(STEP_FLOOR * self.noise())
    }

    /// How many spreads the reading is from its baseline. A move back towards `origin`, where an
    /// open spill started, does not count, and `slack` is the play in what that spill added.
    pub fn deviation(&self, horizon: usize, rates: &Rates, origin: Option<f32>, slack: f32) -> f32 {
        if !self.knows(horizon) {
            return 0.0;
        }
        let level = self.baselines[horizon].level;
        let doubt = 1.0 + DOUBT / (rates.weights[horizon] * self.learned as f32);
        let play = origin.map_or(0.0, |origin| slack * (level - origin).abs()).max(0.0);
        beyond(self.latest[0], level, origin.or(self.home).unwrap_or(level))
            / (doubt * self.scale(horizon) + play)
    }

    /// Moves the levels towards the reading: quickly where it is on its way back to `origin`.
    pub fn follow(&mut self, rates: &Rates, origin: Option<f32>, slack: f32) {
        for horizon in self.lost.into()..HORIZONS {
            let scale = self.scale(horizon);
            let baseline = &mut self.baselines[horizon];
            let play = origin.map_or(0.0, |o| slack * (baseline.level - o).abs()).max(0.0);
            baseline.follow(self.latest[0], rates.weights[horizon], scale + play);
            if let Some(home) = origin.or(self.home)
                && beyond(self.present, baseline.level, home) == 0.0
                && (self.present - baseline.level).abs() > 2.0 * (scale + play)
            {
                baseline.restart_at(self.present);
            }
        }
    }

    /// Counts the reading as ordinary water.
    pub fn learn(&mut self, rates: &Rates) {
        self.learn_step();
        if self.lost > 0 {
            return;
        }
        self.learned = self.learned.saturating_add(1);
        let least = (rates.period_ms / MEMORY_MS).min(1.0 / MEMORY_SAMPLES);
        let weight = least.max(1.0 / self.learned as f32);
        for horizon in 0..HORIZONS {
            let scale = self.scale(horizon);
            self.baselines[horizon].learn(self.latest[0], weight, scale);
        }
    }

    /// Tracks the median move. It starts from the least of the first few, which is no spike.
    fn learn_step(&mut self) {
        let moved = (self.latest[0] - self.latest[1]).abs();
        if moved == 0.0 {
            return;
        }
        self.moves = self.moves.saturating_add(1);
        let nudge = 1.0 + 3.0 / f32::from(self.moves);
        self.step = match self.moves {
            1 => moved,
            2..=4 => self.step.min(moved),
            _ if moved > self.step => (self.step * nudge).min(moved),
            _ => (self.step / nudge).max(moved),
        };
    }

    /// Takes the present reading as the level at every horizon.
    pub fn catch_up(&mut self) {
        let present = self.present;
        self.baselines.iter_mut().for_each(|baseline| baseline.restart_at(present));
    }
}
