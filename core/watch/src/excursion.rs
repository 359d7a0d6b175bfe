//! One departure from the baseline, from its alarm until the water is back.

use libm::sqrtf;
use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use crate::PerChannel;
use crate::baseline::limit;
use crate::channel::Channel;
use crate::pace::Rates;
use crate::sample::{Mark, Span, Streak};
use crate::strength::{beyond, share};

/// The water is back below this strength, times the root of the peak: a strong spill leaves more
/// behind on the electrodes, and takes longer, in which the water itself moves on.
const BACK: f32 = 0.5;
const BACK_SAMPLES: f32 = 12.0;
/// A spill that has stopped growing for this long has settled. More is then another spill.
const SETTLE_SECONDS: f32 = 240.0;
const SETTLE_SAMPLES: f32 = 20.0;

#[derive(Clone, Debug, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub struct Excursion {
    onset: Mark,
    alarm: Mark,
    origin: PerChannel<f32>,
    /// How far clean water may have drifted from `origin` since.
    drift: PerChannel<f32>,
    /// Each channel's greatest share of the strength.
    peaks: PerChannel<f32>,
    peak: f32,
    steady: Streak,
    settled: bool,
    back: Streak,
}

impl Excursion {
    pub(crate) fn new(onset: Mark, alarm: Mark, origin: PerChannel<f32>) -> Self {
        let zeros: PerChannel<f32> = origin.iter().map(|_| 0.0).collect();
        Excursion {
            onset,
            alarm,
            origin,
            drift: zeros.clone(),
            peaks: zeros,
            peak: 0.0,
            steady: Streak::default(),
            settled: false,
            back: Streak::default(),
        }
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

    /// The greatest strength that each channel has had by itself.
    pub fn channel_peaks(&self) -> &[f32] {
        &self.peaks
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.settled
    }

    pub(crate) fn note_growth(&mut self, growing: bool, now: Mark) {
        self.steady.note(!growing, now);
        self.settled |= self.steady.has_lasted(
            Span { samples: SETTLE_SAMPLES as u32, seconds: SETTLE_SECONDS as u32 },
            now,
        );
    }

    /// Measures the channels that have a reading against the origin, and says whether the water
    /// is back. `clean` is the origin of the spill beneath this one, which may wash out meanwhile.
    pub(crate) fn measure<'a>(
        &mut self,
        live: impl Iterator<Item = (usize, &'a Channel)>,
        clean: Option<&[f32]>,
        rates: &Rates,
        sensitivity: f32,
        now: Mark,
    ) -> bool {
        let (mut strength, mut left, mut in_sight) = (0.0, 0.0, 0.0);
        for (index, channel) in live {
            let (origin, reading, scale) =
                (self.origin[index], channel.despiked(), channel.scale(0));
            // On a plateau, what moves no faster than clean water does is taken for its drift.
            let lead = limit(reading - channel.baselines[1].level, 2.0 * channel.scale(1));
            self.drift[index] += rates.weights[1] * lead;
            let own = share((reading - origin).abs() / scale);
            let other_end = clean.map_or(origin + self.drift[index], |clean| clean[index]);
            self.peaks[index] = self.peaks[index].max(own);
            strength += own;
            left += share(beyond(reading, origin, other_end) / scale);
            in_sight += self.peaks[index];
        }
        self.peak = self.peak.max(strength);
        // If the channels that showed the spill have failed, nobody can say that it is over.
        let back = in_sight >= 0.1 * self.peak
            && left < BACK * sqrtf(self.peak.min(in_sight).max(1.0 / sensitivity) / sensitivity);
        self.back.note(back, now);
        self.back.has_lasted(Span { samples: BACK_SAMPLES as u32, seconds: 60 }, now)
    }
}
