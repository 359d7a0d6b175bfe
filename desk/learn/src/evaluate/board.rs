//! The figures by which methods are compared, fold by fold.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use spillwatch_detect::published::Call;
use spillwatch_detect::{Detector, Model, Namer, Settings};
use spillwatch_fit::metrics::Confusion;

use super::stream::Stream;
use super::{Answer, Evaluation, Trial};

/// One value for each fold. It is NaN where a fold has nothing to measure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    /// Of the dosed samples of known substances, the share that is called by its name.
    pub by_sample: Vec<f64>,
    pub by_incident: Vec<f64>,
    pub misnamed: Vec<f64>,
    /// Of those samples and of the water before them, with water as a class.
    pub f1: Vec<f64>,
    pub mcc: Vec<f64>,
    /// Of the water before the doses, the share that is called water.
    pub water: Vec<f64>,
    /// Of the incidents that were found, the share that ended when the dose washed out.
    pub closed: Vec<f64>,
    pub found: Vec<f64>,
    /// These two have one value for each group of substances that was left out.
    pub rejected_by_sample: Vec<f64>,
    pub rejected_by_incident: Vec<f64>,
    /// In all folds, and in the background runs.
    pub false_alarms: usize,
}

impl Standing {
    pub fn of(evaluation: &Evaluation) -> Self {
        let mut standing =
            Self { false_alarms: evaluation.water.false_incidents, ..Self::default() };
        let names = Vec::from_iter(BTreeSet::from_iter(
            evaluation.held_out.iter().map(|trial| &*trial.substance),
        ));
        let (water, unknown) = (names.len(), names.len() + 1);
        let class = |name: &str| names.binary_search(&name).unwrap_or(unknown);
        for fold in evaluation.held_out.chunk_by(|a, b| a.fold == b.fold) {
            let known = Vec::from_iter(fold.iter().filter(|trial| trial.known));
            let (mut all, mut dosed) = (Confusion::default(), Confusion::default());
            for trial in &known {
                let classes = Vec::from_iter(trial.names.iter().map(|name| class(name)));
                let own = class(&trial.substance);
                for (row, call) in trial.calls.iter().enumerate() {
                    let answer = match call {
                        Call::Background => water,
                        Call::Unknown => unknown,
                        Call::Substance(place) => classes[usize::from(*place)],
                    };
                    all.add(if row < trial.dosed_from { water } else { own }, answer);
                    if row >= trial.dosed_from {
                        dosed.add(own, answer);
                    }
                }
            }
            let found = || fold.iter().filter(|trial| trial.answer != Answer::Missed);
            standing.by_sample.push(dosed.accuracy());
            standing.by_incident.push(share(known.iter().map(|trial| trial.is_named_right())));
            standing.misnamed.push(share(
                known.iter().map(|trial| trial.name().is_some() && !trial.is_named_right()),
            ));
            standing.f1.push(all.macro_f1());
            standing.mcc.push(all.mcc());
            standing.water.push(all.recall(water));
            standing.found.push(found().count() as f64 / fold.len() as f64);
            standing.closed.push(share(found().map(|trial| trial.closed)));
            standing.false_alarms += fold.iter().map(|trial| trial.false_incidents).sum::<usize>();
        }
        for group in evaluation.unseen.chunk_by(|a, b| a.fold == b.fold) {
            let calls = group.iter().flat_map(|trial: &Trial| &trial.calls[trial.dosed_from..]);
            standing.rejected_by_sample.push(share(calls.map(|call| *call == Call::Unknown)));
            standing
                .rejected_by_incident
                .push(share(group.iter().map(|trial| trial.answer == Answer::Unknown)));
        }
        standing
    }
}

pub(crate) fn share(hits: impl Iterator<Item = bool>) -> f64 {
    hits.map(|hit| (true, hit)).collect::<Confusion>().accuracy()
}

/// Through the whole detector while a spill is open, on one thread. It is the least of three means.
pub(super) fn time_for_a_sample(model: &Model, streams: &[Stream]) -> Option<Duration> {
    let namer = Namer::fit(Arc::new(model.clone()), model.channels()).ok();
    let mean = |_| {
        let (mut total, mut count) = (Duration::ZERO, 0);
        for stream in streams {
            let mut detector = Detector::new(model.channels(), &Settings::default(), namer.clone());
            for sample in stream.samples() {
                let began = Instant::now();
                detector.observe(sample, &mut Vec::new());
                if detector.call() != Call::Background {
                    (total, count) = (total + began.elapsed(), count + 1);
                }
            }
        }
        total.checked_div(count)
    };
    (0..3).filter_map(mean).min()
}
