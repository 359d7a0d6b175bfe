//! Follows a spill's rise, and reduces it to steps that depend on neither its size nor its pace.
//!
//! Training and naming both see a spill through a [`Trace`], so they see it alike.

use std::array;

use serde::{Deserialize, Serialize};
use spillwatch_watch::{MAX_CHANNELS, median};

/// A deviation has a direction once it is this many times the size of the noise.
const CLEAR: f32 = 12.0;
/// A step is taken when the deviation has moved by this share of its size, and beyond the noise.
/// More than a step below its peak a spill is washing out, which says more of the sewer than of it.
const STEP: f32 = 0.06;
const STEP_IN_NOISE: f32 = 1.5;
/// A plateau gives a step after this many samples, the next after twice as many, and so on.
const FIRST_WAIT: u32 = 2;
/// The trail follows the deviation at this distance, as a share of its size.
const TRAIL_LAG: f32 = 0.3;
/// This share of the trail is taken off the deviation. What is left shows which way the spill is
/// heading, and holds little of any error in the baseline.
const TRAIL_SHARE: f32 = 0.9;
/// Larger deviations are surer, so a step weighs its size to this power.
const SIZE_POWER: f32 = 0.3;
/// After this many samples without moving a spill has stopped rising, and after this many with a
/// gap the probe is no longer seeing it.
const A_WHILE: u32 = 8;
/// No probe reads this many usual responses. It keeps every sum of squares finite.
const ABSURD: f32 = 1e9;

type Vector = [f32; MAX_CHANNELS];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// The two samples before this one.
    recent: [Option<Vector>; 2],
    peak: f32,
    /// Where the last move ended, and the samples since then.
    anchor: Option<Vector>,
    unmoved: u32,
    /// The mean of the samples since the last step, and their number.
    mean: Vector,
    samples: u32,
    trail: Vector,
    /// The steps that plateaus have given.
    waits: u32,
    /// Samples in a row that have had a gap, and the peak on the channels that were left.
    blind_samples: u32,
    blind_peak: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// A unit vector. Entries past the channels are zero.
    pub direction: Vector,
    pub size: f32,
}

impl Step {
    pub fn weight(&self) -> f32 {
        self.size.powf(SIZE_POWER)
    }
}

impl Trace {
    /// Takes one sample: for each channel, its deviation from the baseline and its noise.
    pub fn follow(
        &mut self,
        channels: impl Iterator<Item = (f32, f32)>,
        scales: &[f32],
    ) -> Option<Step> {
        let (mut sample, mut noise, mut complete) = (Vector::default(), Vector::default(), true);
        for (channel, ((deviation, spread), scale)) in channels.zip(scales).enumerate() {
            let scaled = |value: f32| Some(value / scale).filter(|value| value.abs() < ABSURD);
            complete &= scaled(deviation).is_some();
            sample[channel] = scaled(deviation).unwrap_or(0.0);
            noise[channel] = scaled(spread).unwrap_or(0.0);
        }
        self.unmoved = self.unmoved.saturating_add(1);
        self.blind_samples = if complete { 0 } else { self.blind_samples.saturating_add(1) };
        if self.blind_samples >= A_WHILE {
            self.blind_peak = self.blind_peak.max(length(&sample));
        }
        let sample = complete.then(|| self.without_spike(sample))??;
        self.advance(&sample, length(&noise))
    }

    /// Whether the spill is on a plateau or washing out.
    pub(super) fn has_stopped(&self) -> bool {
        self.unmoved >= A_WHILE
    }

    /// The share of the rise that was seen on all channels.
    pub(super) fn seen(&self) -> f32 {
        if self.blind_peak > self.peak { self.peak / self.blind_peak } else { 1.0 }
    }

    /// The median of the last three samples. A spike would set a peak that no spill could reach.
    fn without_spike(&mut self, sample: Vector) -> Option<Vector> {
        let [older, old] = self.recent;
        self.recent = [old, Some(sample)];
        let (a, b) = older.zip(old)?;
        Some(array::from_fn(|i| median([a[i], b[i], sample[i]])))
    }

    fn advance(&mut self, sample: &Vector, noise: f32) -> Option<Step> {
        let size = length(sample);
        if size <= CLEAR * noise || size * (1.0 + STEP) < self.peak {
            return None;
        }
        self.peak = self.peak.max(size);
        self.samples = self.samples.saturating_add(1);
        self.mean = towards(&self.mean, sample, 1.0 / self.samples as f32);

        let Some(anchor) = self.anchor else {
            // As if the spill had risen straight to here.
            self.trail = sample.map(|value| value / (1.0 + TRAIL_LAG));
            (self.anchor, self.unmoved) = (Some(*sample), 0);
            return self.step(0.0);
        };
        let moved = length(&array::from_fn(|i| sample[i] - anchor[i]));
        if moved > (STEP * size).max(STEP_IN_NOISE * noise) {
            (self.anchor, self.unmoved) = (Some(*sample), 0);
            self.step(moved / size)
        } else if self.samples.checked_shr(self.waits)? >= FIRST_WAIT {
            self.waits += 1;
            self.step(0.0)
        } else {
            None
        }
    }

    fn step(&mut self, distance: f32) -> Option<Step> {
        let heading: Vector = array::from_fn(|i| self.mean[i] - TRAIL_SHARE * self.trail[i]);
        self.trail = towards(&self.trail, &self.mean, 1.0 - (-distance / TRAIL_LAG).exp());
        self.samples = 0;
        let (size, reach) = (length(&self.mean), length(&heading));
        (size > 0.0 && reach > 0.0)
            .then(|| Step { direction: heading.map(|value| value / reach), size })
    }
}

fn length(vector: &Vector) -> f32 {
    vector.iter().map(|value| value * value).sum::<f32>().sqrt()
}

fn towards(from: &Vector, to: &Vector, share: f32) -> Vector {
    array::from_fn(|i| from[i] + share * (to[i] - from[i]))
}
