//! The settings of Gerevini et al. (2022): those that they found best, and the grids that they searched.

use std::fmt;

use rayon::prelude::*;
use spillwatch_classify::{Affine, Choice, Points};
use spillwatch_fit::metrics::{Confusion, Spread};
use spillwatch_fit::novelty::{Detector, scores};
use spillwatch_fit::{Examples, Unfit, evenly};

use super::classifiers::mapped;
use super::{Labelled, MOST_VALUES, gather};
use crate::recipe::Novelty;

pub const PUBLISHED_VOTING: Voting = Voting { neighbours: 10, by_distance: false };
/// So many samples of a split are judged.
const MOST_JUDGED: usize = 2000;
/// The SVM's grid has 168 places, and each takes a whole fit.
const MOST_SVM_POINTS: usize = 800;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting {
    pub detector: Detector,
    pub contamination: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Voting {
    pub neighbours: usize,
    pub by_distance: bool,
}

pub struct Split {
    pub training: Examples,
    /// Of other runs of the same classes.
    pub familiar: Examples,
    pub strange: Points,
    /// Strangers that are mixed into the training of the two detectors that expect some.
    pub pollution: Points,
}

impl Split {
    pub fn new(
        training: &[&Labelled],
        familiar: &[&Labelled],
        strange: &[&Labelled],
        scale: &Affine,
    ) -> Self {
        let width = scale.offsets.len();
        let rows = |runs: &[&Labelled]| runs.iter().map(|run| run.points.len()).sum::<usize>();
        let judged =
            |runs: &[&Labelled]| MOST_JUDGED * rows(runs) / (rows(familiar) + rows(strange)).max(1);
        let take =
            |runs: &[&Labelled], most| mapped(scale, &gather(runs.iter().copied(), width, most));
        Self {
            training: take(training, MOST_VALUES / width),
            familiar: take(familiar, judged(familiar)),
            strange: take(strange, judged(strange)).points,
            pollution: Points::empty(width),
        }
    }

    fn points_for(&self, detector: Detector, is_searching: bool) -> Points {
        let points = &self.training.points;
        match detector {
            Detector::OneClassSvm { .. } if is_searching => {
                points.pick(evenly(points.len(), MOST_SVM_POINTS))
            }
            Detector::EllipticEnvelope | Detector::IsolationForest { .. } => {
                Points::of(points.width(), points.rows().chain(self.pollution.rows()))
            }
            _ => points.clone(),
        }
    }
}

impl Setting {
    /// Their table 4.
    pub fn published(kind: Novelty) -> Self {
        let (detector, contamination) = match kind {
            Novelty::Svm => (Detector::OneClassSvm { nu: 0.01, gamma: 0.45 }, None),
            Novelty::Lof => (Detector::LocalOutlierFactor { neighbours: 400 }, Some(0.01)),
            Novelty::Envelope => (Detector::EllipticEnvelope, Some(0.05)),
            Novelty::Forest => (Detector::IsolationForest { trees: 350 }, Some(0.1)),
            Novelty::Knn => (Detector::Distance { neighbours: 10 }, Some(0.45)),
        };
        Self { detector, contamination }
    }

    pub fn fit(self, points: &Points, seed: u64) -> Result<spillwatch_classify::Novelty, Unfit> {
        Ok(self.detector.fit(points, seed)?.with_limit(self.contamination))
    }
}

impl Voting {
    pub fn fit(self, examples: &Examples) -> Choice {
        examples.voters(self.neighbours, self.by_distance)
    }
}

/// Their table 2: the detectors, and the contaminations to try with each.
fn grid(kind: Novelty, points: &Points) -> (Vec<Detector>, Vec<Option<f64>>) {
    let shares = || [0.01].into_iter().chain((1..=10).map(|step| f64::from(step) / 20.0)).map(Some);
    let counts = [10, 100, 200, 300, 400, 500].into_iter();
    match kind {
        Novelty::Svm => {
            let steps = || {
                [1].into_iter()
                    .chain((5..100).step_by(10))
                    .chain([100])
                    .map(|it: u8| f32::from(it) / 100.0)
            };
            let values = Vec::from_iter(points.values().iter().map(|&it| f64::from(it)));
            // scikit-learn's `auto` and `scale`.
            let auto = 1.0 / points.width() as f32;
            let gammas = [auto, auto / Spread::of(&values).deviation.powi(2).max(1e-12) as f32]
                .into_iter()
                .chain(steps());
            (
                gammas
                    .flat_map(|gamma| steps().map(move |nu| Detector::OneClassSvm { nu, gamma }))
                    .collect(),
                vec![None],
            )
        }
        Novelty::Lof => (
            counts.map(|neighbours| Detector::LocalOutlierFactor { neighbours }).collect(),
            shares().collect(),
        ),
        Novelty::Knn => (
            counts.map(|neighbours| Detector::Distance { neighbours }).collect(),
            shares().collect(),
        ),
        Novelty::Envelope => (vec![Detector::EllipticEnvelope], shares().collect()),
        Novelty::Forest => (
            (1..=10).map(|it| Detector::IsolationForest { trees: 50 * it }).collect(),
            [None].into_iter().chain(shares()).collect(),
        ),
    }
}

/// The setting with the best mean accuracy, and how it did in each split, where 1 is a stranger. Unless it is
/// `searching`, only the published one is tried.
pub fn best_setting(
    kind: Novelty,
    splits: &[Split],
    searching: bool,
    seed: u64,
) -> Result<(Setting, Vec<Confusion>), Unfit> {
    let published = Setting::published(kind);
    let (detectors, contaminations) = match splits.first().filter(|_| searching) {
        Some(first) => grid(kind, &first.training.points),
        None => (vec![published.detector], vec![published.contamination]),
    };
    let try_detector = |&detector: &Detector| {
        let mut tried = Vec::from_iter(
            contaminations
                .iter()
                .map(|&contamination| (Setting { detector, contamination }, Vec::new())),
        );
        for split in splits {
            let fitted = detector.fit(&split.points_for(detector, searching), seed)?;
            let scores = [&split.familiar.points, &split.strange]
                .map(|points| scores(&fitted.strangeness, points));
            for (setting, confusions) in &mut tried {
                let limit = fitted.limit(setting.contamination);
                let answers = [false, true]
                    .into_iter()
                    .zip(&scores)
                    .flat_map(|(truth, all)| all.iter().map(move |it| (truth, *it > limit)));
                confusions.push(answers.collect());
            }
        }
        Ok(tried)
    };
    let tried: Vec<Vec<_>> =
        detectors.par_iter().map(try_detector).collect::<Result<_, Unfit>>()?;
    Ok(best(tried.concat()))
}

/// Their table 3.
pub fn best_voting(splits: &[Split], searching: bool) -> (Voting, Vec<Confusion>) {
    let counts = [10].into_iter().chain((100..=500).step_by(50));
    let grid = counts
        .flat_map(|neighbours| [false, true].map(|by_distance| Voting { neighbours, by_distance }));
    let grid = if searching { grid.collect() } else { vec![PUBLISHED_VOTING] };
    let most = grid.iter().map(|voting| voting.neighbours).max().unwrap_or(1);
    let mut tried = Vec::from_iter(grid.into_iter().map(|voting| (voting, Vec::new())));
    for Split { training, familiar, .. } in splits {
        let points = familiar.points.values().par_chunks(familiar.points.width());
        let Choice::Neighbours(mut voters) = PUBLISHED_VOTING.fit(training) else { continue };
        let nearest: Vec<_> = points.map(|point| voters.points.nearest(point, most)).collect();
        for (voting, confusions) in &mut tried {
            (voters.count, voters.by_distance) = (voting.neighbours, voting.by_distance);
            confusions.push(
                familiar
                    .labels
                    .iter()
                    .zip(&nearest)
                    .map(|(&label, nearest)| (label, voters.vote(nearest)))
                    .collect(),
            );
        }
    }
    best(tried)
}

/// The first of those with the best mean accuracy.
fn best<T>(tried: Vec<(T, Vec<Confusion>)>) -> (T, Vec<Confusion>) {
    let mean = |confusions: &[Confusion]| {
        Spread::of(&Vec::from_iter(confusions.iter().map(Confusion::accuracy))).mean
    };
    let best = tried
        .into_iter()
        .reduce(|best, next| if mean(&next.1) > mean(&best.1) { next } else { best });
    best.expect("no grid is empty")
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.detector {
            Detector::OneClassSvm { nu, gamma } => {
                return write!(f, "{}, nu {nu}, gamma {gamma:.2}", Novelty::Svm);
            }
            Detector::LocalOutlierFactor { neighbours } => {
                write!(f, "{}, {neighbours} neighbours", Novelty::Lof)
            }
            Detector::EllipticEnvelope => write!(f, "{}", Novelty::Envelope),
            Detector::IsolationForest { trees } => write!(f, "{}, {trees} trees", Novelty::Forest),
            Detector::Distance { neighbours } => {
                write!(f, "{}, {neighbours} neighbours", Novelty::Knn)
            }
        }?;
        write!(
            f,
            ", contamination {}",
            self.contamination.map_or("auto".into(), |share| share.to_string())
        )
    }
}

impl fmt::Display for Voting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "KNN, {} neighbours, {}",
            self.neighbours,
            if self.by_distance { "by distance" } else { "uniform" }
        )
    }
}
