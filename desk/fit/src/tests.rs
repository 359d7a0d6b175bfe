//! `tests/system/peers.rs` also sets these against scikit-learn and SciPy.

use rand::prelude::*;
use rand_distr::StandardNormal;
use spillwatch_classify::{Activation, Choice, Line, Network, Points, Searchable};

use crate::lines::Evolution;
use crate::metrics::{Confusion, Spread, quantile, rank_sum};
use crate::network::{Descent, Targets, Training, add_gradients, softmax};
use crate::novelty::Detector;
use crate::{Examples, deal, decision_tree, projection, svm};

/// The cosine of the least angle between planted lines.
const APART: f32 = 0.85;

fn normal(chance: &mut StdRng) -> f32 {
    chance.sample(StandardNormal)
}

/// Points at any distance along lines that lie well apart, and those lines' directions.
pub fn planted_lines(
    lines: u8,
    each: usize,
    blur: f32,
    chance: &mut StdRng,
) -> (Examples, Vec<[f32; 3]>) {
    let (mut examples, mut directions) = (Examples::empty(3), Vec::<[f32; 3]>::new());
    while directions.len() < lines.into() {
        let direction = Line::through([(); 3].map(|()| normal(chance))).direction();
        if directions.iter().all(|other| cosine(direction, *other) < APART) {
            for _ in 0..each {
                let size = chance.random_range(0.5..10.0);
                examples.push(
                    &direction.map(|it| size * (it + blur * normal(chance))),
                    directions.len() as u8,
                );
            }
            directions.push(direction);
        }
    }
    (examples, directions)
}

fn cosine(a: [f32; 3], b: [f32; 3]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>().abs()
}

/// Four clouds at the corners of a square, with opposite corners in one class.
fn crossed_clouds(seed: u64) -> Examples {
    let (mut examples, mut chance) = (Examples::empty(2), StdRng::seed_from_u64(seed));
    for turn in 0..400 {
        let corner = [turn & 1, turn >> 1 & 1];
        examples.push(
            &corner.map(|it| 2.0 * it as f32 - 1.0 + 0.2 * normal(&mut chance)),
            (corner[0] ^ corner[1]) as u8,
        );
    }
    examples
}

fn training(activation: Activation, descent: Descent, batch: usize) -> Training {
    Training { hidden: vec![8], activation, descent, epochs: 60, batch, seed: 1 }
}

#[test]
fn the_search_finds_planted_lines_and_a_seed_repeats_it() {
    for seed in 0..5 {
        let (examples, planted) = planted_lines(6, 300, 0.15, &mut StdRng::seed_from_u64(seed));
        let evolved = Evolution::default().run(&examples, 6, seed);
        let truth = spillwatch_classify::Lines {
            lines: planted.iter().map(|it| Line::through(*it)).collect(),
            radius: 0.0,
        };
        let best_possible = Confusion::from_iter(
            examples.iter().map(|(point, label)| (label, truth.choose(point))),
        );
        assert!(f64::from(evolved.history[500].best) >= best_possible.accuracy() - 0.002, "{seed}");
        let cosines = Vec::from_iter(
            evolved.lines.iter().zip(planted).map(|(it, planted)| cosine(it.direction(), planted)),
        );
        // Accuracy only places the boundaries, so a line is found if it is within half the planted lines' distance.
        assert!(cosines.iter().all(|it| it.acos() < APART.acos() / 2.0), "{seed}: {cosines:?}");
        assert!(evolved.history.is_sorted_by(|a, b| a.best <= b.best));
        assert_eq!(evolved, Evolution::default().run(&examples, 6, seed));
    }
}

#[test]
fn seeding_from_training_points_gives_a_better_start() {
    let (examples, _) = planted_lines(6, 100, 0.05, &mut StdRng::seed_from_u64(1));
    let start = |seeded| {
        Evolution { seeded, generations: 0, ..Evolution::default() }.run(&examples, 6, 1).history[0]
            .best
    };
    assert!(start(0.1) > 0.95 && start(0.0) < 0.7);
}

#[test]
fn a_line_through_a_point_passes_through_it_in_every_octant() {
    for signs in 0..8 {
        let point = [0, 1, 2]
            .map(|at| [0.48, 0.6, 0.64][at] * if signs >> at & 1 == 1 { -1.0 } else { 1.0 });
        let direction = Line::through(point).direction();
        assert!(direction.iter().zip(point).all(|(a, b)| (a - b).abs() < 1e-6), "{point:?}");
    }
}

#[test]
fn every_classifier_learns_what_no_straight_line_parts() {
    let (known, fresh) = (crossed_clouds(1), crossed_clouds(2));
    let targets = Targets::Classes { labels: &known.labels, classes: 2 };
    let network = |training: Training| Choice::Network(training.run(&known.points, targets));
    for choice in [
        known.voters(5, false),
        decision_tree(&known, 2).unwrap(),
        svm::one_against_one(&known, 1.0, 0.5).unwrap(),
        network(training(Activation::Relu, Descent::Adam { rate: 0.01 }, 32)),
        network(training(Activation::Sigmoid, Descent::Momentum { rate: 0.3, momentum: 0.2 }, 1)),
    ] {
        let confusion =
            Confusion::from_iter(fresh.iter().map(|(point, label)| (label, choice.choose(point))));
        assert!(confusion.accuracy() > 0.9, "{confusion:?} {choice:?}");
    }
}

