//! All that is learned about one channel.

use core::array::from_fn;
use core::ops::Range;

use serde_indexed::{DeserializeIndexed, SerializeIndexed};

use crate::baseline::Baselines;
use crate::noise::Noise;
use crate::pace::{HORIZONS, LONG, Lanes, Rates, SHORT, lanes};
use crate::strength::{excess, is_excess, larger, median, outside, smaller};
use crate::threshold::Threshold;

/// Samples that it takes to find the level, at the start and after a gap.
const LEVEL_SAMPLES: u8 = 8;
/// Samples of spread that it takes before a channel is judged.
const SPREAD_SAMPLES: u32 = 24;
/// Spreads remember a day, and at least this many samples.
const MEMORY_MS: f32 = 24.0 * 3_600_000.0;
const MEMORY_SAMPLES: f32 = 500.0;
/// No reading pulls on a level harder than one this many spreads away.
const PULL: f32 = 4.0;
/// The same for the spreads. The longer horizons are slow to widen, or a rise would teach them
/// to expect itself.
const TEACH: Lanes = lanes([4.0, 2.0, 2.0]);
/// The weight of a reading in `present`, unless it is this many steps away and so taken whole.
const SNAP: f32 = 4.0;
const SMOOTHING: f32 = 0.25;

/// What open spills mean for one channel.
#[derive(Clone, Copy)]
pub(crate) struct Plateau {
    /// Where the first of them started.
    pub origin: f32,
    /// Their own unsteadiness at each horizon, in short spreads.
    pub play: Lanes,
}

impl Plateau {
    pub const NONE: Plateau = Plateau { origin: f32::NAN, play: [0.0; _] };
}

/// Stored by field number, like all small state here, since names would double its size. New fields go last.
#[derive(Clone, Debug, Default, SerializeIndexed, DeserializeIndexed)]
#[serde_indexed(auto_index)]
pub(crate) struct Channel {
    pub baselines: Baselines,
    pub threshold: Threshold,
    noise: Noise,
    /// The last three readings, newest first.
    latest: [f32; 3],
    /// The despiked reading, lightly smoothed.
    present: f32,
    /// Samples in the spreads.
    learned: u32,
    /// How many horizons, from the shortest, have lost their level, and the samples since then.
    lost: usize,
    found: u8,
    absent_ms: f32,
    /// Where a spill that has all but washed out is still heading, or NaN.
    pub home: f32,
}

impl Channel {
    /// One of so many channels.
    pub fn new(channels: usize) -> Self {
        let threshold = Threshold::new(channels);
        Channel { threshold, lost: HORIZONS, home: f32::NAN, ..Channel::default() }
    }

    /// Takes in a sample that comes `elapsed_ms` after the last. NaN is a gap.
    #[inline]
    pub fn take(&mut self, reading: f32, elapsed_ms: f32, rates: &Rates) {
        self.absent_ms += elapsed_ms;
        self.lose_levels(rates.outdated(self.absent_ms));
        if reading.is_nan() {
            return;
        }
        self.absent_ms = 0.0;
        self.latest = match self.found {
            0 => [reading; 3],
            _ => [reading, self.latest[0], self.latest[1]],
        };
        let lead = self.despiked() - self.present;
        let snap = self.found == 0 || lead.abs() > SNAP * self.noise.step;
        self.present = if snap { self.despiked() } else { self.present + SMOOTHING * lead };
        if self.found < LEVEL_SAMPLES {
            self.found += 1;
            self.catch_up(0..self.lost);
        } else {
            self.lost = 0;
        }
    }

    /// Finds the level again at so many horizons, from the shortest.
    pub fn lose_levels(&mut self, horizons: usize) {
        if horizons > 0 {
            (self.lost, self.found) = (self.lost.max(horizons), 0);
        }
    }

    /// Takes the present reading as the level at these horizons.
    pub fn catch_up(&mut self, horizons: Range<usize>) {
        let Baselines { levels, anchors, .. } = &mut self.baselines;
        for part in [levels, anchors] {
            *part =
                from_fn(
                    |lane| {
                        if horizons.contains(&lane.min(LONG)) { self.present } else { part[lane] }
                    },
                );
        }
    }

    pub fn forget_spreads(&mut self) {
        self.learned = 0;
    }

    pub fn knows_spreads(&self) -> bool {
        self.learned >= SPREAD_SAMPLES
    }

    /// Whether readings can be judged at one horizon at least.
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.knows_spreads() && self.lost <= LONG
    }

    /// The median of the last three readings.
    pub fn despiked(&self) -> f32 {
        median(self.latest)
    }

    /// How far all of the last three readings are from a level.
    pub fn held_distance(&self, level: f32) -> f32 {
        let [a, b, c] = self.latest.map(|reading| (reading - level).abs());
        smaller(smaller(a, b), c)
    }

    #[inline]
    pub fn noise(&self) -> f32 {
        self.noise.step
    }

    /// The spread at each horizon.
    pub fn scales(&self) -> Lanes {
        self.baselines.spreads.map(|spread| larger(spread, self.noise.floor))
    }

    /// The spreads by which the reading is out of the ordinary at each horizon. A move back
    /// towards where a spill started does not count.
    #[inline]
    pub fn excesses(&self, rates: &Rates, plateau: Plateau) -> Lanes {
        let scales = self.scales();
        let mut excesses: Lanes = from_fn(|lane| {
            let ends = [self.baselines.levels[lane], plateau.origin, self.home];
            // A spread that has seen only one length of its horizon counts double.
            let doubt = 1.0 + 1.0 / (rates.weights[lane] * self.learned as f32);
            let scale = doubt * scales[lane] + plateau.play[lane] * scales[SHORT];
            excess(outside(self.latest[0], ends), scale)
        });
        if !self.knows_spreads() || self.lost > 0 {
            excesses[..if self.knows_spreads() { self.lost.min(HORIZONS) } else { HORIZONS }]
                .fill(0.0);
        }
        excesses
    }

    /// Moves the levels towards the reading: at once where it is on its way back from a spill.
    #[inline]
    pub fn follow(&mut self, rates: &Rates, plateau: Plateau) {
        let scales = self.scales();
        let scales = scales.map(|scale| scale + plateau.play[SHORT] * scales[SHORT]);
        self.baselines.follow(self.latest[0], rates.weights, scales.map(|scale| PULL * scale));
        if !plateau.origin.is_nan() || !self.home.is_nan() {
            let (present, levels) = (self.present, self.baselines.levels);
            self.baselines.levels = from_fn(|lane| {
                let is_on_its_way = is_excess((present - levels[lane]).abs(), scales[lane])
                    & (outside(present, [levels[lane], plateau.origin, self.home]) == 0.0);
                if is_on_its_way { present } else { levels[lane] }
            });
        }
    }

    /// Counts the reading as ordinary water, with a `trust` of up to 1.
    #[inline]
    pub fn learn(&mut self, rates: &Rates, trust: f32) {
        self.noise.learn((self.latest[0] - self.latest[1]).abs(), self.present);
        if self.lost > 0 {
            return;
        }
        self.learned = self.learned.saturating_add(1);
        let least = (rates.period_ms / MEMORY_MS).min(1.0 / MEMORY_SAMPLES);
        let weight = trust * least.max(1.0 / self.learned as f32);
        let scales = self.scales();
        self.baselines.learn(self.latest[0], weight, from_fn(|lane| TEACH[lane] * scales[lane]));
    }
}
