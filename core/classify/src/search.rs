//! The exact search for the nearest points.
//!
//! Points are grouped into small boxes. One pass finds how near each box comes, and only those that could hold a nearer
//! point are opened. Both steps work on whole lanes, which the compiler turns into vector instructions.

use std::collections::BinaryHeap;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::{Flaw, Points, first_greatest};

const LANES: usize = 32;

/// Points that are ready to be searched. A file holds only the points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Points", into = "Points")]
pub struct Searchable {
    points: Points,
    /// The place of each point, box after box.
    places: Vec<u32>,
    /// For each box, each coordinate of its points.
    boxes: Vec<[f32; LANES]>,
    /// For each `LANES` boxes, each coordinate's least and greatest value in them.
    walls: Vec<[[f32; LANES]; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    pub place: usize,
    pub distance: f32,
}

impl Searchable {
    pub fn new(points: Points) -> Self {
        let mut places = Vec::from_iter(0..points.len() as u32);
        group(&points, &mut places);
        let (mut boxes, mut walls) = (Vec::new(), Vec::new());
        for shelf in places.chunks(LANES * LANES) {
            for at in 0..points.width() {
                let ranges = lanes(shelf.chunks(LANES).map(|own| range(&points, own, at)));
                walls.push([0, 1].map(|side| ranges.map(|range| range[side])));
            }
        }
        for own in places.chunks(LANES) {
            let coordinate = |at| lanes(own.iter().map(|&place| points.row(place as usize)[at]));
            boxes.extend((0..points.width()).map(coordinate));
        }
        Self { points, places, boxes, walls }
    }

    /// The nearest first, and of equally near ones the earliest.
    pub fn nearest(&self, to: &[f32], count: usize) -> Vec<Neighbour> {
        let gap = |[low, high]: &[[f32; LANES]; 2], lane: usize, to: f32| {
            larger(larger(low[lane] - to, to - high[lane]), 0.0)
        };
        let mut reaches =
            Vec::from_iter(self.walls.chunks_exact(to.len()).map(|walls| squares(walls, to, gap)))
                .into_flattened();
        reaches.truncate(self.places.len().div_ceil(LANES));

        // A square's bits are in the order of its size, and its place settles a tie.
        let key = |square: f32, place: u32| u64::from(square.to_bits()) << 32 | u64::from(place);
        let mut best = BinaryHeap::from(vec![u64::MAX; count.min(self.places.len())]);
        let first = reaches
            .iter()
            .zip(0..)
            .map(|(&reach, number)| key(reach, number))
            .min()
            .map(|key| key as u32 as usize);
        for number in first.into_iter().chain((0..reaches.len()).filter(|&it| Some(it) != first)) {
            let mut bar = best.peek().copied().unwrap_or(0);
            if key(reaches[number], 0) > bar {
                continue;
            }
            let squares =
                squares(&self.boxes[number * to.len()..], to, |values, lane, to| values[lane] - to);
            for (&square, &place) in squares.iter().zip(&self.places[number * LANES..]) {
                if key(square, place) < bar {
                    best.peek_mut().into_iter().for_each(|mut worst| *worst = key(square, place));
                    bar = best.peek().copied().unwrap_or(0);
                }
            }
        }
        let neighbour = |key: u64| Neighbour {
            place: key as u32 as usize,
            distance: f32::from_bits((key >> 32) as u32).sqrt(),
        };
        best.into_sorted_vec().into_iter().map(neighbour).collect()
    }
}

/// For each lane, the sum over the coordinates of its `difference` squared.
fn squares<T>(
    coordinates: &[T],
    to: &[f32],
    difference: impl Fn(&T, usize, f32) -> f32,
) -> [f32; LANES] {
    let mut sums = [0.0; LANES];
    for (coordinate, &to) in coordinates.iter().zip(to) {
        sums = std::array::from_fn(|lane| sums[lane] + difference(coordinate, lane, to).powi(2));
    }
    sums
}

/// Unlike `f32::max`, which must look out for NaN, this is one vector instruction.
pub fn larger(one: f32, other: f32) -> f32 {
    if one > other { one } else { other }
}

fn lanes<T: Default>(mut values: impl Iterator<Item = T>) -> [T; LANES] {
    std::array::from_fn(|_| values.next().unwrap_or_default())
}

fn range(points: &Points, places: &[u32], at: usize) -> [f32; 2] {
    let values = places.iter().map(|&place| points.row(place as usize)[at]);
    values.fold([f32::MAX, f32::MIN], |[low, high], it| [low.min(it), high.max(it)])
}

/// Halves them across their widest coordinate, until each part fills one box.
fn group(points: &Points, places: &mut [u32]) {
    if places.len() > LANES {
        let widths =
            (0..points.width()).map(|at| range(points, places, at)).map(|[low, high]| high - low);
        let (widest, middle) = (first_greatest(widths), (places.len() / 2).next_multiple_of(LANES));
        let value = |place: &u32| points.row(*place as usize)[widest];
        places.select_nth_unstable_by(middle, |a, b| value(a).total_cmp(&value(b)));
        let (low, high) = places.split_at_mut(middle);
        [low, high].into_iter().for_each(|half| group(points, half));
    }
}

impl Deref for Searchable {
    type Target = Points;

    fn deref(&self) -> &Points {
        &self.points
    }
}

impl TryFrom<Points> for Searchable {
    type Error = Flaw;

    fn try_from(points: Points) -> Result<Self, Flaw> {
        points.check(points.width()).map(|_| Self::new(points))
    }
}

impl From<Searchable> for Points {
    fn from(searchable: Searchable) -> Self {
        searchable.points
    }
}
