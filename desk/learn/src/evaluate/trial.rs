//! Trains a fold's model, and plays the runs that it has not seen through the detector.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use spillwatch_detect::{Cause, Detector, Finding, Incident, Mark, Namer, Phase, Sample, Settings};

use super::Water;
use super::folds::Fold;
use super::stream::{Setting, Stage, Stream};
use crate::{Error, Run, Runs, train};

/// What the gateway would have said of one dose.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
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

pub(super) fn try_fold(
    fold: &Fold<'_>,
    channels: &[String],
    stage: &Stage,
) -> Result<Vec<Trial>, Error> {
    let namer = namer(&fold.training, channels)?;
    let known: BTreeSet<&str> = fold.training.iter().map(|run| &*run.label).collect();
    let try_dose = |(turn, dose): (usize, &&Arc<Run>)| {
        let (stream, rows, setting) = stage.set(dose, &fold.water, turn);
        let incidents = play(&stream, channels, namer.clone());
        let spill =
            incidents.iter().find(|i| i.cause == Cause::Spill && rows.contains(&i.alarm.row));
        let delay = |mark: Mark| {
            let rows = mark.row - rows.start;
            Delay { rows, seconds: rows as f64 * stream.period_ms as f64 / 1000.0 }
        };
        Trial {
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
        }
    };
    Ok(fold.tested.par_iter().enumerate().map(try_dose).collect())
}

pub(super) fn try_water(waters: &[&Arc<Run>], channels: &[String], stage: &Stage) -> Water {
    let mut total = Water { runs: waters.len(), ..Water::default() };
    for water in waters {
        let stream = stage.as_recorded(water);
        total.seconds += stream.rows.len() as f64 * stream.period_ms as f64 / 1000.0;
        total.false_incidents += play(&stream, channels, None).len();
    }
    total
}

/// `None` if there is nothing to learn, as for a gateway with no model.
fn namer(training: &[&Arc<Run>], channels: &[String]) -> Result<Option<Namer>, Error> {
    let runs = training.iter().map(|&run| run.clone()).collect();
    let model = match train(&Runs { channels: channels.to_vec(), runs, warnings: Vec::new() }) {
        Err(Error::NoSubstance) => return Ok(None),
        trained => trained?.model,
    };
    Ok(Some(Namer::fit(Arc::new(model), channels).expect("a model fits its own channels")))
}

/// Every incident as it stood at its end, oldest first.
fn play(stream: &Stream, channels: &[String], namer: Option<Namer>) -> Vec<Incident> {
    let mut detector = Detector::new(channels, &Settings::default(), namer);
    let mut findings = Vec::new();
    for (row, readings) in (0..).zip(&stream.rows) {
        let sample = Sample { row, clock_ms: row * stream.period_ms, readings, maintenance: false };
        detector.observe(sample, &mut findings);
    }
    detector.close_all(&mut findings);
    let closed = |finding| match finding {
        Finding::Incident(Phase::Closed, incident) => Some(incident),
        _ => None,
    };
    let mut incidents: Vec<Incident> = findings.into_iter().filter_map(closed).collect();
    incidents.sort_by_key(|incident| incident.number);
    incidents
}
