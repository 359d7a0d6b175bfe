//! Points of one width, and the search for the nearest among them.

use serde::{Deserialize, Serialize};

use crate::{Flaw, are_finite, require};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Points {
    width: usize,
    values: Vec<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    pub place: usize,
    pub distance: f32,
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

    /// The nearest first, and of equally near ones the earliest.
    pub fn nearest(&self, to: &[f32], count: usize) -> Vec<Neighbour> {
        // A square's bits are in the order of its size. The worst half is dropped whenever the list fills.
        let (mut best, mut bar) = (Vec::<u64>::with_capacity(2 * count + 1), u64::MAX);
        for (place, squared) in self.squared_distances(to).enumerate() {
            let key = u64::from(squared.to_bits()) << 32 | place as u64;
            if key < bar {
                best.push(key);
                if best.len() > 2 * count {
                    bar = *best.select_nth_unstable(count).1;
                    best.truncate(count);
                }
            }
        }
        best.sort_unstable();
        let neighbour = |key: u64| Neighbour {
            place: key as u32 as usize,
            distance: f32::from_bits((key >> 32) as u32).sqrt(),
        };
        best.into_iter().take(count).map(neighbour).collect()
    }

    /// Gives their number.
    pub(crate) fn check(&self, width: usize) -> Result<usize, Flaw> {
        let is_whole = width > 0 && self.width == width && self.values.len().is_multiple_of(width);
        require(is_whole && are_finite(&self.values), "list of points").map(|()| self.len())
    }
}
