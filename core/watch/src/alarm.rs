//! Turns the strength at each horizon into an alarm, and remembers where it started.

use serde::{Deserialize, Serialize};

use crate::pace::HORIZONS;
use crate::sample::{Mark, Streak};

/// Each sample adds evidence for its strength above 1, but never more than 1, and the alarm takes
/// this much. A spike of two samples is therefore never enough, however high.
const EVIDENCE: f32 = 2.5;
/// A sample is worth all that it can be, for or against, at this far from the threshold.
const DECISIVE: f32 = 0.25;
/// Below this strength a horizon is calm.
const CALM: f32 = 0.1;
/// Water that holds this strength is only half trusted to be ordinary.
const WARY: f32 = 0.15;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Alarm {
    /// How long each horizon has not been calm.
    stirred: [Streak; HORIZONS],
    /// The strength of the last three samples, newest first.
    latest: [f32; 3],
    evidence: f32,
}

impl Alarm {
    /// Takes in one sample. If that raises the alarm, gives the horizon that saw it and the onset.
    pub fn weigh(&mut self, strengths: [f32; HORIZONS], now: Mark) -> Option<(usize, Mark)> {
        let mut strongest = 0;
        for (horizon, stirred) in self.stirred.iter_mut().enumerate() {
            stirred.note(strengths[horizon] > CALM, now);
            if strengths[horizon] > strengths[strongest] {
                strongest = horizon;
            }
        }
        self.latest = [strengths[strongest], self.latest[0], self.latest[1]];
        let support = ((strengths[strongest] - 1.0) / DECISIVE).clamp(-1.0, 1.0);
        self.evidence = (self.evidence + support).max(0.0);
        let onset = self.stirred[strongest].start()?;
        (self.evidence >= EVIDENCE).then_some((strongest, onset))
    }

    pub fn strength(&self) -> f32 {
        self.latest[0]
    }

    pub fn calm(&self) -> [bool; HORIZONS] {
        self.stirred.map(|stirred| stirred.samples() == 0)
    }

    /// How far to learn from the last sample, up to 1. Spikes are ordinary, but a strength that
    /// holds may be the start of a rise.
    pub fn trust(&self) -> f32 {
        let held = self.latest[0].min(self.latest[1]).min(self.latest[2]) / WARY;
        1.0 / (1.0 + held * held)
    }
}
