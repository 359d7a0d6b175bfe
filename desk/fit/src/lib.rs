//! Trains the classifiers of `spillwatch-classify`, and scores any classifier. The same inputs and seed give the same result.

mod envelope;
mod forest;
pub mod lines;
pub mod metrics;
pub mod network;
pub mod novelty;
pub mod projection;
pub mod svm;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeMap;

use smartcore::linalg::basic::matrix::DenseMatrix;
use spillwatch_classify::{Choice, Points, Searchable, Voters};

pub use tree::decision_tree;

#[derive(Debug, thiserror::Error)]
#[error("{method} cannot be fitted: {why}")]
pub struct Unfit {
    method: &'static str,
    why: String,
}

impl Unfit {
    pub fn of<E: ToString>(method: &'static str) -> impl Fn(E) -> Self {
        move |why| Self { method, why: why.to_string() }
    }
}

/// Points, each with its class.
#[derive(Clone, Debug, PartialEq)]
pub struct Examples {
    pub points: Points,
    pub labels: Vec<u8>,
}

impl Examples {
    pub fn empty(width: usize) -> Self {
        Self { points: Points::empty(width), labels: Vec::new() }
    }

    pub fn push(&mut self, point: &[f32], label: u8) {
        self.points.push(point);
        self.labels.push(label);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[f32], u8)> {
        self.points.rows().zip(self.labels.iter().copied())
    }

    pub fn pick(&self, places: impl IntoIterator<Item = usize>) -> Self {
        let mut picked = Self::empty(self.points.width());
        places
            .into_iter()
            .for_each(|place| picked.push(self.points.row(place), self.labels[place]));
        picked
    }

    pub fn filter(&self, keep: impl Fn(u8) -> bool) -> Self {
        self.pick((0..self.labels.len()).filter(|&place| keep(self.labels[place])))
    }

    /// At most so many, evenly spaced.
    pub fn thinned(&self, most: usize) -> Self {
        self.pick(evenly(self.labels.len(), most))
    }

    /// The `count` nearest vote, or all if there are fewer.
    pub fn voters(&self, count: usize, by_distance: bool) -> Choice {
        let (points, labels) = (Searchable::new(self.points.clone()), self.labels.clone());
        Choice::Neighbours(Voters { count: count.min(labels.len()), points, labels, by_distance })
    }
}

/// At most `most` places among `size`.
pub fn evenly(size: usize, most: usize) -> impl Iterator<Item = usize> {
    let count = size.min(most);
    (0..count).map(move |turn| turn * size / count)
}

/// The fold of each item. Groups are kept whole, and dealt like cards in the order in which they first appear.
pub fn deal<G: Ord>(groups: impl IntoIterator<Item = G>, folds: usize) -> Vec<usize> {
    let mut places = BTreeMap::new();
    let fold = |group| {
        let next = places.len();
        *places.entry(group).or_insert(next) % folds
    };
    groups.into_iter().map(fold).collect()
}

/// As nalgebra takes them: a column for each.
fn columns(points: &Points) -> nalgebra::DMatrix<f64> {
    let values = points.values().iter().map(|&value| f64::from(value));
    nalgebra::DMatrix::from_iterator(points.width(), points.len(), values)
}

/// As smartcore takes them.
pub fn matrix(points: &Points) -> DenseMatrix<f64> {
    let values = points.values().iter().map(|&value| value.into()).collect();
    DenseMatrix::new(points.len(), points.width(), values, false).expect("points are whole rows")
}
