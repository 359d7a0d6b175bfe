//! Chooses the fuzzy network's schedule, within the training rows.

use serde::Serialize;
use spillwatch_fit::metrics::Confusion;

use super::{Lesson, Settings};
use crate::Split;
use crate::fuzzy::{FuzzyNetwork, Schedule};
use crate::search::Search;
use crate::split::Cases;

/// A schedule is judged on at most so many rows.
const JUDGING_ROWS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Tuned {
    #[serde(flatten)]
    pub schedule: Schedule,
    /// The balanced accuracy that it was chosen for. It flatters, being the best of many.
    pub tuning_score: f64,
}

/// The rows that judge are set aside as `split` would, unless it cannot part these rows again.
pub fn tune(cases: &Cases, search: Search, split: Split, settings: &Settings, seed: u64) -> Tuned {
    let (shown, aside) = [split, Split::Random]
        .iter()
        .find_map(|&split| cases.set_aside(split, seed))
        .unwrap_or_else(|| (cases.clone(), cases.clone()));
    let lesson = Lesson::draw(&shown, settings.per_class, seed);
    let judges = aside.examples.thinned(JUDGING_ROWS);
    let points = lesson.scale.apply_to_all(&judges.points);
    let found = search.minimise(Schedule::DIMENSIONS, settings.budget, seed, |place| {
        let answers =
            FuzzyNetwork::fit(&lesson.examples, Schedule::at(place), seed).classes(&points);
        -Confusion::from_iter(judges.labels.iter().copied().zip(answers)).balanced_accuracy()
    });
    Tuned { schedule: Schedule::at(&found.place), tuning_score: -found.cost }
}
