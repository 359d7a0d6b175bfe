//! A multilayer perceptron.

use serde::{Deserialize, Serialize};

use crate::{Affine, Flaw};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Network {
    pub layers: Vec<Affine>,
    /// Between the layers. The last has none.
    pub activation: Activation,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    Relu,
    Sigmoid,
}

impl Activation {
    pub fn of(self, value: f32) -> f32 {
        match self {
            Activation::Relu => value.max(0.0),
            Activation::Sigmoid => 1.0 / (1.0 + (-value).exp()),
        }
    }
}

impl Network {
    pub fn outputs(&self, point: &[f32]) -> Vec<f32> {
        self.signals(point).pop().unwrap_or_default()
    }

    /// What each layer passes on.
    pub fn signals(&self, point: &[f32]) -> Vec<Vec<f32>> {
        let mut signals = Vec::<Vec<f32>>::with_capacity(self.layers.len());
        for layer in &self.layers {
            let mut signal = layer.apply(signals.last().map_or(point, Vec::as_slice));
            if signals.len() + 1 < self.layers.len() {
                signal.iter_mut().for_each(|value| *value = self.activation.of(*value));
            }
            signals.push(signal);
        }
        signals
    }

    /// Gives the number of its outputs.
    pub(crate) fn check(&self, width: usize) -> Result<usize, Flaw> {
        self.layers.iter().try_fold(width, |width, layer| layer.check(width))
    }
}
