//! The standard algorithms against scikit-learn and SciPy, on the same points.

use rand::prelude::*;
use serde_json::{Value, from_value, json};
use spillwatch_fit::metrics::{Confusion, rank_sum};
use spillwatch_fit::novelty::{Detector, scores};
use spillwatch_fit::{Examples, decision_tree, projection, svm};

use crate::support::*;

const WIDTH: usize = 10;
const CONTAMINATION: f64 = 0.05;

/// Substances that overlap at small doses, each along its own direction.
fn doses(substances: u8, seed: u64) -> Examples {
    let mut chance = StdRng::seed_from_u64(0);
    let directions = [(); 6].map(|()| [(); WIDTH].map(|()| chance.random_range(-1.0..1.0)));
    let (mut examples, mut chance) = (Examples::empty(WIDTH), StdRng::seed_from_u64(seed));
    for label in (0..substances).cycle().take(1000) {
        let dose: f32 = chance.random_range(0.1..1.0);
        let noise = |it| dose * it + 0.4 * (chance.random::<f32>() - chance.random::<f32>());
        examples.push(&directions[usize::from(label)].map(noise), label);
    }
    examples
}

fn ask(question: &str, arguments: &Value) -> Value {
    ask_python("tests/system/peers.py", question, arguments)
}

/// Five substances to learn from, fresh points of so many, and the peer's answer on them.
fn ask_of_doses(question: &str, substances: u8) -> (Examples, Examples, Value) {
    let (known, fresh) = (doses(5, 1), doses(substances, 2));
    let rows = |examples: &Examples| json!(Vec::from_iter(examples.points.rows()));
    let answer = ask(question, &json!([rows(&known), known.labels, rows(&fresh)]));
    (known, fresh, answer)
}

fn share(hits: impl ExactSizeIterator<Item = bool>) -> f32 {
    let all = hits.len() as f32;
    hits.filter(|hit| *hit).count() as f32 / all
}

#[test]
fn novelty_scores_and_verdicts_are_those_of_scikit_learn() {
    let (known, fresh, answer) = ask_of_doses("novelty", 6);
    // The largest error as a share of the scores' range, and the share of verdicts that are the same.
    // The last two are random searches, which scikit-learn does not repeat from another seed either.
    for (name, detector, most_error, least_agreement) in [
        ("svm", Detector::OneClassSvm { nu: 0.01, gamma: 0.45 }, 0.001, 0.998),
        ("lof", Detector::LocalOutlierFactor { neighbours: 20 }, 1e-5, 1.0),
        ("distance", Detector::Distance { neighbours: 5 }, 1e-5, 1.0),
        ("envelope", Detector::EllipticEnvelope, 0.05, 0.98),
        ("forest", Detector::IsolationForest { trees: 1000 }, 0.1, 0.97),
    ] {
        let (theirs, limit): (Vec<f32>, f32) = from_value(answer[name].clone()).unwrap();
        let novelty = detector.fit(&known.points, 1).unwrap().with_limit(Some(CONTAMINATION));
        let ours = scores(&novelty.strangeness, &fresh.points);
        let [low, high] =
            [f32::min, f32::max].map(|pick| theirs.iter().copied().reduce(pick).unwrap());
        let pairs = || ours.iter().zip(&theirs);
        let error = pairs().map(|(a, b)| (a - b).abs()).fold(0.0, f32::max) / (high - low);
        let agreement = share(pairs().map(|(a, b)| (*a > novelty.limit) == (*b > limit)));
        let rejected = share(theirs.iter().map(|score| *score > limit));
        println!("{name}: error {error:.6}, {agreement} of verdicts agree, {rejected} rejected");
        assert!(
            error <= most_error
                && agreement >= least_agreement
                && rejected > 2.0 * (1.0 - least_agreement),
            "{name}"
        );
    }
}

#[test]
fn classes_are_those_of_scikit_learn() {
    let (known, fresh, answer) = ask_of_doses("choices", 5);
    // Two trees part ways at the first of many equally good cuts.
    for (name, choice, least_agreement) in [
        ("knn", known.voters(10, false), 1.0),
        ("weighted knn", known.voters(10, true), 1.0),
        ("svm", svm::one_against_one(&known, 1.0, 0.5).unwrap(), 0.995),
        ("tree", decision_tree(&known, 2).unwrap(), 0.9),
    ] {
        let theirs: Vec<u8> = from_value(answer[name].clone()).unwrap();
        let agreement =
            share(fresh.points.rows().zip(&theirs).map(|(it, class)| choice.choose(it) == *class));
        println!("{name}: {agreement} of answers agree");
        assert!(agreement >= least_agreement, "{name}");
    }
}

#[test]
fn projections_are_those_of_scikit_learn_but_for_their_sign() {
    let (known, _, answer) = ask_of_doses("projections", 5);
    for (name, map) in
        [("pca", projection::pca(&known.points, 3)), ("lda", projection::lda(&known, 3))]
    {
        let theirs: [[f32; WIDTH]; 3] = from_value(answer[name].clone()).unwrap();
        for (ours, theirs) in map.unwrap().weights.rows().zip(theirs) {
            let error = |sign: f32| {
                ours.iter().zip(theirs).map(|(a, b)| (a - sign * b).abs()).fold(0.0, f32::max)
            };
            let error =
                error(1.0).min(error(-1.0)) / theirs.iter().map(|it| it * it).sum::<f32>().sqrt();
            println!("{name}: error {error:.6}");
            assert!(error <= 1e-4, "{name}: {ours:?} {theirs:?}");
        }
    }
}

#[test]
fn figures_are_those_of_scikit_learn_and_scipy() {
    let mut chance = StdRng::seed_from_u64(1);
    let truths = Vec::from_iter((0..500).map(|_| chance.random_range(0..7u8).min(4)));
    let answer =
        |&truth: &u8| if chance.random_bool(0.7) { truth } else { chance.random_range(0..5) };
    let answers = Vec::from_iter(truths.iter().map(answer));
    let samples = [0, 2].map(|low| [(); 12].map(|()| f64::from(chance.random_range(low..10))));
    let theirs: [f64; 4] = from_value(ask("figures", &json!([truths, answers, samples]))).unwrap();
    let table = Confusion::from_iter(truths.into_iter().zip(answers));
    let ours = [
        table.balanced_accuracy(),
        table.macro_f1(),
        table.mcc(),
        rank_sum(&samples[0], &samples[1]),
    ];
    assert!(ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1e-9), "{ours:?} {theirs:?}");
}
