//! One row's way through the network, and its error's way back.

use rand::prelude::*;
use spillwatch_fit::network::softmax;

use super::CLASSES;
use super::layer::{Layer, add_scaled};

const MAPS: usize = 8;
const KERNEL: usize = 3;
const RESIDUAL_UNITS: usize = 2;
const RULES: usize = 16;
pub const FUSED: usize = 32;
/// A rule that fires more weakly than e to minus this does not fire: subnormal numbers are slow.
const FAINTEST: f32 = 30.0;

/// Every feature map at each input's position, with a position of zeros at either end.
type Signal = Vec<[f32; MAPS]>;

/// Where each parameter is. First come each rule's centre and inverse width for each input.
pub struct Plan {
    width: usize,
    entry: Layer<MAPS>,
    units: [[Layer<MAPS>; 2]; RESIDUAL_UNITS],
    fusion: Layer<FUSED>,
    predictor: Layer<CLASSES>,
    pub parameters: usize,
}

impl Plan {
    pub fn new(width: usize) -> Self {
        let end = &mut (2 * RULES * width);
        Self {
            width,
            entry: Layer::after(end, KERNEL),
            units: [(); RESIDUAL_UNITS]
                .map(|()| [(); 2].map(|()| Layer::after(end, KERNEL * MAPS))),
            fusion: Layer::after(end, RULES + width * MAPS),
            predictor: Layer::after(end, FUSED),
            parameters: *end,
        }
    }

    /// Each rule begins centred on a point that `draw` gives.
    pub fn random<'a>(
        &self,
        chance: &mut StdRng,
        draw: impl Fn(&mut StdRng) -> &'a [f32],
    ) -> Vec<f32> {
        let sharpness = (self.width as f32).sqrt().recip();
        let centres = (0..RULES).flat_map(|_| draw(chance));
        let mut parameters = Vec::from_iter(centres.flat_map(|&centre| [centre, sharpness]));
        parameters.resize(self.parameters, 0.0);
        for layer in self.units.as_flattened().iter().chain([&self.entry]) {
            layer.randomise(&mut parameters, chance);
        }
        self.fusion.randomise(&mut parameters, chance);
        self.predictor.randomise(&mut parameters, chance);
        parameters
    }
}

/// What each layer was given in the last forward pass, and room for the backward one.
pub struct Pass {
    pub plan: Plan,
    padded: Vec<f32>,
    /// The sum that the residual units add to.
    trunk: Signal,
    rectified: [[Signal; 2]; RESIDUAL_UNITS],
    /// The rules' strengths, and then the feature maps.
    branches: Vec<f32>,
    fused: [f32; FUSED],
    /// What each fused unit is multiplied by: dropout sets some to zero.
    pub kept: [f32; FUSED],
    branch_errors: Vec<f32>,
    trunk_errors: Signal,
    inner_errors: Signal,
}

impl Pass {
    pub fn new(width: usize) -> Self {
        let signal = || vec![[0.0; MAPS]; width + 2];
        Self {
            plan: Plan::new(width),
            padded: vec![0.0; width + 2],
            trunk: signal(),
            rectified: [(); RESIDUAL_UNITS].map(|()| [signal(), signal()]),
            branches: vec![0.0; RULES + width * MAPS],
            fused: [0.0; FUSED],
            kept: [1.0; FUSED],
            branch_errors: vec![0.0; RULES + width * MAPS],
            trunk_errors: signal(),
            inner_errors: signal(),
        }
    }

    /// Gives each class's probability.
    pub fn forward(&mut self, parameters: &[f32], point: &[f32]) -> [f32; CLASSES] {
        let Plan { width, entry, units, fusion, predictor, .. } = self.plan;
        self.padded[1..=width].copy_from_slice(point);
        let (strengths, maps) = self.branches.split_at_mut(RULES);

        // The product of Gaussian memberships, which is their fuzzy AND.
        for (strength, sets) in
            strengths.iter_mut().zip(parameters.as_chunks().0.chunks_exact(width))
        {
            let square = |(&[centre, sharpness], value): (&[f32; 2], &f32)| {
                ((value - centre) * sharpness).powi(2)
            };
            let distance: f32 = sets.iter().zip(point).map(square).sum();
            *strength = if distance < FAINTEST { (-distance).exp() } else { 0.0 };
        }

        for at in 0..width {
            self.trunk[at + 1] = entry.forward(parameters, &self.padded[at..at + KERNEL]);
        }
        for ([first, second], [outer, inner]) in units.iter().zip(&mut self.rectified) {
            outer.iter_mut().zip(&self.trunk).for_each(|(to, from)| *to = rectify(*from));
            for at in 0..width {
                inner[at + 1] = rectify(first.forward(parameters, window(outer, at)));
            }
            for at in 0..width {
                add_scaled(
                    &mut self.trunk[at + 1],
                    &second.forward(parameters, window(inner, at)),
                    1.0,
                );
            }
        }
        maps.as_chunks_mut()
            .0
            .iter_mut()
            .zip(&self.trunk[1..])
            .for_each(|(to, from)| *to = rectify(*from));

        let fused = rectify(fusion.forward(parameters, &self.branches));
        self.fused = std::array::from_fn(|at| fused[at] * self.kept[at]);
        let mut shares = predictor.forward(parameters, &self.fused);
        softmax(&mut shares);
        shares
    }

