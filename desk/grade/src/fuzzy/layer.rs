//! A dense layer, whose parameters are a stretch of the network's one array.
//!
//! A convolution is the same layer on each window of a signal in turn.

use std::ops::Range;

use rand::prelude::*;

/// Its parameters are its offsets, and then one row of weights for each input.
#[derive(Clone, Copy)]
pub struct Layer<const OUTPUTS: usize> {
    start: usize,
    inputs: usize,
}

impl<const OUTPUTS: usize> Layer<OUTPUTS> {
    /// Takes its place at `end`, and moves that on.
    pub fn after(end: &mut usize, inputs: usize) -> Self {
        let layer = Self { start: *end, inputs };
        *end = layer.span().end;
        layer
    }

    fn span(self) -> Range<usize> {
        self.start..self.start + (self.inputs + 1) * OUTPUTS
    }

    pub fn randomise(self, parameters: &mut [f32], chance: &mut StdRng) {
        let bound = (self.inputs as f32).sqrt().recip();
        parameters[self.span()].fill_with(|| chance.random_range(-bound..bound));
    }

    #[inline]
    pub fn forward(self, parameters: &[f32], input: &[f32]) -> [f32; OUTPUTS] {
        let (rows, _) = parameters[self.span()].as_chunks::<OUTPUTS>();
        let mut output = rows[0];
        for (row, value) in rows[1..].iter().zip(input) {
            add_scaled(&mut output, row, *value);
        }
        output
    }

    /// Adds to `gradients`, and to the `input_errors` of the inputs that are above zero: every
    /// layer but the first follows a rectifier, and this is its slope.
    #[inline]
    pub fn backward(
        self,
        parameters: &[f32],
        gradients: &mut [f32],
        input: &[f32],
        errors: [f32; OUTPUTS],
        input_errors: &mut [f32],
    ) {
        let (gradients, _) = gradients[self.span()].as_chunks_mut::<OUTPUTS>();
        add_scaled(&mut gradients[0], &errors, 1.0);
        for (row, value) in gradients[1..].iter_mut().zip(input) {
            add_scaled(row, &errors, *value);
        }
        let (rows, _) = parameters[self.span()].as_chunks::<OUTPUTS>();
        for ((row, value), error) in rows[1..].iter().zip(input).zip(input_errors) {
            let sum: f32 = row.iter().zip(&errors).map(|(weight, error)| weight * error).sum();
            *error += f32::from(*value > 0.0) * sum;
        }
    }
}

#[inline]
pub fn add_scaled<const SIZE: usize>(sum: &mut [f32; SIZE], values: &[f32; SIZE], factor: f32) {
    *sum = std::array::from_fn(|at| sum[at] + factor * values[at]);
}
