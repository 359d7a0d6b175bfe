//! Incidents, naming and the model file.

mod detector;
mod faults;
mod finding;
mod fouling;
mod limits;
mod model;
mod naming;
pub mod published;
mod report;
mod settings;
mod spills;
#[cfg(test)]
mod tests;

pub use detector::{Detector, DetectorState};
pub use finding::{Cause, Condition, Finding, Incident, Notice, NoticeKind, Phase};
pub use model::{Method, Model, ModelError, ModelParts, Normalisation};
pub use naming::{Evidence, Misfit, Namer, Verdict};
pub use settings::{Limit, Settings};
pub use spillwatch_watch::{Fault, MAX_CHANNELS, Mark, Sample};

/// The parts of the default method that training shares with naming.
pub mod neighbours {
    pub use crate::model::{Neighbours, RUNG, RUNGS, References, whiten};
    pub use crate::naming::{Odds, Step, Tally, Trace};
}
