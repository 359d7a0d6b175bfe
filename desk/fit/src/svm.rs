//! Support vector machines, solved by linfa.

use std::collections::{BTreeMap, BTreeSet};

use linfa::dataset::Pr;
use linfa::traits::Fit;
use linfa::{Dataset, DatasetBase};
use linfa_svm::Svm;
use ndarray::{Array1, Array2};
use rayon::prelude::*;
use spillwatch_classify::{Choice, KernelMachines, Points, WeightedSum};

use crate::{Examples, Unfit};

/// linfa holds the whole kernel, which for so many points takes 72 MB.
pub const MOST_POINTS: usize = 3000;
/// As in LIBSVM.
const TOLERANCE: f64 = 1e-3;

/// Its decision is positive inside the boundary, which leaves out a share `nu` of the points.
pub fn one_class(points: &Points, nu: f32, gamma: f32) -> Result<KernelMachines, Unfit> {
    let dataset = DatasetBase::from(records(points));
    // At 1 no weight is free, and the solver finds no offset.
    let nu = f64::from(nu).min(1.0 - 0.5 / points.len() as f64);
    let parameters = Svm::<f64, Pr>::params()
        .nu_weight(nu)
        .eps(TOLERANCE)
        .gaussian_kernel(1.0 / f64::from(gamma));
    let svm: Svm<f64, bool> = parameters.fit(&dataset).map_err(Unfit::of("the one-class SVM"))?;
    Ok(share_vectors(points, gamma, vec![((0..points.len()).collect(), svm.alpha, svm.rho)]))
}

/// One machine for each pair of classes.
pub fn one_against_one(examples: &Examples, c: f32, gamma: f32) -> Result<Choice, Unfit> {
    let classes = BTreeSet::from_iter(examples.labels.iter().copied());
    let pairs = classes
        .iter()
        .flat_map(|&one| classes.range(one..).skip(1).map(move |&other| [one, other]));
    let pairs = Vec::from_iter(pairs);
    let duel = |pair: &[u8; 2]| {
        let places = Vec::from_iter(
            (0..examples.labels.len()).filter(|&it| pair.contains(&examples.labels[it])),
        );
        let places =
            Vec::from_iter(crate::evenly(places.len(), MOST_POINTS).map(|turn| places[turn]));
        let targets = Array1::from_iter(places.iter().map(|&it| examples.labels[it] == pair[0]));
        let dataset = Dataset::new(records(&examples.points.pick(places.iter().copied())), targets);
        let parameters = Svm::<f64, bool>::params().pos_neg_weights(c.into(), c.into());
        let svm = parameters.eps(TOLERANCE).gaussian_kernel(1.0 / f64::from(gamma)).fit(&dataset);
        svm.map(|svm| (places, svm.alpha, svm.rho)).map_err(Unfit::of("the SVM"))
    };
    let solutions = pairs.par_iter().map(duel).collect::<Result<_, _>>()?;
    Ok(Choice::Duels { machines: share_vectors(&examples.points, gamma, solutions), pairs })
}

fn records(points: &Points) -> Array2<f64> {
    Array2::from_shape_fn((points.len(), points.width()), |(row, at)| points.row(row)[at].into())
}

/// A solution is the places of its points, their weights, and its threshold.
fn share_vectors(
    points: &Points,
    gamma: f32,
    solutions: Vec<(Vec<usize>, Vec<f64>, f64)>,
) -> KernelMachines {
    let (mut vectors, mut kept) = (Points::empty(points.width()), BTreeMap::new());
    let mut sums = Vec::new();
    for (places, weights, threshold) in solutions {
        let mut sum =
            WeightedSum { places: Vec::new(), weights: Vec::new(), offset: -threshold as f32 };
        for (place, weight) in
            places.into_iter().zip(weights).filter(|(_, weight)| weight.abs() > 1e-12)
        {
            sum.weights.push(weight as f32);
            sum.places.push(*kept.entry(place).or_insert_with(|| {
                vectors.push(points.row(place));
                vectors.len() as u32 - 1
            }));
        }
        sums.push(sum);
    }
    KernelMachines { gamma, vectors, sums }
}
