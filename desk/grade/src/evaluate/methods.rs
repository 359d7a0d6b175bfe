//! Each task's methods, trained on one fold and tried on what it holds out.

use serde::Serialize;
use spillwatch_classify::{Points, first_greatest};

use crate::fuzzy::{FuzzyNetwork, Schedule};
use crate::river::forecast::{Forecaster, recent_mean, same_as_last};
use crate::river::{Grader, rule};
use crate::search::Search;
use crate::split::Cases;
use crate::turbidity::tuning::tune;
use crate::turbidity::{Lesson, Settings, Tuned, rivals};
use crate::{Error, Split, Task};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Network,
    SameAsLast,
    RecentMean,
    FuzzyAtomSearch,
    FuzzyRandomSearch,
    FuzzyPublished,
    Neighbours,
    NaiveBayes,
    RandomForest,
    CommonestClass,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Method::Network => "backpropagation network",
            Method::SameAsLast => "same as last time",
            Method::RecentMean => "mean of the last three",
            Method::FuzzyAtomSearch => "fuzzy network with atom search",
            Method::FuzzyRandomSearch => "fuzzy network with random search",
            Method::FuzzyPublished => "fuzzy network as published",
            Method::Neighbours => "5 nearest neighbours",
            Method::NaiveBayes => "naive Bayes",
            Method::RandomForest => "random forest",
            Method::CommonestClass => "always the commonest class",
        }
    }
}

/// What one method says of one fold's held-out cases.
pub struct Answers {
    pub method: Method,
    pub classes: Vec<u8>,
    /// Of a forecast.
    pub readings: Vec<Vec<f32>>,
    pub tuned: Option<Tuned>,
}

impl Answers {
    fn of(method: Method, classes: Vec<u8>) -> Self {
        Self { method, classes, readings: Vec::new(), tuned: None }
    }
}

/// The paper's method comes first. Of the held-out cases, they see only the `points`.
pub fn answers(
    task: &Task,
    training: &Cases,
    points: &Points,
    split: Split,
    seed: u64,
) -> Result<Vec<Answers>, Error> {
    let mut answers = match task {
        Task::River => {
            let grader = Grader::fit(training, seed);
            vec![Answers::of(Method::Network, points.rows().map(|it| grader.class(it)).collect())]
        }
        Task::Forecast(_) => forecasts(training, points, seed),
        Task::Turbidity(settings) => turbidities(training, points, split, settings, seed)?,
    };
    let mut counts = [0.0; 256];
    training.examples.labels.iter().for_each(|&label| counts[usize::from(label)] += 1.0);
    answers.push(Answers::of(
        Method::CommonestClass,
        vec![first_greatest(counts) as u8; points.len()],
    ));
    Ok(answers)
}

fn forecasts(training: &Cases, points: &Points, seed: u64) -> Vec<Answers> {
    let forecaster = Forecaster::fit(training, seed);
    let by = |method, next: &dyn Fn(&[f32]) -> Vec<f32>| {
        let readings = Vec::from_iter(points.rows().map(next));
        let classes = readings.iter().map(|values| rule::best_class(values)).collect();
        Answers { readings, ..Answers::of(method, classes) }
    };
    vec![
        by(Method::Network, &|recent| forecaster.next(recent)),
        by(Method::SameAsLast, &same_as_last),
        by(Method::RecentMean, &recent_mean),
    ]
}

fn turbidities(
    training: &Cases,
    points: &Points,
    split: Split,
    settings: &Settings,
    seed: u64,
) -> Result<Vec<Answers>, Error> {
    let Lesson { scale, examples } = &Lesson::draw(training, settings.per_class, seed);
    let points = &scale.apply_to_all(points);
    let fuzzy = |method, search: Option<Search>| {
        let tuned = search.map(|search| tune(training, search, split, settings, seed));
        let schedule = tuned.map_or(Schedule::PUBLISHED, |tuned| tuned.schedule);
        Answers {
            tuned,
            ..Answers::of(method, FuzzyNetwork::fit(examples, schedule, seed).classes(points))
        }
    };
    Ok(vec![
        fuzzy(Method::FuzzyAtomSearch, Some(Search::Atom)),
        fuzzy(Method::FuzzyRandomSearch, Some(Search::Random)),
        fuzzy(Method::FuzzyPublished, None),
        Answers::of(Method::Neighbours, rivals::neighbours(examples, points)),
        Answers::of(Method::NaiveBayes, rivals::naive_bayes(examples, points)?),
        Answers::of(Method::RandomForest, rivals::random_forest(examples, points, seed)?),
    ])
}
