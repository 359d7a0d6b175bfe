//! Makes each substance's references, and tries every run against references that lack it.

use spillwatch_detect::neighbours::{Odds, RUNG, RUNGS, References, Tally, whiten};

use super::tracks::{Substance, Track, thin};
use crate::series::mean;

/// The most references in a model, which bounds its size and the time for one step.
const MOST_POINTS: usize = 4096;
/// The rung of a substance's largest step. Those above it are for larger doses.
const TOP_RUNG: f32 = (RUNGS - 3) as f32;

/// How the model does on the runs of one substance, each left out of the references in turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Learned {
    pub substance: String,
    pub runs: usize,
    /// How many were named right, and how many as something else. The rest were called unknown.
    pub named: usize,
    pub misnamed: usize,
    /// The other substance that is most like it.
    pub nearest: Option<String>,
}

/// One run against the references of all other runs.
pub struct Trial {
    /// To each substance; infinite to its own if it is the only run.
    pub distances: Vec<f32>,
    steps: u32,
}

struct Point {
    run: usize,
    rung: usize,
    direction: Vec<f32>,
}

/// For each substance, its references and a trial of each of its runs.
pub fn try_each_run(
    substances: &[Substance],
    whitening: &[f32],
) -> (Vec<References>, Vec<Vec<Trial>>) {
    let most = MOST_POINTS / substances.len();
    let points: Vec<_> =
        substances.iter().map(|substance| points(&substance.tracks, whitening, most)).collect();
    let references: Vec<_> = points.iter().map(|points| pack(points.iter())).collect();
    let try_run = |own: usize, run: usize, track: &Track| {
        let others = pack(points[own].iter().filter(|point| point.run != run));
        let alone = others.rungs.is_empty();
        let mut tally = Tally::default();
        for step in track {
            let references = (references.iter().enumerate())
                .map(|(place, all)| if place == own && !alone { &others } else { all });
            tally.add(step, whitening, references);
        }
        let mut distances = tally.distances();
        if alone {
            distances[own] = f32::INFINITY;
        }
        Trial { distances, steps: tally.steps() }
    };
    let trials = (substances.iter().enumerate())
        .map(|(own, substance)| {
            substance
                .tracks
                .iter()
                .enumerate()
                .map(|(run, track)| try_run(own, run, track))
                .collect()
        })
        .collect();
    (references, trials)
}

fn points(tracks: &[Track], whitening: &[f32], most: usize) -> Vec<Point> {
    let channels = whitening.len().isqrt();
    let steps = || {
        tracks.iter().enumerate().flat_map(|(run, track)| track.iter().map(move |step| (run, step)))
    };
    let largest = steps().map(|(_, step)| step.size).fold(0.0, f32::max);
    let points = thin(steps().collect(), most).into_iter().map(|(run, step)| {
        let whitened = whiten(whitening, &step.direction[..channels]);
        let length = whitened.iter().map(|value| value * value).sum::<f32>().sqrt();
        let rung = (TOP_RUNG + (step.size / largest).ln() / RUNG).round().max(0.0) as usize;
        Point {
            run,
            rung,
            direction: whitened[..channels].iter().map(|value| value / length).collect(),
        }
    });
    points.collect()
}

fn pack<'a>(points: impl Iterator<Item = &'a Point>) -> References {
    let mut ladder: [Vec<&[f32]>; RUNGS] = Default::default();
    points.for_each(|point| ladder[point.rung].push(&point.direction));
    References::pack(&ladder)
}

pub fn summarise(substances: &[Substance], trials: &[Vec<Trial>], limits: &[f32]) -> Vec<Learned> {
    let learned = |(own, trials): (usize, &Vec<Trial>)| {
        let name = |trial: &Trial| Odds::new(&trial.distances, limits, trial.steps)?.substance();
        let names: Vec<usize> = trials.iter().filter_map(name).collect();
        let named = names.iter().filter(|&&name| name == own).count();
        let distance = |other: usize| mean(trials.iter().map(|trial| trial.distances[other]));
        let nearest = (0..substances.len())
            .filter(|&other| other != own)
            .min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        Learned {
            substance: substances[own].label.to_owned(),
            runs: trials.len(),
            named,
            misnamed: names.len() - named,
            nearest: nearest.map(|other| substances[other].label.to_owned()),
        }
    };
    trials.iter().enumerate().map(learned).collect()
}