    /// Adds the gradients of one row's cross-entropy.
    pub fn learn(&mut self, parameters: &[f32], point: &[f32], label: u8, gradients: &mut [f32]) {
        let Plan { width, entry, units, fusion, predictor, .. } = self.plan;
        let mut errors = self.forward(parameters, point);
        errors[usize::from(label)] -= 1.0;
        let mut fused_errors = [0.0; FUSED];
        predictor.backward(parameters, gradients, &self.fused, errors, &mut fused_errors);
        let fused_errors = std::array::from_fn(|at| fused_errors[at] * self.kept[at]);
        self.branch_errors.fill(0.0);
        fusion.backward(
            parameters,
            gradients,
            &self.branches,
            fused_errors,
            &mut self.branch_errors,
        );
        let (rule_errors, map_errors) = self.branch_errors.split_at(RULES);

        let sets = parameters.as_chunks().0.iter().zip(gradients.as_chunks_mut::<2>().0);
        let pulls =
            rule_errors.iter().zip(&self.branches).map(|(error, strength)| 2.0 * error * strength);
        let terms = pulls.flat_map(|pull| point.iter().map(move |value| (pull, value)));
        for ((pull, value), (&[centre, sharpness], gradient)) in terms.zip(sets) {
            let offset = value - centre;
            add_scaled(gradient, &[sharpness, -offset], pull * offset * sharpness);
        }

        self.trunk_errors[1..=width].as_flattened_mut().copy_from_slice(map_errors);
        for ([first, second], [outer, inner]) in units.iter().zip(&self.rectified).rev() {
            self.inner_errors.fill([0.0; MAPS]);
            let mut back = |layer: &Layer<MAPS>,
                            input: &Signal,
                            errors: &Signal,
                            to: &mut Signal| {
                for at in 0..width {
                    let to = to[at..at + KERNEL].as_flattened_mut();
                    layer.backward(parameters, gradients, window(input, at), errors[at + 1], to);
                }
            };
            back(second, inner, &self.trunk_errors, &mut self.inner_errors);
            back(first, outer, &self.inner_errors, &mut self.trunk_errors);
        }
        for at in 0..width {
            let input = &self.padded[at..at + KERNEL];
            entry.backward(parameters, gradients, input, self.trunk_errors[at + 1], &mut []);
        }
    }
}

fn window(signal: &Signal, at: usize) -> &[f32] {
    signal[at..at + KERNEL].as_flattened()
}

fn rectify<const SIZE: usize>(values: [f32; SIZE]) -> [f32; SIZE] {
    values.map(|value| value.max(0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_gradient_matches_the_change_in_loss_that_a_nudge_makes() {
        const NUDGE: f32 = 1e-3;
        for point in [&[0.7][..], &[0.9, -1.2, 0.4, 1.5]] {
            let (mut pass, mut chance) = (Pass::new(point.len()), StdRng::seed_from_u64(3));
            let centre = vec![0.2; point.len()];
            // Larger weights than it starts with, so that the first layers' gradients stand clear of rounding.
            let mut parameters = pass.plan.random(&mut chance, |_| &centre);
            parameters[2 * RULES * point.len()..].iter_mut().for_each(|it| *it *= 2.0);
            pass.kept = std::array::from_fn(|at| if at % 3 == 0 { 0.0 } else { 1.5 });
            let mut gradients = vec![0.0; parameters.len()];
            // What an earlier row leaves behind must not matter.
            pass.learn(&parameters, &centre, 0, &mut gradients.clone());
            pass.learn(&parameters, point, 1, &mut gradients);

            for (at, gradient) in gradients.iter().enumerate() {
                let [below, here, above] = [-NUDGE, 0.0, NUDGE].map(|nudge| {
                    let mut nudged = parameters.clone();
                    nudged[at] += nudge;
                    -pass.forward(&nudged, point)[1].ln()
                });
                // A rectifier's kink may lie on one side.
                let slopes = [(here - below) / NUDGE, (above - here) / NUDGE];
                let agrees = |slope: &f32| (slope - gradient).abs() < 1e-3 + 0.01 * gradient.abs();
                assert!(slopes.iter().any(agrees), "parameter {at}: {gradient} against {slopes:?}");
            }
            let telling = gradients.iter().filter(|gradient| gradient.abs() > 0.01).count();
            assert!(
                telling > gradients.len() / 10,
                "only {telling} gradients are large enough to check"
            );
        }
    }
}
