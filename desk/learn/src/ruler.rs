//! Measures of movement that do not depend on the channels' units.

use crate::Series;
use crate::series::{mean, median};

/// A channel has moved when it is this many standard deviations of its noise from where it was.
const CLEAR: f32 = 10.0;
/// A channel that never responds must not have its noise blown up into a signal.
const LEAST_RESPONSE: f32 = 50.0;
/// Simulated or smoothed readings may have no noise at all.
const LEAST_NOISE: f32 = 1e-4;

/// Each channel's usual response to a dose, and its usual noise.
pub struct Ruler {
    pub response: Vec<f32>,
    pub noise: Vec<f32>,
}

impl Ruler {
    /// From each run's reach and noise on every channel.
    pub fn new(channels: usize, reaches: &[Vec<f32>], noises: &[&[f32]]) -> Ruler {
        let of_channel = |channel: usize| {
            let response = mean(reaches.iter().map(|reach| reach[channel]));
            let noise =
                median(noises.iter().map(|noise| noise[channel]).filter(|&noise| noise > 0.0))
                    .max(LEAST_NOISE * response);
            if noise > 0.0 {
                (response.max(LEAST_RESPONSE * noise), noise)
            } else {
                (1.0, LEAST_NOISE)
            }
        };
        let (response, noise) = (0..channels).map(of_channel).unzip();
        Ruler { response, noise }
    }

    /// The distance between two rows, in usual responses.
    pub fn distance(&self, from: &[f32], to: &[f32]) -> f32 {
        steps(from, to, &self.response).map(|step| step * step).sum::<f32>().sqrt()
    }

    /// The largest difference between two rows on any channel, in standard deviations of noise.
    pub fn contrast(&self, from: &[f32], to: &[f32]) -> f32 {
        steps(from, to, &self.noise).map(f32::abs).fold(0.0, f32::max)
    }

    pub fn differ(&self, from: &[f32], to: &[f32]) -> bool {
        self.contrast(from, to) > CLEAR
    }

    /// The row that is furthest from `level`.
    pub fn peak(&self, series: &Series, level: &[f32]) -> usize {
        let distances = series.rows().map(|row| self.distance(level, row)).enumerate();
        distances
            .reduce(|far, next| if next.1 > far.1 { next } else { far })
            .map_or(0, |(row, _)| row)
    }

    /// The cosine of the angle between two deviations.
    pub fn agreement(&self, one: &[f32], other: &[f32]) -> f32 {
        let dot = |a: &[f32], b: &[f32]| -> f32 {
            a.iter().zip(b).zip(&self.response).map(|((a, b), unit)| a / unit * (b / unit)).sum()
        };
        dot(one, other) / (dot(one, one) * dot(other, other)).sqrt()
    }
}

fn steps(from: &[f32], to: &[f32], units: &[f32]) -> impl Iterator<Item = f32> {
    from.iter().zip(to).zip(units).map(|((from, to), unit)| (to - from) / unit)
}
