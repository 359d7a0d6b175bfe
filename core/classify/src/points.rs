//! Points of one width.

use serde::{Deserialize, Serialize};

use crate::{Flaw, are_finite, require};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Points {
    width: usize,
    values: Vec<f32>,
}

impl Points {
    /// # Panics
    /// If `width` is zero, or a row has another.
    pub fn of<R: AsRef<[f32]>>(width: usize, rows: impl IntoIterator<Item = R>) -> Self {
        assert!(width > 0, "a point has a coordinate");
        let mut points = Self { width, values: Vec::new() };
        rows.into_iter().for_each(|row| points.push(row.as_ref()));
        points
    }

    pub fn empty(width: usize) -> Self {
        Self::of::<&[f32]>(width, [])
    }

    pub fn push(&mut self, row: &[f32]) {
        assert_eq!(row.len(), self.width, "all points have one width");
        self.values.extend_from_slice(row);
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn row(&self, place: usize) -> &[f32] {
        &self.values[place * self.width..][..self.width]
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width)
    }

    /// Row after row.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    pub fn pick(&self, places: impl IntoIterator<Item = usize>) -> Self {
        Self::of(self.width, places.into_iter().map(|place| self.row(place)))
    }

    pub fn squared_distances(&self, to: &[f32]) -> impl Iterator<Item = f32> {
        self.rows().map(move |row| row.iter().zip(to).map(|(a, b)| (a - b) * (a - b)).sum())
    }

    /// Gives their number.
    pub(crate) fn check(&self, width: usize) -> Result<usize, Flaw> {
        let is_whole = width > 0 && self.width == width && self.values.len().is_multiple_of(width);
        require(is_whole && are_finite(&self.values), "list of points").map(|()| self.len())
    }
}
