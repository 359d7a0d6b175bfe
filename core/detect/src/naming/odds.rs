//! From distances to probabilities.

/// How fast the log odds change with log distance, once the evidence is in: that the spill is a
/// known substance, and that it is one known substance and not another.
const NOVELTY_SLOPE: f32 = 7.0;
const CHOICE_SLOPE: f32 = 12.0;
/// After this many steps, the slopes are at half of that.
const HALF_SURE_STEPS: f32 = 6.0;
/// Some strangers look just like a known substance, and some runs like nothing known.
const SUREST: f32 = 0.98;
/// A name needs this probability against the other known substances. Less is a guess.
const CLEAR_CHOICE: f32 = 0.6;

/// How a spill stands against the known substances, which are given by their place in the model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Odds {
    pub nearest: usize,
    pub second: Option<usize>,
    /// The probability that the spill is a known substance.
    known: f32,
    /// The probability that it is the nearest, if it is known.
    choice: f32,
}

impl Odds {
    /// From each substance's mean log distance over some steps. `None` if there is no substance.
    pub fn new(distances: &[f32], limits: &[f32], steps: u32) -> Option<Odds> {
        let nearest_but = |skip: Option<usize>| {
            let others = (0..distances.len()).filter(|&place| Some(place) != skip);
            others.min_by(|&a, &b| distances[a].total_cmp(&distances[b]))
        };
        let nearest = nearest_but(None)?;
        let sureness = steps as f32 / (steps as f32 + HALF_SURE_STEPS);
        let excess = distances[nearest] - limits.get(nearest)?;
        let rival =
            |distance: &f32| (sureness * CHOICE_SLOPE * (distances[nearest] - distance)).exp();
        Some(Odds {
            nearest,
            second: nearest_but(Some(nearest)),
            known: 1.0 / (1.0 + (sureness * NOVELTY_SLOPE * excess).exp()),
            choice: 1.0 / distances.iter().map(rival).sum::<f32>(),
        })
    }

    /// The substance to name, if any.
    pub fn substance(&self) -> Option<usize> {
        (self.known > 0.5 && self.choice > CLEAR_CHOICE).then_some(self.nearest)
    }

    /// The probability that [`Odds::substance`] is right.
    pub fn confidence(&self) -> f32 {
        let confidence =
            if self.substance().is_some() { self.known * self.choice } else { 1.0 - self.known };
        confidence.min(SUREST)
    }
}
