//! What the Smart Cable Water's ten channels read: the firmware's own plan, and a gain for each measurement.

use spillwatch_node::probe::scw::{Measurement, PLAN};

use super::electrode::Electrode;

pub(super) const CHANNELS: usize = 10;

/// Counts for each millisiemens: round figures that give counts of a real probe's size.
const GAINS: [f64; PLAN.len()] = [200.0, 6000.0, 2000.0, 3000.0, 4000.0, 3000.0];

/// Free of noise. The probe reports a leading, capacitive current as negative.
pub(super) fn levels(electrodes: &[Electrode; 4], conductivity: f64) -> impl Iterator<Item = f64> {
    PLAN.iter().zip(GAINS).flat_map(move |(Measurement { electrode, hertz, channels }, gain)| {
        let siemens = electrodes[*electrode as usize].admittance((*hertz).into(), conductivity);
        [siemens.re, -siemens.im].map(|part| part * 1000.0 * gain).into_iter().take(channels.len())
    })
}
