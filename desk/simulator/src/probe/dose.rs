//! A dose over time: it mixes in, reaches the metal more slowly, and washes out.

use std::time::Duration;

use super::Substance;

// Time constants, in seconds.
const MIXING: f64 = 45.0;
const WASH_OUT: f64 = 60.0;
const SURFACE: f64 = 90.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dose {
    pub substance: &'static Substance,
    /// Since the probe's first sample.
    pub at: Duration,
    /// After this it washes out.
    pub lasts: Duration,
    /// 1.0 is a usual dose.
    pub strength: f32,
}

/// How much of a dose is there now, in usual doses.
pub(super) struct Plume {
    pub dose: Dose,
    pub in_water: f64,
    pub on_surface: f64,
}

impl Plume {
    pub fn new(dose: Dose) -> Self {
        Self { dose, in_water: 0.0, on_surface: 0.0 }
    }

    pub fn advance(&mut self, now: Duration, step: Duration) {
        let Some(since) = now.checked_sub(self.dose.at) else { return };
        let approach = |value: &mut f64, target: f64, time_constant: f64| {
            *value = target + (*value - target) * (-step.as_secs_f64() / time_constant).exp();
        };
        if since < self.dose.lasts {
            approach(&mut self.in_water, self.dose.strength.into(), MIXING);
        } else {
            approach(&mut self.in_water, 0.0, WASH_OUT);
        }
        // Langmuir's isotherm, with a quarter of the surface taken at a usual dose.
        approach(&mut self.on_surface, 4.0 * self.in_water / (3.0 + self.in_water), SURFACE);
    }
}
