//! Whether one channel's readings can be believed.

use core::fmt;

use serde::{Deserialize, Serialize};
use serde_indexed::{DeserializeIndexed, SerializeIndexed};

use crate::sample::{Mark, Span, Streak};

/// A symptom must last this long to be a fault, and be gone this long before readings count again.
const CONFIRM: Span = Span { samples: 5, seconds: 60 };
const RECOVER_SAMPLES: u8 = 10;
/// A channel is stuck after this long, and this many times its longest stay on one value so far.
const STUCK: Span = Span { samples: 60, seconds: 600 };
const STUCK_FACTOR: u32 = 10;
/// It takes this many stays to know a channel's habits.
const KNOWN_STAYS: u8 = 24;
/// On a channel whose stays are shorter than this on average, a repeat is a sign of something.
const LIVELY_STAY: f32 = 2.0;
/// An exact zero is suspect this many spreads from the level.
const NEAR: f32 = 4.0;
/// This many spreads are a jump, or a level that is clear of zero.
const FAR: f32 = 10.0;
/// A reading has collapsed below this share of its level.
const COLLAPSED: f32 = 0.1;
/// One channel is dry by itself, as conductivity is in air, if it falls between these shares in one sample.
const FELL_FROM: f32 = 0.3;
const VANISHED: f32 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// No reading, or a sudden exact zero.
    Dead,
    /// One value for far longer than ever before.
    Stuck,
    /// Pinned to one value far from the baseline.
    Saturated,
    /// Readings have collapsed towards zero, as they do in air.
    Dry,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Fault::Dead => "dead",
            Fault::Stuck => "stuck",
            Fault::Saturated => "saturated",
            Fault::Dry => "dry",
        })
    }
}

/// A channel's level in clean water, and its spread.
#[derive(Clone, Copy)]
pub(crate) struct Normal {
    pub level: f32,
    pub scale: f32,
}

impl Normal {
    fn is_beyond(self, spreads: f32, reading: f32) -> bool {
        (reading - self.level).abs() > spreads * self.scale
    }
}

#[derive(Clone, Debug, Default, SerializeIndexed, DeserializeIndexed)]
#[serde_indexed(auto_index)]
pub(crate) struct Health {
    value: Option<f32>,
    /// How long the channel has stood on `value`, and what is wrong if it goes on standing there.
    stay: Streak,
    suspicion: Option<Fault>,
    stays: u8,
    longest_stay: u32,
    mean_stay: f32,
    /// The channel has died with a zero before, so that no zero of it is believed again.
    dies_at_zero: bool,
    symptoms: Streak,
    sound_samples: u8,
    fault: Option<Fault>,
    onset_row: u64,
    onset_ms: u64,
}

impl Health {
    /// The confirmed fault, and where it began.
    #[inline]
    pub fn fault(&self) -> Option<(Fault, Mark)> {
        Some((self.fault?, Mark { row: self.onset_row, clock_ms: self.onset_ms }))
    }

    /// The value that a saturated channel is pinned to.
    #[inline]
    pub fn rail(&self) -> Option<f32> {
        self.value.filter(|_| self.suspicion == Some(Fault::Saturated))
    }

    /// Gives the reading, or NaN if it is not to be believed. `normal` is `None` while learning.
    #[inline]
    pub fn screen(&mut self, reading: f32, normal: Option<Normal>, dry: bool, now: Mark) -> f32 {
        let symptom = if reading.is_nan() {
            self.value.map(|_| Fault::Dead)
        } else {
            let own = self.examine(reading, normal, now);
            if dry { Some(Fault::Dry) } else { own }
        };
        self.symptoms.note(symptom.is_some(), now);
        match symptom {
            Some(fault) => {
                self.sound_samples = 0;
                if self.fault.is_none() && self.symptoms.has_lasted(CONFIRM, now) {
                    self.confirm(fault, reading, now);
                }
            }
            None if self.sound_samples < RECOVER_SAMPLES => self.sound_samples += 1,
            None => self.fault = None,
        }
        if symptom.is_some() || self.fault.is_some() { f32::NAN } else { reading }
    }

    fn confirm(&mut self, fault: Fault, reading: f32, now: Mark) {
        let pinned = matches!(fault, Fault::Stuck | Fault::Saturated);
        let onset = if pinned { self.stay } else { self.symptoms }.start().unwrap_or(now);
        (self.fault, self.onset_row, self.onset_ms) = (Some(fault), onset.row, onset.clock_ms);
        self.dies_at_zero |= fault == Fault::Dead && reading == 0.0;
    }

    #[inline]
    fn examine(&mut self, reading: f32, normal: Option<Normal>, now: Mark) -> Option<Fault> {
        if self.value != Some(reading) {
            self.end_stay();
            self.suspicion = self.suspect(reading, normal);
            self.value = Some(reading);
        }
        self.stay.note(true, now);
        if self.suspicion.is_none() && self.is_stuck(now) {
            let far = normal.is_some_and(|normal| normal.is_beyond(FAR, reading));
            self.suspicion = Some(if far { Fault::Saturated } else { Fault::Stuck });
        }
        // The first sample of a jump may as well be a spill.
        self.suspicion
            .filter(|&fault| matches!(fault, Fault::Dead | Fault::Dry) || self.stay.samples() > 1)
    }

    fn end_stay(&mut self) {
        let stay = core::mem::take(&mut self.stay).samples();
        if self.suspicion.is_none() && stay > 0 {
            self.stays = self.stays.saturating_add(1);
            self.longest_stay = self.longest_stay.max(stay);
            self.mean_stay += (stay as f32 - self.mean_stay) / f32::from(self.stays);
        }
    }

    /// What it would mean if the channel stayed on the value that it has just moved to.
    fn suspect(&self, reading: f32, normal: Option<Normal>) -> Option<Fault> {
        if reading == 0.0 && self.dies_at_zero {
            return Some(Fault::Dead);
        }
        let (normal, last) = normal.zip(self.value)?;
        let leapt = |spreads: f32| (reading - last).abs() > spreads * normal.scale;
        if reading == 0.0 && normal.is_beyond(NEAR, reading) {
            return Some(if leapt(NEAR) { Fault::Dead } else { Fault::Saturated });
        }
        let share = |reading: f32| (reading / normal.level).abs();
        let fell = self.suspicion == Some(Fault::Dry) || share(last) > FELL_FROM;
        if fell && share(reading) < VANISHED && normal.is_beyond(FAR, 0.0) {
            return Some(Fault::Dry);
        }
        let lively = self.stays >= KNOWN_STAYS && self.mean_stay < LIVELY_STAY;
        (lively && leapt(FAR) && normal.is_beyond(FAR, reading)).then_some(Fault::Saturated)
    }

    fn is_stuck(&self, now: Mark) -> bool {
        self.stay.samples() / STUCK_FACTOR > self.longest_stay
            && self.stays >= KNOWN_STAYS
            && self.stay.has_lasted(STUCK, now)
    }
}

/// Whether the probe is out of the water. It takes two channels to tell, and exact zeros on all
/// of them are a dead probe instead.
pub(crate) fn is_dry(channels: impl Iterator<Item = (f32, Option<Normal>)>) -> bool {
    let (mut collapsed, mut alive) = (0, false);
    for (reading, normal) in channels {
        let Some(normal) = normal.filter(|normal| normal.is_beyond(FAR, 0.0)) else { continue };
        if reading.abs() > COLLAPSED * normal.level.abs() {
            return false;
        }
        if !reading.is_nan() {
            collapsed += 1;
            alive |= reading != 0.0;
        }
    }
    collapsed >= 2 && alive
}
