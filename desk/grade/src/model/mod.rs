//! A trained grade model.

mod apply;
mod file;

use serde::{Deserialize, Serialize};

use crate::fuzzy::{FuzzyNetwork, Schedule};
use crate::river::forecast::Forecaster;
use crate::river::{Grader, Period, rule};
use crate::scale::Scale;
use crate::search::Search;
use crate::turbidity::tuning::tune;
use crate::turbidity::{Lesson, MAX_INPUTS, Tuned};
use crate::{Split, Study, Subject, Task};
pub use apply::{Detail, Grade, Grades, UNKNOWN, by_rule};
pub use file::ModelError;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    inputs: Vec<String>,
    kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Kind {
    River(Grader),
    Forecast { period: Period, forecaster: Forecaster },
    Turbidity { limits: [f32; 2], scale: Scale, network: FuzzyNetwork },
}

impl Model {
    /// Learns from every case. Only the fuzzy network is tuned, and with no `tuning` it has the paper's settings.
    pub fn train(
        study: &Study,
        tuning: Option<(Search, Split)>,
        seed: u64,
    ) -> (Self, Option<Tuned>) {
        let (cases, mut tuned) = (&study.cases, None);
        let kind = match (study.subject, &study.task) {
            (Subject::Turbidity(limits), Task::Turbidity(settings)) => {
                tuned = tuning.map(|(search, split)| tune(cases, search, split, settings, seed));
                let schedule = tuned.map_or(Schedule::PUBLISHED, |tuned| tuned.schedule);
                let Lesson { scale, examples } = Lesson::draw(cases, settings.per_class, seed);
                Kind::Turbidity {
                    limits,
                    scale,
                    network: FuzzyNetwork::fit(&examples, schedule, seed),
                }
            }
            (Subject::Forecast(period), _) => {
                Kind::Forecast { period, forecaster: Forecaster::fit(cases, seed) }
            }
            _ => Kind::River(Grader::fit(cases, seed)),
        };
        (Self { inputs: study.inputs.clone(), kind }, tuned)
    }

    /// If so, no table can make it index out of range.
    fn fits_together(&self) -> bool {
        let width = self.inputs.len();
        let is_river = self.inputs.iter().take(rule::READINGS.len()).eq(rule::READINGS);
        (1..=MAX_INPUTS).contains(&width)
            && match &self.kind {
                Kind::River(grader) => is_river && grader.fits(width),
                Kind::Forecast { forecaster, .. } => is_river && forecaster.fits(width),
                Kind::Turbidity { scale, network, .. } => scale.fits(width) && network.fits(width),
            }
    }
}
