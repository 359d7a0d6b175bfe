//! De Stefano et al. (2022): in three dimensions, a sphere for the background and a line through the origin for each class.

use serde::{Deserialize, Serialize};

use crate::{Flaw, are_finite, first_greatest, require};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lines {
    /// One for each class. The background is the class after them.
    pub lines: Vec<Line>,
    pub radius: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line {
    /// Around the third axis, from 0 to 2π.
    pub theta: f32,
    /// From the third axis, from 0 to π.
    pub phi: f32,
}

impl Line {
    pub fn through([x, y, z]: [f32; 3]) -> Self {
        Self { theta: y.atan2(x).rem_euclid(std::f32::consts::TAU), phi: x.hypot(y).atan2(z) }
    }

    pub fn direction(self) -> [f32; 3] {
        let ((sin_theta, cos_theta), (sin_phi, cos_phi)) =
            (self.theta.sin_cos(), self.phi.sin_cos());
        [sin_phi * cos_theta, sin_phi * sin_theta, cos_phi]
    }
}

impl Lines {
    /// The nearest line is the one along which the point reaches farthest, either way.
    pub fn choose(&self, point: &[f32]) -> u8 {
        let along =
            |direction: &[f32]| direction.iter().zip(point).map(|(a, b)| a * b).sum::<f32>();
        if along(point).sqrt() <= self.radius {
            return self.lines.len() as u8;
        }
        first_greatest(self.lines.iter().map(|line| along(&line.direction()).abs())) as u8
    }

    pub(crate) fn check(&self, width: usize, classes: usize) -> Result<(), Flaw> {
        let are_angles = self.lines.iter().all(|line| are_finite(&[line.theta, line.phi]));
        require(
            width == 3 && self.lines.len() + 1 == classes && are_angles && self.radius.is_finite(),
            "set of lines",
        )
    }
}
