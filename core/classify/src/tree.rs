//! A tree of thresholds, as in a decision tree or an isolation forest.

use serde::{Deserialize, Serialize};

use crate::{Flaw, are_finite, require};

/// Each node is followed by the branch of the points at or below its threshold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tree {
    coordinates: Vec<u8>,
    /// A threshold, or what a leaf says.
    values: Vec<f32>,
    /// How many nodes on the other branch begins. A leaf has 0.
    skips: Vec<u32>,
}

impl Tree {
    pub fn add_leaf(&mut self, value: f32) {
        self.coordinates.push(0);
        self.values.push(value);
        self.skips.push(0);
    }

    /// `branch` adds the nodes of one side: first of the points that are not above the threshold, then of those that are.
    pub fn add_split(
        &mut self,
        coordinate: u8,
        threshold: f32,
        mut branch: impl FnMut(&mut Tree, bool),
    ) {
        let place = self.values.len();
        self.add_leaf(threshold);
        branch(self, false);
        (self.coordinates[place], self.skips[place]) =
            (coordinate, (self.values.len() - place) as u32);
        branch(self, true);
    }

    pub fn leaf(&self, point: &[f32]) -> f32 {
        let mut place = 0;
        while let skip @ 1.. = self.skips[place] as usize {
            let is_above = point[usize::from(self.coordinates[place])] > self.values[place];
            place += if is_above { skip } else { 1 };
        }
        self.values[place]
    }

    pub(crate) fn leaves(&self) -> impl Iterator<Item = f32> {
        self.values.iter().zip(&self.skips).filter(|(_, skip)| **skip == 0).map(|(value, _)| *value)
    }

    pub(crate) fn check(&self, width: usize) -> Result<(), Flaw> {
        let size = self.values.len();
        let is_sound = size > 0
            && [self.coordinates.len(), self.skips.len()] == [size; 2]
            && are_finite(&self.values)
            && self.coordinates.iter().all(|&coordinate| usize::from(coordinate) < width)
            && self.skips.iter().enumerate().all(|(place, &skip)| (skip as usize) < size - place);
        require(is_sound, "tree")
    }
}
