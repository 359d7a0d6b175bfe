//! Trains a fold's model, and plays the runs that it has not seen through the detector.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use spillwatch_detect::published::Call;
use spillwatch_detect::{Cause, Detector, Finding, Incident, Mark, Namer, Phase, Settings};

use super::Water;
use super::folds::Fold;
use super::stream::{Setting, Stage, Stream};
use crate::{Error, Recipe, Run, Runs, train_by};

/// What the gateway would have said of one dose.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    pub fold: usize,
    pub path: PathBuf,
    pub substance: String,
    /// Whether the model was trained on other runs of the substance.
    pub known: bool,
    pub setting: Setting,
    pub answer: Answer,
    pub alarm: Option<Delay>,
    /// Where the final verdict was first reported.
    pub named: Option<Delay>,
    /// Every other incident in the stream, of any kind.
    pub false_incidents: usize,
    /// The incident ended by itself.
    pub closed: bool,
    /// Of each row of the water before the dose, and of the dose.
    pub calls: Vec<Call>,
    pub dosed_from: usize,
    /// The model's substances, which the calls count in.
    pub names: Vec<String>,
}

/// The final verdict.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    Named(String),
    Unknown,
    /// No alarm was raised during the dose.
    Missed,
}

/// Since the first row of the dose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Delay {
    pub rows: u64,
    pub seconds: f64,
}

impl Trial {
    pub fn name(&self) -> Option<&str> {
        match &self.answer {
            Answer::Named(name) => Some(name),
            Answer::Unknown | Answer::Missed => None,
        }
    }

    pub fn is_named_right(&self) -> bool {
        self.name() == Some(&self.substance)
    }
}

/// What all folds have in common.
pub(super) struct Bench<'a> {
    pub channels: &'a [String],
    pub stage: &'a Stage,
    pub recipe: Recipe,
}

impl Bench<'_> {
    /// `None` if there is nothing to learn, as for a gateway with no model.
    pub fn namer(&self, fold: &Fold<'_>) -> Result<Option<Namer>, Error> {
        let runs = fold.training.iter().map(|&run| run.clone()).collect();
        let runs = Runs { channels: self.channels.to_vec(), runs, warnings: Vec::new() };
        let model = match train_by(&runs, &self.recipe) {
            Err(Error::NoSubstance) => return Ok(None),
            trained => trained?.model,
        };
        Ok(Some(Namer::fit(Arc::new(model), self.channels).expect("a model fits its own channels")))
    }

    pub fn try_fold(&self, number: usize, fold: &Fold<'_>, namer: Option<&Namer>) -> Vec<Trial> {
        let known: BTreeSet<&str> = fold.training.iter().map(|run| &*run.label).collect();
        let try_dose = |(turn, dose): (usize, &&Arc<Run>)| {
            let (stream, rows, setting) = self.stage.set(dose, &fold.water, turn);
            let (incidents, mut calls) = play(&stream, self.channels, namer);
            calls.truncate(rows.end as usize);
            let spill =
                incidents.iter().find(|i| i.cause == Cause::Spill && rows.contains(&i.alarm.row));
            let delay = |mark: Mark| {
                let rows = mark.row - rows.start;
                Delay { rows, seconds: rows as f64 * stream.period_ms as f64 / 1000.0 }
            };
            Trial {
                fold: number,
                path: dose.path.clone(),
                substance: dose.label.clone(),
                known: known.contains(&*dose.label),
                setting,
                answer: spill.map_or(Answer::Missed, |spill| {
                    spill.substance().map_or(Answer::Unknown, |name| Answer::Named(name.into()))
                }),
                alarm: spill.map(|spill| delay(spill.alarm)),
                named: spill.and_then(|spill| spill.named).map(delay),
                false_incidents: incidents.len() - usize::from(spill.is_some()),
                closed: spill
                    .and_then(|it| it.end)
                    .is_some_and(|end| end.row + 1 < stream.rows.len() as u64),
                calls,
                dosed_from: rows.start as usize,
                names: namer
                    .iter()
                    .flat_map(|it| it.model().substances())
                    .map(String::from)
                    .collect(),
            }
        };
        fold.tested.par_iter().enumerate().map(try_dose).collect()
    }

    /// Each comes with a model that was not trained on it.
    pub fn try_water<'a>(
        &self,
        waters: impl Iterator<Item = (&'a Run, Option<&'a Namer>)>,
    ) -> Water {
        let mut total = Water::default();
        for (water, namer) in waters {
            let stream = self.stage.as_recorded(water);
            total.runs += 1;
            total.seconds += stream.rows.len() as f64 * stream.period_ms as f64 / 1000.0;
            total.false_incidents += play(&stream, self.channels, namer).0.len();
        }
        total
    }
}

/// Every incident as it stood at its end, oldest first, and what was said of each sample.
fn play(stream: &Stream, channels: &[String], namer: Option<&Namer>) -> (Vec<Incident>, Vec<Call>) {
    let mut detector = Detector::new(channels, &Settings::default(), namer.cloned());
    let (mut findings, mut calls) = (Vec::new(), Vec::new());
    for sample in stream.samples() {
        detector.observe(sample, &mut findings);
        calls.push(detector.call());
    }
    detector.close_all(&mut findings);
    let closed = |finding| match finding {
        Finding::Incident(Phase::Closed, incident) => Some(incident),
        _ => None,
    };
    let mut incidents: Vec<Incident> = findings.into_iter().filter_map(closed).collect();
    incidents.sort_by_key(|incident| incident.number);
    (incidents, calls)
}
