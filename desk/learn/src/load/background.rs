//! Notices plain water among the substances, so that drift is never learned as a spill.

use std::collections::BTreeMap;

use crate::Warning;
use crate::ruler::Ruler;
use crate::series::{mean, median};

/// A label is faint if its runs move less than this share of the usual label's.
const FAINT: f32 = 0.2;
/// Doses of one substance point the same way, to at least this squared cosine. Drift wanders.
const AGREEMENT: f32 = 0.8;

/// One run at its furthest from rest.
pub struct Response<'a> {
    pub label: &'a str,
    /// Whether that is clear of the noise.
    pub moves: bool,
    pub size: f32,
    pub deviation: Vec<f32>,
}

/// The labels whose runs show no dose.
pub fn undosed<'a>(
    responses: impl Iterator<Item = Response<'a>>,
    ruler: &Ruler,
    warnings: &mut Vec<Warning>,
) -> Vec<String> {
    let mut labels = BTreeMap::<&str, Vec<Response>>::new();
    responses.for_each(|run| labels.entry(run.label).or_default().push(run));
    let size = |runs: &Vec<Response>| median(runs.iter().map(|run| run.size));
    let usual = median(labels.values().map(size));
    let mut undosed = Vec::new();
    for (label, runs) in labels {
        let faint = size(&runs) < FAINT * usual;
        let still = 2 * runs.iter().filter(|run| run.moves).count() < runs.len();
        if still || (faint && wanders(&runs, ruler)) {
            undosed.push(label.to_owned());
            warnings.push(Warning::TakenAsBackground(label.to_owned()));
        } else if faint {
            warnings.push(Warning::Faint(label.to_owned()));
        }
    }
    undosed
}

fn wanders(runs: &[Response], ruler: &Ruler) -> bool {
    let usual: Vec<f32> =
        (0..ruler.noise.len()).map(|c| mean(runs.iter().map(|run| run.deviation[c]))).collect();
    mean(runs.iter().map(|run| ruler.agreement(&run.deviation, &usual).powi(2))) < AGREEMENT
}
