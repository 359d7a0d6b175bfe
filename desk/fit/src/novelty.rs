//! Fits the five novelty detectors, with the definitions of scikit-learn and, for the distance, of PyOD.

use rayon::prelude::*;
use spillwatch_classify::{Density, Neighbour, Novelty, Points, Searchable, Strangeness};

use crate::envelope::elliptic_envelope;
use crate::forest::isolation_forest;
use crate::metrics::quantile;
use crate::{Unfit, evenly, svm};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detector {
    OneClassSvm { nu: f32, gamma: f32 },
    LocalOutlierFactor { neighbours: usize },
    EllipticEnvelope,
    IsolationForest { trees: usize },
    Distance { neighbours: usize },
}

/// A detector that has yet to be given its limit.
pub struct Fitted {
    pub strangeness: Strangeness,
    /// Of the training points. None is its own neighbour.
    scores: Vec<f32>,
}

impl Detector {
    pub fn fit(self, points: &Points, seed: u64) -> Result<Fitted, Unfit> {
        if points.len() < 2 {
            return Err(Unfit::of("a novelty detector")("there are fewer than two points"));
        }
        let scored =
            |strangeness: Strangeness| Fitted { scores: scores(&strangeness, points), strangeness };
        let others = |count: usize| {
            let (points, count) =
                (Searchable::new(points.clone()), count.clamp(1, points.len() - 1));
            let lists: Vec<_> = (0..points.len())
                .into_par_iter()
                .map(|place| neighbours_of(&points, place, count))
                .collect();
            (points, count, lists)
        };
        Ok(match self {
            Detector::OneClassSvm { nu, gamma } => {
                let machine = svm::one_class(
                    &points.pick(evenly(points.len(), svm::MOST_POINTS)),
                    nu,
                    gamma,
                )?;
                Fitted { strangeness: Strangeness::OneClassSvm(machine), scores: Vec::new() }
            }
            Detector::EllipticEnvelope => {
                scored(Strangeness::EllipticEnvelope(elliptic_envelope(points, seed)?))
            }
            Detector::IsolationForest { trees } => {
                scored(Strangeness::IsolationForest(isolation_forest(points, trees, seed)))
            }
            Detector::Distance { neighbours } => {
                let (points, count, lists) = others(neighbours);
                let scores = lists.iter().map(|list| list[count - 1].distance).collect();
                Fitted { strangeness: Strangeness::Distance { points, count }, scores }
            }
            Detector::LocalOutlierFactor { neighbours } => {
                let (points, count, lists) = others(neighbours);
                let reaches = lists.iter().map(|list| list[count - 1].distance).collect();
                let mut density = Density { points, count, reaches, densities: Vec::new() };
                density.densities = lists.iter().map(|list| density.density(list)).collect();
                let scores = lists.iter().map(|list| density.factor(list)).collect();
                Fitted { strangeness: Strangeness::LocalOutlierFactor(density), scores }
            }
        })
    }
}

impl Fitted {
    /// The limit that turns away this share of the training points. With none, the detector's own: the SVM's boundary,
    /// or a half for the forest.
    pub fn limit(&self, contamination: Option<f64>) -> f32 {
        match (&self.strangeness, contamination) {
            (Strangeness::OneClassSvm(_), _) => 0.0,
            (Strangeness::IsolationForest(_), None) => 0.5,
            (_, share) => quantile(&self.scores, 1.0 - share.unwrap_or(0.0)),
        }
    }

    pub fn with_limit(self, contamination: Option<f64>) -> Novelty {
        Novelty { limit: self.limit(contamination), strangeness: self.strangeness }
    }
}

pub fn scores(strangeness: &Strangeness, points: &Points) -> Vec<f32> {
    points.values().par_chunks(points.width()).map(|point| strangeness.of(point)).collect()
}

fn neighbours_of(points: &Searchable, place: usize, count: usize) -> Vec<Neighbour> {
    let mut nearest = points.nearest(points.row(place), count + 1);
    // Among many equal points it may not be listed itself, and then any of them stands for it.
    nearest.remove(nearest.iter().position(|it| it.place == place).unwrap_or(0));
    nearest
}
