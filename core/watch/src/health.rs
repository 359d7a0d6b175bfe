//! Whether one channel's readings can be believed.

use core::fmt;

use serde::{Deserialize, Serialize};
use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use crate::sample::{Mark, Span, Streak};

/// A symptom must last this long to be a fault, and be gone this long before readings count again.
const CONFIRM: Span = Span { samples: 5, seconds: 60 };
const RECOVER_SAMPLES: u8 = 10;
/// A channel is stuck after this long, and this many times its longest stay on one value so far.
const STUCK: Span = Span { samples: 60, seconds: 600 };
const STUCK_FACTOR: u32 = 10;
/// Moves of so many spreads in one sample: to exactly zero, and to a value that then stays.
const DROP: f32 = 4.0;
const JUMP: f32 = 10.0;
/// A level this many spreads from zero is clear of it, and has collapsed below this share.
const CLEAR_OF_ZERO: f32 = 10.0;
const COLLAPSED: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// No reading, or a sudden exact zero.
    Dead,
    /// One value for far longer than ever before.
    Stuck,
    /// Pinned to one value far from the baseline.
    Saturated,
    /// Every channel has collapsed towards zero, as it does in air.
    Dry,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Fault::Dead => "dead",
            Fault::Stuck => "stuck",
            Fault::Saturated => "saturated",
            Fault::Dry => "dry",
        })
    }
}

/// What is normal for a channel.
#[derive(Clone, Copy)]
pub(crate) struct Normal {
    /// The level of clean water.
    pub level: f32,
    pub scale: f32,
}

#[derive(Clone, Debug, Default, Serialize_tuple, Deserialize_tuple)]
pub(crate) struct Health {
    value: Option<f32>,
    /// How long the channel has stood on `value`.
    stay: Streak,
    /// What is wrong if it goes on standing there.
    suspicion: Option<Fault>,
    longest_stay: u32,
    mean_stay: f32,
    symptoms: Streak,
    sound_samples: u8,
    fault: Option<(Fault, Mark)>,
}

impl Health {
    /// The confirmed fault, and where it began.
    pub fn fault(&self) -> Option<(Fault, Mark)> {
        self.fault
    }

    /// The value that a saturated channel is pinned to.
    pub fn rail(&self) -> Option<f32> {
        self.value.filter(|_| self.suspicion == Some(Fault::Saturated))
    }

    /// Gives the reading, or NaN if it is not to be believed. `normal` is `None` while learning.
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
                    let pinned = matches!(fault, Fault::Stuck | Fault::Saturated);
                    let since = if pinned { self.stay } else { self.symptoms };
                    self.fault = since.start().map(|onset| (fault, onset));
                }
            }
            None if self.sound_samples < RECOVER_SAMPLES => self.sound_samples += 1,
            None => self.fault = None,
        }
        if symptom.is_some() || self.fault.is_some() { f32::NAN } else { reading }
    }

    fn examine(&mut self, reading: f32, normal: Option<Normal>, now: Mark) -> Option<Fault> {
        if self.value != Some(reading) {
            self.move_to(reading, normal, now);
        }
        self.stay.note(true, now);
        let stay = self.stay.samples();
        match self.suspicion {
            // The first sample of a jump may as well be a spill.
            Some(Fault::Saturated) if stay == 1 => None,
            Some(fault) => Some(fault),
            None => {
                let stuck = self.longest_stay > 0
                    && stay / STUCK_FACTOR > self.longest_stay
                    && self.stay.has_lasted(STUCK, now);
                let far = normal.is_some_and(|n| (reading - n.level).abs() > JUMP * n.scale);
                self.suspicion = stuck.then_some(if far { Fault::Saturated } else { Fault::Stuck });
                self.suspicion
            }
        }
    }

    fn move_to(&mut self, reading: f32, normal: Option<Normal>, now: Mark) {
        let stay = self.stay.samples();
        if self.suspicion.is_none() && stay > 0 {
            self.longest_stay = self.longest_stay.max(stay);
            let weight = if self.mean_stay == 0.0 { 1.0 } else { 1.0 / 32.0 };
            self.mean_stay += weight * (stay as f32 - self.mean_stay);
        }
        // Only on a channel that seldom repeats itself is a repeat a sign of anything.
        let lively = self.longest_stay > 0 && self.mean_stay < 2.0;
        self.suspicion = normal.zip(self.value).and_then(|(Normal { level, scale }, last)| {
            let leap = (reading - last).abs().min((reading - level).abs());
            if reading == 0.0 && leap > DROP * scale {
                Some(Fault::Dead)
            } else {
                (lively && leap > JUMP * scale).then_some(Fault::Saturated)
            }
        });
        self.value = Some(reading);
        self.stay.note(false, now);
    }
}

/// Whether the probe is out of the water. It takes two channels to tell, and exact zeros on all
/// of them are a dead probe instead.
pub(crate) fn is_dry(channels: impl Iterator<Item = (f32, Option<Normal>)>) -> bool {
    let (mut collapsed, mut alive) = (0, false);
    for (reading, normal) in channels {
        let Some(Normal { level, scale }) = normal else { continue };
        if level.abs() > CLEAR_OF_ZERO * scale && !reading.is_nan() {
            if reading.abs() > COLLAPSED * level.abs() {
                return false;
            }
            collapsed += 1;
            alive |= reading != 0.0;
        }
    }
    collapsed >= 2 && alive
}
