//! River classes: the official rule, and Leelavathy, Nirmala and Nageshwaran's backpropagation network.

pub(crate) mod forecast;
pub(crate) mod history;
pub mod rule;

use serde::{Deserialize, Serialize};
use spillwatch_classify::{
    Activation, Affine, Choice, Classifier, Network, Points, first_greatest,
};
use spillwatch_fit::network::{Descent, Targets, Training};

use crate::scale::Scale;
use crate::split::{Cases, Origin};
use crate::table::{Row, Source, Table};
use crate::{Error, Warning, warn_of};
pub use history::Period;

/// The places of coliform and BOD, which range over many powers of ten.
const SKEWED: [usize; 2] = [0, 3];

const HIDDEN_UNITS: usize = 32;
/// Smaller inputs give smoother borders, which hold better at other stations.
const INPUT_DEVIATION: f32 = 0.5;
const DESCENT: Descent = Descent::Momentum { rate: 0.1, momentum: 0.9 };
/// How many rows it is shown in all, so that any table takes about as long.
const PRESENTATIONS: usize = 1_000_000;

/// The rule's readings, and then the temperature if the table has it.
pub fn read(source: &Source) -> Result<Table, Error> {
    Table::read(source, &rule::READINGS, &["temperature"])
}

/// The readings as the networks see them.
pub(crate) fn features(values: &[f32]) -> Vec<f32> {
    let mut features = values.to_vec();
    SKEWED.iter().for_each(|&at| features[at] = features[at].ln_1p());
    features
}

fn readings(mut features: Vec<f32>) -> Vec<f32> {
    SKEWED.iter().for_each(|&at| features[at] = features[at].exp_m1());
    // A forecast may overshoot, and none of the rule's readings is ever negative.
    features[..rule::READINGS.len()].iter_mut().for_each(|value| *value = value.max(0.0));
    features
}

/// Those with all that the rule needs. Taking the others that are surely D would swell that class.
fn complete_rows<'a>(table: &'a Table, warnings: &mut Vec<Warning>) -> Vec<&'a Row> {
    let sound = table.rows.iter().filter(|row| row.is_sound);
    let (complete, partial): (Vec<_>, Vec<_>) =
        sound.partition(|row| rule::is_complete(&row.values));
    let lines = Vec::from_iter(partial.iter().map(|row| row.line));
    warn_of(warnings, &lines, "not used: coliform, pH, oxygen or BOD is missing");
    complete
}

pub(crate) fn cases(table: &Table, warnings: &mut Vec<Warning>) -> Result<Cases, Error> {
    let mut cases = Cases::empty(table.inputs.len(), table.inputs.len());
    for row in complete_rows(table, warnings) {
        let origin = Origin { line: row.line, station: row.station_key(), time: row.time_ms };
        cases.push(&features(&row.values), rule::best_class(&row.values), origin, &row.values);
    }
    cases.at_least_enough("rows")?.of_several_classes(&rule::CLASSES)
}

/// The paper's scheme: one hidden layer of sigmoid units, changed after every row, with momentum.
fn training(descent: Descent, epochs: usize, seed: u64) -> Training {
    Training {
        hidden: vec![HIDDEN_UNITS],
        activation: Activation::Sigmoid,
        descent,
        epochs,
        batch: 1,
        seed,
    }
}

fn network_fits(network: &Network, inputs: usize, outputs: usize) -> bool {
    let (input, choice) = (Affine::scaling(&vec![1.0; inputs]), Choice::Network(network.clone()));
    Classifier { input, novelty: None, choice }.check(inputs, outputs).is_ok()
}

/// Gives a sample its class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Grader {
    pub scale: Scale,
    network: Network,
}

impl Grader {
    /// A constant rate never settles, so it keeps the epoch that gets most training rows right.
    pub fn fit(cases: &Cases, seed: u64) -> Self {
        let (points, labels) = (&cases.examples.points, &cases.examples.labels);
        let scale = Scale::of(points);
        let training = training(DESCENT, (PRESENTATIONS / labels.len()).clamp(1, 1000), seed);
        let targets = Targets::Units { labels, classes: rule::CLASSES.len() };
        let inputs = Points::of(points.width(), points.rows().map(|it| softened(&scale, it)));
        let right = |network: &Network| {
            inputs
                .rows()
                .zip(labels)
                .filter(|(input, label)| answer(network, input) == **label)
                .count() as f64
        };
        Self { network: training.run_and_choose(&inputs, targets, right), scale }
    }

    pub fn class(&self, features: &[f32]) -> u8 {
        answer(&self.network, &softened(&self.scale, features))
    }

    pub fn fits(&self, width: usize) -> bool {
        self.scale.fits(width) && network_fits(&self.network, width, rule::CLASSES.len())
    }
}

fn softened(scale: &Scale, features: &[f32]) -> Vec<f32> {
    scale.apply(features).iter().map(|value| value * INPUT_DEVIATION).collect()
}

fn answer(network: &Network, input: &[f32]) -> u8 {
    first_greatest(network.outputs(input)) as u8
}
