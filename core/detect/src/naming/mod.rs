//! Names a spill. [`Trace`] reduces it to steps, [`Tally`] sets them against each known substance,
//! and [`Odds`] says what that comes to.

mod odds;
mod tally;
mod trace;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use odds::Odds;
pub use tally::Tally;
pub use trace::{Step, Trace};

use crate::model::{Method, Model};
use crate::published::Published;

/// There is no verdict on fewer steps than this.
const LEAST_STEPS: u32 = 3;
/// While a spill is still rising, the first verdict waits for a name that is this sure, or else
/// for this many steps. Early steps are noisy, and would often say "unknown" only to take it back.
const FIRST_CONFIDENCE: f32 = 0.8;
const FIRST_STEPS: u32 = 24;
/// No name is given to a spill if less than this share of its rise was seen on all channels.
const LEAST_SEEN: f32 = 0.5;

/// A model fitted to one node's channels.
#[derive(Clone, Debug)]
pub struct Namer {
    model: Arc<Model>,
    /// For each of the model's channels, its place among the node's.
    columns: Vec<usize>,
}

/// A node lacks channels that the model needs.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("model {model} needs channels that are missing: {}", missing.join(", "))]
pub struct Misfit {
    pub model: String,
    pub missing: Vec<String>,
}

/// What a spill most probably is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// `None` is unknown.
    pub substance: Option<String>,
    /// Roughly the probability that the verdict is right.
    pub confidence: f32,
    /// The nearest known substance that was not named.
    pub runner_up: Option<String>,
}

/// What the samples of one spill have shown so far. It starts again if the model changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence(Option<Gathered>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Gathered {
    /// The model's checksum.
    model: u32,
    trace: Trace,
    tally: Tally,
    verdict: Option<Verdict>,
}

impl Namer {
    /// Matches channels by name, in any case and order. The node may have more than the model.
    pub fn fit(model: Arc<Model>, channels: &[String]) -> Result<Namer, Misfit> {
        let (mut columns, mut missing) = (Vec::new(), Vec::new());
        for wanted in model.channels() {
            match channels.iter().position(|name| name.to_lowercase() == wanted.to_lowercase()) {
                Some(column) => columns.push(column),
                None => missing.push(wanted.clone()),
            }
        }
        if missing.is_empty() {
            Ok(Namer { model, columns })
        } else {
            Err(Misfit { model: model.id(), missing })
        }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub(crate) fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// If the model has one of the papers' methods, which finds spills by itself.
    pub(crate) fn published(&self) -> Option<&Published> {
        if let Method::Published(method) = &self.model.parts().method { Some(method) } else { None }
    }

    /// Adds one sample of an open spill, and gives the verdict once there is enough evidence.
    ///
    /// Slices are in the node's channel order, and NaN is a gap. `baseline` is from before the
    /// onset, and `noise` is each channel's standard deviation in quiet water.
    pub fn weigh(
        &self,
        evidence: &mut Evidence,
        readings: &[f32],
        baseline: &[f32],
        noise: &[f32],
    ) -> Option<Verdict> {
        let model = self.model.checksum();
        evidence.0.take_if(|gathered| gathered.model != model);
        let Gathered { trace, tally, verdict, .. } =
            evidence.0.get_or_insert_with(|| Gathered { model, ..Gathered::default() });
        let Method::Neighbours(arrays) = &self.model.parts().method else { return None };
        let channels =
            self.columns.iter().map(|&column| (readings[column] - baseline[column], noise[column]));
        let step = trace.follow(channels, &arrays.scales);
        if let Some(step) = &step {
            tally.add(step, &arrays.whitening, arrays.references.iter());
        }
        if tally.steps() >= LEAST_STEPS && (step.is_some() || verdict.is_none()) {
            let odds = Odds::new(&tally.distances(), &arrays.limits, tally.steps())?;
            let sure = odds.substance().is_some() && odds.confidence() >= FIRST_CONFIDENCE;
            if verdict.is_some() || sure || trace.has_stopped() || tally.steps() >= FIRST_STEPS {
                *verdict = Some(self.verdict(&odds));
            }
        }
        discount(verdict.clone(), trace.seen())
    }

    fn verdict(&self, odds: &Odds) -> Verdict {
        let name = |place: usize| self.model.parts().substances[place].clone();
        let substance = odds.substance();
        let runner_up = if substance.is_some() { odds.second } else { Some(odds.nearest) };
        Verdict {
            substance: substance.map(name),
            confidence: odds.confidence(),
            runner_up: runner_up.map(name),
        }
    }
}

/// Allows for the part of the rise that a gap or a faulty channel has hidden.
fn discount(verdict: Option<Verdict>, seen: f32) -> Option<Verdict> {
    if seen >= LEAST_SEEN {
        return verdict.map(|verdict| Verdict { confidence: seen * verdict.confidence, ..verdict });
    }
    let runner_up = verdict.and_then(|verdict| verdict.substance.or(verdict.runner_up));
    Some(Verdict { substance: None, confidence: 0.0, runner_up })
}
