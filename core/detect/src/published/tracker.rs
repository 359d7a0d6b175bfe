//! The five-state baseline of Bria et al. (2021), and the plain moving average that it replaced.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Call;
use crate::Normalisation;

/// After the first sample past the threshold, so many more must be.
const CONFIRMATIONS: u32 = 5;
/// The plain average has no end of a spill of its own, so it takes the machine's.
const QUIET_SAMPLES: u32 = 25;
const LONGEST_WINDOW: u32 = 1000;

/// In each, the moving average's alpha is one over `window`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Baseline {
    /// It freezes when a sample is farther than `threshold`, and only then is the classifier asked.
    Machine { window: u32, threshold: f32 },
    /// It never freezes, and every sample is classified.
    Fixed { window: u32 },
}

/// WT, BA, BT, BSP and BS in the papers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    #[default]
    Wait,
    Acquisition,
    Tracking,
    Suspended,
    Stopped,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tracker {
    state: State,
    /// In double precision, since a long window moves it by less than a single one can show.
    levels: Vec<f64>,
    distances: VecDeque<f32>,
    /// Samples in a row that are past the threshold while it is suspended, or background while it is stopped.
    count: u32,
}

/// One sample against the baseline as it was before it.
pub struct Reading {
    /// Zero where they agree.
    pub features: Vec<f32>,
    pub distance: f32,
    pub call: Call,
}

impl Baseline {
    pub fn check(self) -> Result<(), String> {
        let is_sound = match self {
            Baseline::Machine { window, threshold } => {
                (2..=LONGEST_WINDOW).contains(&window) && threshold.is_normal() && threshold > 0.0
            }
            Baseline::Fixed { window } => window > 0,
        };
        is_sound.then_some(()).ok_or(format!(
            "a window is from 2 to {LONGEST_WINDOW} samples, and a threshold is above zero"
        ))
    }
}

impl Tracker {
    /// As after a long time in water that rests at these levels.
    pub fn settled(levels: &[f32]) -> Self {
        Self {
            state: State::Tracking,
            levels: levels.iter().map(|&it| it.into()).collect(),
            ..Self::default()
        }
    }

    pub fn state(&self) -> State {
        self.state
    }

    /// Empty before the first sample.
    pub fn levels(&self) -> &[f64] {
        &self.levels
    }

    /// `readings` have no gap.
    pub fn observe(
        &mut self,
        baseline: Baseline,
        normalisation: Normalisation,
        readings: &[f32],
        classify: impl FnOnce(&[f32]) -> Call,
    ) -> Reading {
        if self.levels.len() != readings.len() {
            *self = Self { state: State::Wait, ..Self::settled(readings) };
            return Reading {
                features: vec![0.0; readings.len()],
                distance: 0.0,
                call: Call::Background,
            };
        }
        let features = readings
            .iter()
            .zip(&self.levels)
            .map(|(&reading, &level)| normalisation.feature(reading.into(), level));
        let features = Vec::from_iter(features);
        let distance = features.iter().map(|it| it * it).sum::<f32>().sqrt();
        let (window, call, is_frozen) = match baseline {
            Baseline::Machine { window, threshold } => {
                self.advance(distance, window, threshold);
                let call = if self.state == State::Stopped {
                    classify(&features)
                } else {
                    Call::Background
                };
                self.count_quiet(call, window, State::Acquisition);
                (window, call, matches!(self.state, State::Suspended | State::Stopped))
            }
            Baseline::Fixed { window } => {
                let call = classify(&features);
                if self.state != State::Stopped {
                    self.state =
                        if call == Call::Background { State::Tracking } else { State::Stopped };
                }
                self.count_quiet(call, QUIET_SAMPLES, State::Tracking);
                (window, call, false)
            }
        };
        for (level, &reading) in self.levels.iter_mut().zip(readings).filter(|_| !is_frozen) {
            *level += (f64::from(reading) - *level) / f64::from(window);
        }
        Reading { features, distance, call }
    }

    fn advance(&mut self, distance: f32, window: u32, threshold: f32) {
        self.distances.push_back(distance);
        self.distances.drain(..self.distances.len().saturating_sub(window as usize));
        (self.state, self.count) = match self.state {
            State::Wait if self.distances.len() == window as usize => (State::Acquisition, 0),
            State::Acquisition if self.unrest() < threshold => (State::Tracking, 0),
            State::Tracking if distance > threshold => (State::Suspended, 1),
            State::Suspended if distance <= threshold => (State::Tracking, 0),
            State::Suspended if self.count == CONFIRMATIONS => (State::Stopped, 0),
            State::Suspended => (State::Suspended, self.count + 1),
            state => (state, self.count),
        };
    }

    fn count_quiet(&mut self, call: Call, enough: u32, then: State) {
        if self.state == State::Stopped {
            self.count = if call == Call::Background { self.count + 1 } else { 0 };
            if self.count >= enough {
                (self.state, self.count) = (then, 0);
            }
        }
    }

    /// The mean of the last distances, and three standard deviations.
    fn unrest(&self) -> f32 {
        let count = self.distances.len() as f32;
        let mean = self.distances.iter().sum::<f32>() / count;
        mean + 3.0
            * (self.distances.iter().map(|it| (it - mean).powi(2)).sum::<f32>() / count).sqrt()
    }
}
