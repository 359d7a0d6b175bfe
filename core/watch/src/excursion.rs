//! One departure from the baseline, from its alarm until the water is back.

use libm::sqrtf;
use serde_indexed::{DeserializeIndexed, SerializeIndexed};

use crate::PerChannel;
use crate::channel::Channel;
use crate::pace::{LONG, Lanes, MIDDLE, Rates, SHORT};
use crate::sample::{Mark, Span, Streak};
use crate::strength::{Total, excess, larger, outside};

/// The water is back below this strength, times the root of the peak: a strong spill leaves more
/// behind on the electrodes.
const BACK: f32 = 0.4;
const BACK_FOR: Span = Span { samples: 30, seconds: 60 };
/// Clean water drifts at up to this many spreads in the length of a horizon.
const DRIFT: f32 = 4.0;
/// What a rise hides of that drift is allowed for with this many long spreads.
const WANDER: f32 = 2.0;
/// If the channels that can still be read showed less than this share of the peak, nobody can
/// say that the spill is over.
const IN_SIGHT: f32 = 0.1;
/// A spill has settled once it has stopped growing for this long. More is then another spill.
const SETTLE: Span = Span { samples: 30, seconds: 240 };
/// Nobody is coming for a harmless spill, so after this long a jump on top of it is another spill,
/// even if it has not settled.
const HARMLESS_GRACE_MS: u64 = 10 * 60_000;
/// Another spill must reach about this share of the one beneath it, which is never quite steady.
const SLACK: f32 = 0.25;
const HARMLESS_SLACK: f32 = 0.1;
/// Even a channel that a spill has not moved yet is given this share of the spill's slack.
const SHARED: f32 = 0.1;
/// Electrodes creep for long, so a horizon as long as the spill is old gets this much more slack.
const CREEP: f32 = 2.0;

#[derive(Clone, Debug, Default, SerializeIndexed, DeserializeIndexed)]
#[serde_indexed(auto_index)]
pub struct Excursion {
    onset: Mark,
    alarm: Mark,
    origin: PerChannel<f32>,
    /// Where the spill settled, and how far that plateau has drifted since.
    plateau: PerChannel<f32>,
    drift: PerChannel<f32>,
    channel_peaks: PerChannel<f32>,
    peak: f32,
    steady: Streak,
    settled: bool,
    back: Streak,
    pub(crate) harmless: bool,
    /// `channel_peaks` as they were when the spill settled.
    #[serde(skip_serializing_if = "<[f32]>::is_empty")]
    rise: PerChannel<f32>,
}

impl Excursion {
    pub(crate) fn new(onset: Mark, alarm: Mark, origin: PerChannel<f32>) -> Self {
        let drift: PerChannel<f32> = origin.iter().map(|_| 0.0).collect();
        let (plateau, channel_peaks) = (origin.clone(), drift.clone());
        Excursion { onset, alarm, origin, plateau, drift, channel_peaks, ..Excursion::default() }
    }

    pub fn onset(&self) -> Mark {
        self.onset
    }

    pub fn alarm(&self) -> Mark {
        self.alarm
    }

    /// The levels from before the onset. NaN for a channel that had none.
    pub fn origin(&self) -> &[f32] {
        &self.origin
    }

    /// The greatest strength so far. 1 is the alarm threshold at normal sensitivity.
    pub fn peak(&self) -> f32 {
        self.peak
    }

    /// The greatest strength of each channel by itself until the spill settled. What moves later
    /// is the daily cycle, or another spill.
    pub fn rise(&self) -> &[f32] {
        if self.rise.is_empty() { &self.channel_peaks } else { &self.rise }
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.settled
    }

    /// Whether all that happens now is part of this spill.
    pub(crate) fn takes_all(&self, now: Mark) -> bool {
        !self.settled && (!self.harmless || now.ms_since(self.alarm) < HARMLESS_GRACE_MS)
    }

    pub(crate) fn is_steady(&self, now: Mark) -> bool {
        self.steady.has_lasted(SETTLE, now)
    }

    pub(crate) fn seems_over(&self) -> bool {
        self.back.samples() > 0
    }

    pub(crate) fn is_over(&self, now: Mark) -> bool {
        self.back.has_lasted(BACK_FOR, now)
    }

    pub(crate) fn note_growth(&mut self, growing: bool, now: Mark) {
        self.steady.note(!growing, now);
        if !self.settled && self.is_steady(now) {
            (self.settled, self.rise) = (true, self.channel_peaks.clone());
        }
    }

    /// What this spill adds to a channel's spread at each horizon, in short spreads.
    pub(crate) fn play(&self, place: usize, rates: &Rates, now: Mark) -> Lanes {
        let slack = if self.harmless { HARMLESS_SLACK } else { SLACK };
        let play = slack * (self.channel_peaks[place] + SHARED * self.peak);
        let age_ms = now.ms_since(self.onset).max(1) as f32;
        core::array::from_fn(|horizon| play * (1.0 + CREEP / rates.lengths(horizon, age_ms)))
    }

    /// Measures the channels that have a reading against the origin. `clean` is the origin of the
    /// first spill, which may wash out beneath this one.
    pub(crate) fn measure<'a>(
        &mut self,
        live: impl Iterator<Item = (usize, &'a Channel)>,
        clean: Option<&[f32]>,
        rates: &Rates,
        sensitivity: f32,
        now: Mark,
    ) {
        let [mut whole, mut left, mut in_sight] = [Total::default(); 3];
        let age = rates.lengths(LONG, now.ms_since(self.onset) as f32).min(1.0);
        for (place, channel) in live {
            let (origin, reading, scales) =
                (self.origin[place], channel.despiked(), channel.scales());
            let strength = |distance| excess(distance, scales[SHORT]) / channel.threshold.spreads;
            let own = strength(channel.held_distance(origin));
            whole.add(own);
            self.channel_peaks[place] = larger(self.channel_peaks[place], own);
            in_sight.add(self.channel_peaks[place]);

            // On a plateau, what moves no faster than clean water does is taken for its drift.
            let lead = reading - self.plateau[place] - self.drift[place];
            if !self.settled {
                self.plateau[place] = channel.baselines.levels[MIDDLE];
            } else if lead.abs() < DRIFT * scales[MIDDLE] {
                self.drift[place] += rates.weights[MIDDLE] * lead;
            }
            let ends = [origin, origin + self.drift[place], clean.map_or(origin, |c| c[place])];
            let untracked = WANDER * age * larger(0.0, scales[LONG] - scales[SHORT]);
            left.add(strength(outside(reading, ends) - untracked));
        }
        self.peak = self.peak.max(whole.strength());
        let peak = self.peak.min(in_sight.strength());
        let small = sensitivity * left.strength() < BACK * sqrtf((sensitivity * peak).max(1.0));
        self.back.note(small && peak >= IN_SIGHT * self.peak, now);
    }
}
