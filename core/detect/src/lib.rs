//! Incidents, naming and the model file.

mod detector;
mod faults;
mod finding;
mod fouling;
mod limits;
mod model;
mod naming;
mod report;
mod settings;
mod spills;
#[cfg(test)]
mod tests;

pub use detector::{Detector, DetectorState};
pub use finding::{Cause, Condition, Finding, Incident, Notice, NoticeKind, Phase};
pub use model::{Method, Model, ModelError, ModelParts, Neighbours, Normalisation, References};
pub use naming::{Evidence, Misfit, Namer, Verdict};
pub use settings::{Limit, Settings};
pub use spillwatch_watch::{Fault, MAX_CHANNELS, Mark, Sample};
