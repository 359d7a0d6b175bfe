//! Trains a multilayer perceptron by backpropagation.

use rand::prelude::*;
use spillwatch_classify::{Activation, Affine, Network, Points};

pub struct Training {
    /// The units of each hidden layer.
    pub hidden: Vec<usize>,
    pub activation: Activation,
    pub descent: Descent,
    pub epochs: usize,
    pub batch: usize,
    pub seed: u64,
}

#[derive(Clone, Copy)]
pub enum Descent {
    Adam { rate: f32 },
    Momentum { rate: f32, momentum: f32 },
}

#[derive(Clone, Copy)]
pub enum Targets<'a> {
    /// By the cross-entropy of the outputs' softmax.
    Classes { labels: &'a [u8], classes: usize },
    /// By the squared error of one sigmoid unit for each class: the classic delta rule.
    Units { labels: &'a [u8], classes: usize },
    /// By the squared error.
    Values(&'a Points),
}

/// Moves one array of parameters down its gradients.
pub struct Optimiser {
    descent: Descent,
    /// The running means of each gradient and of its square.
    moments: Vec<[f32; 2]>,
    steps: i32,
}

impl Optimiser {
    pub fn new(descent: Descent, parameters: usize) -> Self {
        Self { descent, moments: vec![[0.0; 2]; parameters], steps: 0 }
    }

    /// `gradients` are summed over `batch` examples, and are left at zero.
    pub fn step(&mut self, parameters: &mut [f32], gradients: &mut [f32], batch: usize) {
        const DECAYS: [f32; 2] = [0.9, 0.999];
        self.steps = self.steps.saturating_add(1);
        let unbiasing = match self.descent {
            Descent::Adam { .. } => {
                (1.0 - DECAYS[1].powi(self.steps)).sqrt() / (1.0 - DECAYS[0].powi(self.steps))
            }
            Descent::Momentum { .. } => 1.0,
        };
        for ((parameter, gradient), [mean, square]) in
            parameters.iter_mut().zip(gradients).zip(&mut self.moments)
        {
            // A dead unit's moments would otherwise decay into subnormal numbers, which are slow.
            let gradient = std::mem::take(gradient) / batch as f32 + 1e-15;
            *parameter -= match self.descent {
                Descent::Adam { rate } => {
                    *mean += (1.0 - DECAYS[0]) * (gradient - *mean);
                    *square += (1.0 - DECAYS[1]) * (gradient * gradient - *square);
                    rate * unbiasing * *mean / (square.sqrt() + 1e-8)
                }
                Descent::Momentum { rate, momentum } => {
                    *mean = momentum * *mean + gradient;
                    rate * *mean
                }
            };
        }
    }
}

pub fn softmax(values: &mut [f32]) {
    let greatest = values.iter().copied().fold(f32::MIN, f32::max);
    values.iter_mut().for_each(|value| *value = (*value - greatest).max(-40.0).exp());
    let total: f32 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= total);
}

impl Training {
    pub fn run(&self, inputs: &Points, targets: Targets) -> Network {
        self.run_and_choose(inputs, targets, |_| 0.0)
    }

    /// Gives the network of the last epoch that `score` likes best.
    pub fn run_and_choose(
        &self,
        inputs: &Points,
        targets: Targets,
        score: impl Fn(&Network) -> f64,
    ) -> Network {
        let mut chance = StdRng::seed_from_u64(self.seed);
        let outputs = match targets {
            Targets::Classes { classes, .. } | Targets::Units { classes, .. } => classes,
            Targets::Values(values) => values.width(),
        };
        let widths = [&[inputs.width()], &self.hidden[..], &[outputs]].concat();
        let layers = widths.windows(2).map(|pair| random_layer(pair[0], pair[1], &mut chance));
        let mut network = Network { layers: layers.collect(), activation: self.activation };
        let mut gradients = network.layers.clone();
        gradients.iter_mut().flat_map(arrays).for_each(|array| array.fill(0.0));
        let optimisers = gradients
            .iter_mut()
            .flat_map(arrays)
            .map(|array| Optimiser::new(self.descent, array.len()));
        let mut optimisers = Vec::from_iter(optimisers);

        let (mut order, mut best) =
            (Vec::from_iter(0..inputs.len()), (f64::NEG_INFINITY, network.clone()));
        for _ in 0..self.epochs {
            order.shuffle(&mut chance);
            for batch in order.chunks(self.batch) {
                batch.iter().for_each(|&place| {
                    add_gradients(&network, inputs, targets, place, &mut gradients)
                });
                let pairs = network
                    .layers
                    .iter_mut()
                    .flat_map(arrays)
                    .zip(gradients.iter_mut().flat_map(arrays));
                for (optimiser, (parameters, gradients)) in optimisers.iter_mut().zip(pairs) {
                    optimiser.step(parameters, gradients, batch.len());
                }
            }
            let score = score(&network);
            if score >= best.0 {
                best = (score, network.clone());
            }
        }
        best.1
    }
}

fn arrays(layer: &mut Affine) -> [&mut [f32]; 2] {
    [layer.weights.values_mut(), &mut layer.offsets]
}

/// As Glorot and Bengio (2010) draw it.
fn random_layer(inputs: usize, outputs: usize, chance: &mut StdRng) -> Affine {
    let bound = (6.0 / (inputs + outputs) as f32).sqrt();
    let mut row = |width| Vec::from_iter((0..width).map(|_| chance.random_range(-bound..bound)));
    Affine { offsets: row(outputs), weights: Points::of(inputs, (0..outputs).map(|_| row(inputs))) }
}

/// Of the loss of one example.
pub(crate) fn add_gradients(
    network: &Network,
    inputs: &Points,
    targets: Targets,
    place: usize,
    gradients: &mut [Affine],
) {
    let mut signals = network.signals(inputs.row(place));
    let mut errors = signals.pop().unwrap_or_default();
    match targets {
        Targets::Classes { labels, .. } => {
            softmax(&mut errors);
            errors[usize::from(labels[place])] -= 1.0;
        }
        Targets::Units { labels, .. } => {
            for (class, error) in errors.iter_mut().enumerate() {
                let output = Activation::Sigmoid.of(*error);
                let target = f32::from(class == usize::from(labels[place]));
                *error = (output - target) * output * (1.0 - output);
            }
        }
        Targets::Values(values) => {
            errors.iter_mut().zip(values.row(place)).for_each(|(error, value)| *error -= value)
        }
    }
    for (layer, gradient) in network.layers.iter().zip(gradients).rev() {
        let input = signals.last().map_or(inputs.row(place), Vec::as_slice);
        let rows = gradient.weights.values_mut().chunks_exact_mut(input.len());
        for ((row, offset), error) in rows.zip(&mut gradient.offsets).zip(&errors) {
            row.iter_mut().zip(input).for_each(|(weight, value)| *weight += error * value);
            *offset += error;
        }
        let Some(mut signal) = signals.pop() else { return };
        for (unit, value) in signal.iter_mut().enumerate() {
            let slope = match network.activation {
                Activation::Relu => f32::from(*value > 0.0),
                Activation::Sigmoid => *value * (1.0 - *value),
            };
            *value = slope
                * layer
                    .weights
                    .rows()
                    .zip(&errors)
                    .map(|(row, error)| row[unit] * error)
                    .sum::<f32>();
        }
        errors = signal;
    }
}
