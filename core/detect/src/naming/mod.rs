//! Names a spill by adding up, sample by sample, how far it lies from each known substance.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{Method, Model};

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
    /// The nearest other substance.
    pub runner_up: Option<String>,
}

/// What the samples of one spill have shown so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    model: u32,
    peak: f32,
    count: f32,
    sums: Vec<f32>,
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
        let parts = self.model.parts();
        let Method::Neighbours(arrays) = &parts.method;
        if evidence.model != self.model.checksum() || evidence.sums.len() != parts.substances.len()
        {
            let sums = vec![0.0; parts.substances.len()];
            *evidence = Evidence { model: self.model.checksum(), sums, ..Evidence::default() };
        }
        let scaled = || self.columns.iter().zip(&arrays.scales);
        let mut direction: Vec<f32> =
            scaled().map(|(&c, scale)| (readings[c] - baseline[c]) / scale).collect();
        let size = direction.iter().map(|d| d * d).sum::<f32>().sqrt();
        let blur = scaled().map(|(&c, scale)| (noise[c] / scale).powi(2)).sum::<f32>().sqrt();
        if size.is_finite() && size > 10.0 * blur && size > 1.03 * evidence.peak {
            direction.iter_mut().for_each(|d| *d /= size);
            evidence.peak = size;
            evidence.count += 1.0;
            for (sum, references) in evidence.sums.iter_mut().zip(&arrays.references) {
                *sum += references.log_distance(&direction) - references.limit;
            }
        }
        if evidence.count < 3.0 {
            return None;
        }
        let mut ranking: Vec<_> = evidence.sums.iter().zip(&parts.substances).collect();
        ranking.sort_by(|a, b| a.0.total_cmp(b.0));
        let excess = ranking[0].0 / evidence.count;
        let mut names = ranking.into_iter().map(|(_, name)| name.clone());
        let substance = if excess < 0.0 { names.next() } else { None };
        Some(Verdict {
            substance,
            confidence: 1.0 / (1.0 + (-6.0 * excess.abs()).exp()),
            runner_up: names.next(),
        })
    }
}
