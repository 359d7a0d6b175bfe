//! A trained model: what it can name, from which channels, and the arrays of its method.

mod file;
mod neighbours;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use spillwatch_watch::MAX_CHANNELS;

use crate::published::Published;
pub use file::ModelError;
pub use neighbours::{Neighbours, RUNG, RUNGS, References, whiten};

/// A model that has passed every check, so nothing that uses it can index out of range.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    parts: ModelParts,
    checksum: u32,
}

/// Everything that a model file holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelParts {
    pub channels: Vec<String>,
    pub substances: Vec<String>,
    pub normalisation: Normalisation,
    /// Whether any training sample was simulated.
    pub simulated: bool,
    pub method: Method,
}

/// How a reading is set against its baseline.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Normalisation {
    /// The reading less the baseline.
    Difference,
    /// The reading over the baseline, less one.
    Ratio,
}

impl Normalisation {
    /// A ratio to nothing says nothing.
    pub fn feature(self, reading: f64, baseline: f64) -> f32 {
        match self {
            Normalisation::Difference => (reading - baseline) as f32,
            Normalisation::Ratio if baseline == 0.0 => 0.0,
            Normalisation::Ratio => (reading / baseline - 1.0) as f32,
        }
    }
}

/// The arrays of one naming method, tagged with its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Neighbours(Neighbours),
    Published(Box<Published>),
}

impl Model {
    /// The most substances that one model can name.
    pub const MAX_SUBSTANCES: usize = 64;

    /// Checks the parts just as it would a file, so every model can be written and read back.
    pub fn new(parts: ModelParts) -> Result<Model, ModelError> {
        Model::from_bytes(&file::encode(&parts))
    }

    /// Eight hexadecimal digits that tell this model from any other.
    pub fn id(&self) -> String {
        format!("{:08x}", self.checksum)
    }

    pub fn channels(&self) -> &[String] {
        &self.parts.channels
    }

    pub fn substances(&self) -> impl Iterator<Item = &str> {
        self.parts.substances.iter().map(String::as_str)
    }

    pub fn simulated(&self) -> bool {
        self.parts.simulated
    }

    pub fn parts(&self) -> &ModelParts {
        &self.parts
    }

    pub(crate) fn checksum(&self) -> u32 {
        self.checksum
    }
}

impl ModelParts {
    fn check(&self) -> Result<(), String> {
        check_names("channel", &self.channels, MAX_CHANNELS)?;
        check_names("substance", &self.substances, Model::MAX_SUBSTANCES)?;
        let (channels, substances) = (self.channels.len(), self.substances.len());
        match &self.method {
            Method::Neighbours(_) if self.normalisation != Normalisation::Difference => {
                Err("its method takes only differences".into())
            }
            Method::Neighbours(arrays) => arrays.check(channels, substances),
            Method::Published(arrays) => arrays.check(channels, substances),
        }
    }
}

fn check_names(kind: &str, names: &[String], most: usize) -> Result<(), String> {
    if !(1..=most).contains(&names.len()) {
        return Err(format!("it has {} {kind}s, and a model has from 1 to {most}", names.len()));
    }
    let mut seen = HashSet::new();
    match names.iter().find(|name| name.is_empty() || !seen.insert(name.to_lowercase())) {
        Some(name) => Err(format!("the {kind} name {name:?} is empty or repeated")),
        None => Ok(()),
    }
}
