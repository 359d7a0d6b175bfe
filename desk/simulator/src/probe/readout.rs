//! The Smart Cable Water's ten channels: which current each measures, and at what gain.

use super::electrode::Electrode;
use super::electrode::Metal::{self, Gold, Nickel, Platinum, Silver};
use Part::{InPhase, Quadrature};

enum Part {
    InPhase,
    Quadrature,
}

pub(super) struct Readout {
    pub name: &'static str,
    metal: Metal,
    hertz: f64,
    part: Part,
    /// Counts for each millisiemens: round figures that give counts of a real probe's size.
    gain: f64,
}

pub(super) const READOUTS: [Readout; 10] = [
    Readout::new("OFFCHIP_PLATINUM_78kHz_IN-PHASE", Platinum, 78e3, InPhase, 200.0),
    Readout::new("OFFCHIP_GOLD_78kHz_IN-PHASE", Gold, 78e3, InPhase, 6000.0),
    Readout::new("OFFCHIP_PLATINUM_200Hz_IN-PHASE", Platinum, 200.0, InPhase, 2000.0),
    Readout::new("OFFCHIP_PLATINUM_200Hz_QUADRATURE", Platinum, 200.0, Quadrature, 2000.0),
    Readout::new("OFFCHIP_GOLD_200Hz_IN-PHASE", Gold, 200.0, InPhase, 3000.0),
    Readout::new("OFFCHIP_GOLD_200Hz_QUADRATURE", Gold, 200.0, Quadrature, 3000.0),
    Readout::new("OFFCHIP_SILVER_200Hz_IN-PHASE", Silver, 200.0, InPhase, 4000.0),
    Readout::new("OFFCHIP_SILVER_200Hz_QUADRATURE", Silver, 200.0, Quadrature, 4000.0),
    Readout::new("OFFCHIP_NICKEL_200Hz_IN-PHASE", Nickel, 200.0, InPhase, 3000.0),
    Readout::new("OFFCHIP_NICKEL_200Hz_QUADRATURE", Nickel, 200.0, Quadrature, 3000.0),
];

impl Readout {
    const fn new(name: &'static str, metal: Metal, hertz: f64, part: Part, gain: f64) -> Self {
        Self { name, metal, hertz, part, gain }
    }

    /// Free of noise. The probe reports a leading, capacitive current as negative.
    pub fn level(&self, electrodes: &[Electrode; 4], conductivity: f64) -> f64 {
        let siemens = electrodes[self.metal as usize].admittance(self.hertz, conductivity);
        let part = match self.part {
            InPhase => siemens.re,
            Quadrature => -siemens.im,
        };
        part * 1000.0 * self.gain
    }
}
