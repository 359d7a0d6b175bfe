//! Cross-validates a task's methods on an honest split, and on a random one beside it.

mod methods;
mod score;

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use crate::split::Fold;
use crate::{Error, Split, Study, Subject};
pub use methods::Method;
pub use score::{Contest, Measure, Score};

pub struct Evaluation {
    /// What methods are compared by.
    pub measure: Measure,
    /// The split that was asked for, and then the random one.
    pub outcomes: Vec<Outcome>,
}

pub struct Outcome {
    pub split: Split,
    /// The paper's method comes first.
    pub scores: Vec<Score>,
}

/// `progress` is told how many folds are done, and how many there are.
pub fn evaluate(
    study: &Study,
    split: Split,
    folds: usize,
    seed: u64,
    progress: impl Fn(u64, u64) + Sync,
) -> Result<Evaluation, Error> {
    let (cases, mut plan) = (&study.cases, Vec::new());
    for split in [split].into_iter().chain((split != Split::Random).then_some(Split::Random)) {
        plan.extend(
            split.folds(&cases.origins, folds, seed)?.into_iter().map(|fold| (split, fold)),
        );
    }
    let done = AtomicU64::new(0);
    let try_fold = |(at, (split, fold)): (usize, &(Split, Fold))| {
        let (training, held_out) = (cases.pick(&fold.training), cases.pick(&fold.held_out));
        // Each fold has a seed of its own, so that one unlucky start is not repeated in all.
        let seed = seed.wrapping_mul(1000).wrapping_add(at as u64);
        let answers =
            methods::answers(&study.task, &training, &held_out.examples.points, *split, seed)?;
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, plan.len() as u64);
        Ok((*split, held_out, answers))
    };
    let tried = plan.par_iter().enumerate().map(try_fold).collect::<Result<Vec<_>, Error>>()?;
    let outcomes = tried.chunk_by(|one, next| one.0 == next.0).map(|folds| {
        let score = |method: usize| {
            Score::of(&Vec::from_iter(
                folds.iter().map(|(_, cases, answers)| (cases, &answers[method])),
            ))
        };
        Outcome { split: folds[0].0, scores: (0..folds[0].2.len()).map(score).collect() }
    });
    // Turbidity's methods are trained on equal classes, as the paper's were, and so are judged on them.
    let is_balanced = matches!(study.subject, Subject::Turbidity(_));
    let measure = if is_balanced { Measure::BalancedAccuracy } else { Measure::Accuracy };
    Ok(Evaluation { measure, outcomes: outcomes.collect() })
}
