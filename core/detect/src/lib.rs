//! Incidents, naming and the model file.

mod model;
mod naming;

pub use model::{Method, Model, ModelError, ModelParts, Neighbours, Normalisation, References};
pub use naming::{Evidence, Misfit, Namer, Verdict};