#[test]
fn backpropagation_agrees_with_small_nudges() {
    let examples = crossed_clouds(1);
    let targets = Targets::Classes { labels: &examples.labels, classes: 2 };
    for activation in [Activation::Relu, Activation::Sigmoid] {
        let shape = Training {
            hidden: vec![4, 3],
            epochs: 0,
            ..training(activation, Descent::Adam { rate: 0.0 }, 1)
        };
        let network = shape.run(&examples.points, targets);
        let loss = |network: &Network| {
            let mut outputs = network.outputs(examples.points.row(1));
            softmax(&mut outputs);
            -outputs[usize::from(examples.labels[1])].ln()
        };
        let mut gradients = network.layers.clone();
        gradients.iter_mut().for_each(|layer| layer.weights.values_mut().fill(0.0));
        add_gradients(&network, &examples.points, targets, 1, &mut gradients);
        for (layer, gradient) in gradients.iter().enumerate() {
            for (place, slope) in gradient.weights.values().iter().enumerate() {
                let mut nudged = network.clone();
                nudged.layers[layer].weights.values_mut()[place] += 1e-3;
                assert!(
                    ((loss(&nudged) - loss(&network)) / 1e-3 - slope).abs() < 2e-3,
                    "{layer} {place}"
                );
            }
        }
    }
}

#[test]
fn every_novelty_detector_keeps_its_own_and_turns_away_the_far_even_with_a_dead_coordinate() {
    let lifted =
        |seed| Points::of(3, crossed_clouds(seed).points.rows().map(|it| [it[0], it[1], 7.0]));
    for detector in [
        Detector::OneClassSvm { nu: 0.05, gamma: 0.45 },
        Detector::LocalOutlierFactor { neighbours: 20 },
        Detector::EllipticEnvelope,
        Detector::IsolationForest { trees: 100 },
        Detector::Distance { neighbours: 1000 },
    ] {
        let novelty = detector.fit(&lifted(1), 1).unwrap().with_limit(Some(0.05));
        let rejected = lifted(2).rows().filter(|point| novelty.rejects(point)).count();
        assert!(
            (5..45).contains(&rejected) && novelty.rejects(&[6.0, -6.0, 7.0]),
            "{detector:?}: {rejected}"
        );
        assert_eq!(novelty, detector.fit(&lifted(1), 1).unwrap().with_limit(Some(0.05)));
    }
}

#[test]
fn projections_keep_the_origin_and_say_when_classes_are_too_few() {
    let examples = crossed_clouds(1);
    let pca = projection::pca(&examples.points, 3).unwrap();
    assert_eq!((pca.apply(&[0.0; 2]), pca.apply(&[1.0, 2.0])[2]), (vec![0.0; 3], 0.0));
    assert!(
        projection::lda(&examples, 3)
            .unwrap_err()
            .to_string()
            .contains("need 4 classes, and there are 2")
    );
}

#[test]
fn the_search_finds_what_a_look_at_every_point_does_even_among_ties() {
    let mut chance = StdRng::seed_from_u64(1);
    for (size, width) in [(0, 2), (1, 1), (32, 3), (33, 10), (1025, 2), (3000, 16)] {
        let mut point = || Vec::from_iter((0..width).map(|_| (2.0 * normal(&mut chance)).round()));
        let points = Searchable::new(Points::of(width, (0..size).map(|_| point())));
        for count in [0, 1, 10, 40, 400].repeat(5) {
            let to = point();
            let mut all = Vec::from_iter(points.squared_distances(&to).map(f32::sqrt).enumerate());
            all.sort_by(|a, b| a.1.total_cmp(&b.1));
            let found =
                Vec::from_iter(points.nearest(&to, count).iter().map(|it| (it.place, it.distance)));
            assert_eq!(found, all[..count.min(size)], "{size} {count}");
        }
        assert_eq!(points.nearest(&vec![f32::NAN; width], 5).len(), size.min(5));
    }
}

#[test]
fn lda_takes_channels_that_are_dead_or_move_together() {
    let (examples, _) = planted_lines(4, 50, 0.05, &mut StdRng::seed_from_u64(1));
    let rows = examples.points.rows().map(|it| [it[0], it[1], it[2], 1e-3 * it[0], 7.0]);
    let wide = Examples { points: Points::of(5, rows), labels: examples.labels.clone() };
    let [plain, wide] =
        [examples, wide].map(|it| projection::lda(&it, 3).unwrap().apply_to_all(&it.points));
    assert!(
        plain.values().iter().zip(wide.values()).all(|(a, b)| (a.abs() - b.abs()).abs() < 0.01)
    );
}

#[test]
fn figures_are_those_worked_out_by_hand() {
    let counts = [((1u8, 1u8), 6), ((1, 0), 2), ((0, 1), 1), ((0, 0), 3)];
    let confusion =
        Confusion::from_iter(counts.into_iter().flat_map(|(pair, count)| vec![pair; count]));
    assert_eq!(
        [confusion.accuracy(), confusion.balanced_accuracy(), confusion.f1(1)],
        [0.75, 0.75, 0.8]
    );
    assert!((confusion.mcc() - 16.0 / 1120f64.sqrt()).abs() < 1e-12);
    assert_eq!(
        Spread::of(&[1.0, f64::NAN, 3.0, 2.0]),
        Spread { mean: 2.0, deviation: 1.0, best: 3.0 }
    );
    assert_eq!((quantile(&[4.0, 1.0, 2.0], 0.75), rank_sum(&[1.0; 3], &[1.0; 3])), (3.0, 1.0));
    assert_eq!(deal(["b", "a", "b", "c"], 2), [0, 1, 0, 0]);
}
