//! The inner loops, against Python's libraries.

use std::sync::Arc;
use std::time::Instant;

use rand::prelude::*;
use serde_json::{from_value, json};
use spillwatch_classify::{Choice, Line, Points};
use spillwatch_detect::{Condition, Detector, Method, Model, Namer, Sample, Settings};
use spillwatch_fit::Examples;
use spillwatch_fit::lines::Evolution;

use crate::process::fastest;
use crate::spills::{Stream, training};
use crate::support::*;
use crate::{ask_peer, report};

fn model(method: &str) -> Model {
    let bench = Bench::new("");
    stdout(&mut training(bench.desk(&format!("train --method {method}")), "model"));
    Model::from_bytes(&std::fs::read(bench.path("model")).unwrap()).unwrap()
}

/// So many samples of the spills, less the water that the stream begins with.
fn deviations(count: usize) -> Vec<Vec<f32>> {
    let Stream { rows, .. } = Stream::load();
    let dosed = (0..count).map(|turn| &rows[620 + turn % 84 * 2200 + turn * 997 % 980]);
    dosed.map(|row| row.iter().zip(&rows[599]).map(|(a, b)| f32::from(a - b)).collect()).collect()
}

fn rows(points: &Points) -> Vec<&[f32]> {
    points.rows().collect()
}

pub fn one_sample() {
    let Stream { names, rows, .. } = Stream::load();
    let mut detector = Detector::new(
        &names,
        &Settings::default(),
        Namer::fit(Arc::new(model("neighbours")), &names).ok(),
    );
    let mut times = Vec::new();
    for (row, counts) in (0..).zip(rows.iter()) {
        let readings = Vec::from_iter(counts.iter().map(|&count| f32::from(count)));
        let (sample, began) = (
            Sample { row, clock_ms: row * 1600, readings: &readings, maintenance: false },
            Instant::now(),
        );
        detector.observe(sample, &mut Vec::new());
        let micros = began.elapsed().as_secs_f64() * 1e6;
        times.extend((detector.condition() == Condition::Spill).then_some(micros));
    }
    times.sort_by(f64::total_cmp);
    let theirs =
        ask_peer("one_sample", &json!([data("scw"), deviations(500)])).as_f64().unwrap() * 1e6;
    report(
        "mean, during a spill",
        "µs",
        times.iter().sum::<f64>() / times.len() as f64,
        &[("scikit-learn", theirs)],
    );
    report("the 99th percentile", "µs", times[times.len() * 99 / 100], &[]);
}

pub fn neighbours() {
    let (paper, default, queries) = (model("paper"), model("neighbours"), deviations(5000));
    let (Method::Published(paper), Method::Neighbours(default)) =
        (&paper.parts().method, &default.parts().method)
    else {
        panic!()
    };

    let Choice::Neighbours(voters) = &paper.classifier.choice else { panic!() };
    let asked = Vec::from_iter(queries.iter().map(|it| paper.classifier.input.apply(it)));
    let search =
        || Vec::from_iter(asked.iter().map(|it| voters.points.nearest(it, 10)[9].distance));
    compare(
        "the papers' 10 nearest",
        &[rows(&voters.points)],
        &asked,
        10,
        &search(),
        fastest(5, search),
    );

    // The default wants the nearest in each rung of each substance. Of unit vectors, that is the one at the least angle.
    let (width, mut groups) = (default.scales.len(), Vec::new());
    for references in &default.references {
        let blocks =
            Vec::from_iter(references.rungs.iter().zip(references.blocks.chunks(8 * width)));
        for rung in blocks.chunk_by(|a, b| a.0 == b.0) {
            let points = rung.iter().flat_map(|(_, block)| {
                (0..8).map(|lane| Vec::from_iter(block[lane..].iter().step_by(8).copied()))
            });
            groups.push(Points::of(width, points));
        }
    }
    let direction = |deviation: &Vec<f32>| {
        let scaled = Vec::from_iter(
            deviation.iter().zip(&default.scales).map(|(value, scale)| value / scale),
        );
        let whitened = spillwatch_detect::neighbours::whiten(&default.whitening, &scaled);
        let length = whitened.iter().map(|it| it * it).sum::<f32>().sqrt();
        Vec::from_iter(whitened[..width].iter().map(|it| it / length))
    };
    let asked = Vec::from_iter(queries.iter().map(direction));
    let of_query = |query: &Vec<f32>| {
        default.references.iter().flat_map(|it| it.log_distances(query)).fold(f32::MAX, f32::min)
    };
    let search = || Vec::from_iter(asked.iter().map(of_query));
    let chords =
        Vec::from_iter(search().iter().map(|log_sine| 2.0 * (log_sine.exp().asin() / 2.0).sin()));
    compare(
        "the default's nearest of each rung",
        &Vec::from_iter(groups.iter().map(rows)),
        &asked,
        1,
        &chords,
        fastest(5, search),
    );
}

/// The peers get all queries at once, and spillwatch one at a time.
fn compare(
    what: &str,
    groups: &[Vec<&[f32]>],
    asked: &[Vec<f32>],
    count: usize,
    distances: &[f32],
    seconds: f64,
) {
    let answers: [(String, f64, Vec<f32>); 2] =
        from_value(ask_peer("neighbours", &json!([groups, asked, count]))).unwrap();
    for (peer, _, theirs) in &answers {
        let error = distances
            .iter()
            .zip(theirs)
            .map(|(a, b)| (a - b).abs() / b.max(1.0))
            .fold(0.0, f32::max);
        assert!(error < 0.01, "{peer} has other answers, by {error}");
    }
    let (each, points) = (1e6 / asked.len() as f64, groups.concat().len());
    let peers = Vec::from_iter(answers.iter().map(|(peer, seconds, _)| (&**peer, seconds * each)));
    report(&format!("{what}, among {points} points"), "µs", seconds * each, &peers);
}

/// At the paper's size, on six planted lines that overlap.
pub fn evolution() {
    let (mut chance, mut examples) = (StdRng::seed_from_u64(1), Examples::empty(3));
    for label in (0..6).cycle().take(5400) {
        let line = Line { theta: f32::from(label), phi: 0.5 + 0.15 * f32::from(label) };
        let size = chance.random_range(0.5..10.0);
        examples
            .push(&line.direction().map(|it| size * (it + chance.random_range(-0.4..0.4))), label);
    }
    let evolve = || Evolution::default().run(&examples, 6, 1).history[500].best;
    let (seconds, accuracy): (f64, f64) =
        from_value(ask_peer("evolution", &json!([rows(&examples.points), examples.labels])))
            .unwrap();
    report("one evolution", "s", fastest(5, evolve), &[("NumPy", seconds)]);
    println!("  accuracy reached: {:.3}, and {accuracy:.3} by NumPy", evolve());
}
