//! The arrays of the default method: a novelty check and nearest neighbours.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Neighbours {
    /// For each channel, the deviation that counts as one unit.
    pub scales: Vec<f32>,
    /// For each substance.
    pub references: Vec<References>,
}

/// What one substance looked like in training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct References {
    /// A square matrix, row by row, that makes the scatter between runs equal in all directions.
    pub whitening: Vec<f32>,
    /// Whitened directions, point by point.
    pub points: Vec<f32>,
    /// The mean log distance beyond which a spill is not this substance.
    pub limit: f32,
}

impl Neighbours {
    pub(super) fn check(&self, channels: usize, substances: usize) -> Result<(), String> {
        let fits = |r: &References| {
            r.whitening.len() == channels * channels
                && !r.points.is_empty()
                && r.points.len().is_multiple_of(channels)
        };
        if self.scales.len() != channels
            || self.references.len() != substances
            || !self.references.iter().all(fits)
        {
            return Err(format!(
                "its arrays do not fit {channels} channels and {substances} substances"
            ));
        }
        Ok(())
    }
}

impl References {
    pub fn log_distance(&self, direction: &[f32]) -> f32 {
        let whitened: Vec<f32> = (self.whitening.chunks(direction.len()))
            .map(|row| row.iter().zip(direction).map(|(w, d)| w * d).sum())
            .collect();
        let squared = |point: &[f32]| {
            point.iter().zip(&whitened).map(|(p, w)| (p - w) * (p - w)).sum::<f32>()
        };
        0.5 * (self.points.chunks(direction.len()).map(squared).fold(f32::MAX, f32::min) + 1e-3)
            .ln()
    }
}
