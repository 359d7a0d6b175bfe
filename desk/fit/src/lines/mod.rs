//! The evolutionary search of De Stefano et al. (2022), for one line through the origin for each class.

mod fitness;

use std::collections::HashMap;
use std::f32::consts::{PI, TAU};

use rand::prelude::*;
use spillwatch_classify::Line;

use crate::Examples;
use fitness::Fitness;

/// The default is the paper's table 3, with the share of seeded individuals that it found best.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evolution {
    pub population: usize,
    pub generations: usize,
    pub elite: usize,
    pub tournament: usize,
    pub crossover: f64,
    /// The chance for each angle, and how far it may move as a share of its range.
    pub mutation: f64,
    pub mutation_range: f32,
    /// The share of the first generation whose lines pass through training points.
    pub seeded: f64,
}

impl Default for Evolution {
    fn default() -> Self {
        Self {
            population: 100,
            generations: 500,
            elite: 2,
            tournament: 5,
            crossover: 0.6,
            mutation: 0.08,
            mutation_range: 0.1,
            seeded: 0.1,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Evolved {
    pub lines: Vec<Line>,
    /// Of the first generation and each one after it.
    pub history: Vec<Generation>,
}

/// Its accuracy on the training points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Generation {
    pub best: f32,
    pub mean: f32,
}

/// Theta and phi of each line.
type Genome = Vec<[f32; 2]>;

impl Evolution {
    /// `examples` have three coordinates, and labels below `classes`.
    pub fn run(&self, examples: &Examples, classes: usize, seed: u64) -> Evolved {
        let (mut chance, fitness) = (StdRng::seed_from_u64(seed), Fitness::new(examples, classes));
        let mut genomes = self.first_generation(examples, classes, &mut chance);
        let (mut history, mut known) = (Vec::new(), HashMap::<Vec<u32>, u32>::new());
        loop {
            // Many are copies of a parent or of each other, and are not judged again.
            let parents = std::mem::take(&mut known);
            let judge = |genome: Genome| {
                let key = Vec::from_iter(genome.as_flattened().iter().map(|angle| angle.to_bits()));
                let judge = |key: &Vec<u32>| {
                    parents.get(key).copied().unwrap_or_else(|| fitness.right(&lines(&genome)))
                };
                (*known.entry(key).or_insert_with_key(judge), genome)
            };
            let mut ranked = Vec::from_iter(genomes.into_iter().map(judge));
            ranked.sort_by_key(|(right, _)| std::cmp::Reverse(*right));
            let accuracy = |right: u32| right as f32 / examples.labels.len() as f32;
            let mean =
                ranked.iter().map(|(right, _)| accuracy(*right)).sum::<f32>() / ranked.len() as f32;
            history.push(Generation { best: accuracy(ranked[0].0), mean });
            if history.len() > self.generations {
                return Evolved { lines: lines(&ranked[0].1), history };
            }
            genomes = self.next_generation(&ranked, &mut chance);
        }
    }

    fn first_generation(
        &self,
        examples: &Examples,
        classes: usize,
        chance: &mut StdRng,
    ) -> Vec<Genome> {
        let of_class = Vec::from_iter(
            (0..classes).map(|class| examples.filter(|it| usize::from(it) == class).points),
        );
        let seeded = (self.seeded * self.population as f64).round() as usize;
        let mut genome = |place: usize| {
            let mut angles = |points: &spillwatch_classify::Points| {
                if place >= seeded || points.is_empty() {
                    return [chance.random_range(0.0..TAU), chance.random_range(0.0..PI)];
                }
                let point = points.row(chance.random_range(0..points.len()));
                let Line { theta, phi } = Line::through([point[0], point[1], point[2]]);
                [theta, phi]
            };
            of_class.iter().map(&mut angles).collect()
        };
        (0..self.population).map(&mut genome).collect()
    }

    /// `ranked` has the fittest first.
    fn next_generation(&self, ranked: &[(u32, Genome)], chance: &mut StdRng) -> Vec<Genome> {
        let mut next =
            Vec::from_iter(ranked.iter().take(self.elite).map(|(_, genome)| genome.clone()));
        while next.len() < self.population {
            let [mut one, mut other] = [(); 2].map(|()| {
                let winner =
                    (0..self.tournament).map(|_| chance.random_range(0..ranked.len())).min();
                ranked[winner.unwrap_or(0)].1.clone()
            });
            if chance.random_bool(self.crossover) {
                let genes = one.as_flattened_mut().iter_mut().zip(other.as_flattened_mut());
                genes
                    .filter(|_| chance.random())
                    .for_each(|(one, other)| std::mem::swap(one, other));
            }
            next.extend([one, other].map(|child| self.mutate(child, chance)));
        }
        next.truncate(self.population);
        next
    }

    fn mutate(&self, mut genome: Genome, chance: &mut StdRng) -> Genome {
        for (angle, range) in genome.iter_mut().flat_map(|angles| angles.iter_mut().zip([TAU, PI]))
        {
            if chance.random_bool(self.mutation) {
                // Half a turn of phi gives the same line, so wrapping round is a small step too.
                *angle = (*angle + range * self.mutation_range * chance.random_range(-1.0..1.0))
                    .rem_euclid(range);
            }
        }
        genome
    }
}

fn lines(genome: &Genome) -> Vec<Line> {
    genome.iter().map(|&[theta, phi]| Line { theta, phi }).collect()
}
