//! The ways to choose among known classes.

use serde::{Deserialize, Serialize};

use crate::{Flaw, KernelMachines, Lines, Neighbour, Network, Searchable, Tree, require};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Neighbours(Voters),
    Network(Network),
    Lines(Lines),
    Tree(Tree),
    /// One machine for each pair of classes, which is positive for the first of the two.
    Duels {
        pairs: Vec<[u8; 2]>,
        machines: KernelMachines,
    },
}

/// The k nearest neighbours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Voters {
    pub points: Searchable,
    pub labels: Vec<u8>,
    pub count: usize,
    /// A vote weighs one over its distance.
    pub by_distance: bool,
}

impl Choice {
    pub fn choose(&self, point: &[f32]) -> u8 {
        match self {
            Choice::Neighbours(voters) => voters.vote(&voters.points.nearest(point, voters.count)),
            Choice::Network(network) => first_greatest(network.outputs(point)) as u8,
            Choice::Lines(lines) => lines.choose(point),
            Choice::Tree(tree) => tree.leaf(point) as u8,
            Choice::Duels { pairs, machines } => {
                let winners = pairs
                    .iter()
                    .zip(machines.decisions(point))
                    .map(|(pair, it)| pair[usize::from(it <= 0.0)]);
                elect(winners.map(|class| (class, 1.0)))
            }
        }
    }

    pub(crate) fn check(&self, width: usize, classes: usize) -> Result<(), Flaw> {
        let are_classes = |labels: &[u8]| labels.iter().all(|&label| usize::from(label) < classes);
        match self {
            Choice::Neighbours(Voters { points, labels, count, .. }) => {
                let is_whole = points.check(width)? == labels.len() && are_classes(labels);
                require(is_whole && (1..=labels.len()).contains(count), "list of neighbours")
            }
            Choice::Network(network) => {
                require(!network.layers.is_empty() && network.check(width)? == classes, "network")
            }
            Choice::Lines(lines) => lines.check(width, classes),
            Choice::Tree(tree) => {
                tree.check(width)?;
                require(tree.leaves().all(|leaf| (0.0..classes as f32).contains(&leaf)), "tree")
            }
            Choice::Duels { pairs, machines } => {
                machines.check(width, pairs.len())?;
                require(are_classes(pairs.as_flattened()), "list of duels")
            }
        }
    }
}

impl Voters {
    /// `nearest` are the nearest of its points, and may be more than it counts.
    pub fn vote(&self, nearest: &[Neighbour]) -> u8 {
        let weight =
            |it: &Neighbour| if self.by_distance { 1.0 / it.distance.max(1e-20) } else { 1.0 };
        elect(nearest.iter().take(self.count).map(|it| (self.labels[it.place], weight(it))))
    }
}

/// A tie goes to the first class.
fn elect(votes: impl Iterator<Item = (u8, f32)>) -> u8 {
    let mut totals = [0.0; 256];
    votes.for_each(|(class, weight)| totals[usize::from(class)] += weight);
    first_greatest(totals) as u8
}

/// Its place, or 0 among none.
pub fn first_greatest(values: impl IntoIterator<Item = f32>) -> usize {
    let better = |best: (usize, f32), next: (usize, f32)| if next.1 > best.1 { next } else { best };
    values.into_iter().enumerate().fold((0, f32::NEG_INFINITY), better).0
}
