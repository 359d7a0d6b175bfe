//! The isolation forest of Liu, Ting and Zhou (2008).

use rand::prelude::*;
use spillwatch_classify::{Points, Tree};

const POINTS_A_TREE: usize = 256;

/// A forest of fewer trees from the same seed is the start of this one.
pub fn isolation_forest(points: &Points, trees: usize, seed: u64) -> Vec<Tree> {
    let (mut chance, size) = (StdRng::seed_from_u64(seed), points.len().min(POINTS_A_TREE));
    let mut grow = |_| {
        let places = rand::seq::index::sample(&mut chance, points.len(), size);
        let (mut tree, own) =
            (Tree::default(), Vec::from_iter(places.iter().map(|place| points.row(place))));
        let mut grower = Grower {
            chance: &mut chance,
            deepest: size.next_power_of_two().ilog2(),
            usual: usual_path(size).max(1.0),
        };
        grower.grow(&mut tree, &own, 0);
        tree
    };
    (0..trees).map(&mut grow).collect()
}

struct Grower<'a> {
    chance: &'a mut StdRng,
    deepest: u32,
    usual: f32,
}

impl Grower<'_> {
    fn grow(&mut self, tree: &mut Tree, points: &[&[f32]], depth: u32) {
        let range = |at: usize| {
            let values = || points.iter().map(|point| point[at]);
            (at, values().fold(f32::MAX, f32::min), values().fold(f32::MIN, f32::max))
        };
        let width = points.first().filter(|_| depth < self.deepest).map_or(0, |point| point.len());
        let varying = Vec::from_iter((0..width).map(range).filter(|(_, least, most)| least < most));
        let Some(&(at, least, most)) = varying.choose(self.chance) else {
            return tree.add_leaf((depth as f32 + usual_path(points.len())) / self.usual);
        };
        let threshold = self.chance.random_range(f64::from(least)..f64::from(most)) as f32;
        tree.add_split(at as u8, threshold, |tree, is_above| {
            let side = points.iter().copied().filter(|point| (point[at] > threshold) == is_above);
            self.grow(tree, &Vec::from_iter(side), depth + 1);
        });
    }
}

/// The mean length of a failed search in a binary tree of so many points.
fn usual_path(points: usize) -> f32 {
    let count = points as f32;
    match points {
        0 | 1 => 0.0,
        2 => 1.0,
        _ => {
            2.0 * ((count - 1.0).ln() + std::f32::consts::EULER_GAMMA) - 2.0 * (count - 1.0) / count
        }
    }
}
