//! Chooses how far from each substance a spill may lie and still be given its name.
//!
//! A limit is the substance's usual distance from its own other runs, plus a margin that all share.
//! The margin lies midway between one that admits nearly all held-out runs and one that turns most
//! runs away when their whole substance is held out.

use super::held_out::Trial;
use crate::series::{mean, quantile};

/// The shares of held-out runs, and of runs of held-out substances, that those two margins admit.
const OWN_ADMITTED: f32 = 0.95;
const STRANGERS_ADMITTED: f32 = 0.15;
/// Known substances that lie far apart say nothing of how near a stranger may come.
const WIDEST_MARGIN: f32 = 0.48;
/// A substance's usual distance leans towards that of all substances as if by this many runs.
const LEAN: f32 = 0.8;
/// In radians: the usual distance if no substance has two runs, and the tightest limit, since runs
/// that are all but identical promise more than any probe keeps.
const USUAL_ANGLE: f32 = 0.1;
const TIGHTEST_ANGLE: f32 = 0.05;

/// `trials` are those of each substance.
pub fn choose(trials: &[Vec<Trial>], whitening: &[f32]) -> Vec<f32> {
    // How much whitening lengthens an error that has no favourite direction.
    let stretch =
        (whitening.iter().map(|w| w * w).sum::<f32>() / whitening.len().isqrt() as f32).sqrt();
    let own: Vec<Vec<f32>> = (trials.iter().enumerate())
        .map(|(own, trials)| {
            trials.iter().map(|trial| trial.distances[own]).filter(|d| d.is_finite()).collect()
        })
        .collect();
    let usual = usual_distances(&own, (USUAL_ANGLE * stretch).ln());
    let margin = margin(trials, &own, &usual);
    usual.iter().map(|usual| (usual + margin).max((TIGHTEST_ANGLE * stretch).ln())).collect()
}

fn usual_distances(own: &[Vec<f32>], otherwise: f32) -> Vec<f32> {
    // The root mean square: runs of one day agree closely, and it is the other days that matter.
    let spread =
        |runs: &Vec<f32>| 0.5 * mean(runs.iter().map(|distance| (2.0 * distance).exp())).ln();
    let measured = || own.iter().filter(|runs| !runs.is_empty());
    let overall = if measured().count() == 0 { otherwise } else { mean(measured().map(spread)) };
    let usual = |runs: &Vec<f32>| match runs.len().checked_sub(1) {
        Some(others) => overall + (spread(runs) - overall) * others as f32 / (others as f32 + LEAN),
        None => overall,
    };
    own.iter().map(usual).collect()
}

fn margin(trials: &[Vec<Trial>], own: &[Vec<f32>], usual: &[f32]) -> f32 {
    let own = own
        .iter()
        .zip(usual)
        .flat_map(|(runs, usual)| runs.iter().map(move |distance| distance - usual));
    let strangers = trials.iter().enumerate().flat_map(|(own, trials)| {
        trials.iter().filter_map(move |Trial { distances, .. }| {
            let others = (0..distances.len()).filter(|&other| other != own);
            let nearest = others.min_by(|&a, &b| distances[a].total_cmp(&distances[b]))?;
            Some(distances[nearest] - usual[nearest])
        })
    });
    match (quantile(own, OWN_ADMITTED), quantile(strangers, STRANGERS_ADMITTED)) {
        (Some(own), Some(strangers)) => own.midpoint(strangers).min(WIDEST_MARGIN),
        _ => WIDEST_MARGIN,
    }
}
