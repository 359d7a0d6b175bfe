//! The MAX17040 works out the charge of one cell by itself.

use std::ops::RangeInclusive;

use super::Charge;
use crate::i2c::Chip;

const CELL_VOLTAGE: u8 = 2;
const STATE_OF_CHARGE: u8 = 4;
const VOLTS_A_STEP: f32 = 0.001_25;
const CELL: RangeInclusive<f32> = 2.5..=4.4;

/// A cell above this voltage is about half full, whatever a gauge that has just started says.
const HALF_FULL_VOLTS: f32 = 3.8;
const NEARLY_EMPTY_PERCENT: f32 = 10.0;

pub fn read(chip: &mut impl Chip) -> Result<Charge, String> {
    let volts = f32::from(chip.word(CELL_VOLTAGE)? >> 4) * VOLTS_A_STEP;
    let percent = f32::from(chip.word(STATE_OF_CHARGE)?) / 256.0;
    if !CELL.contains(&volts) {
        return Err(format!(
            "the MAX17040 reads {volts:.2} V, which is not a lithium-ion cell; is the battery in?"
        ));
    }
    if percent < NEARLY_EMPTY_PERCENT && volts > HALF_FULL_VOLTS {
        return Err(format!(
            "the MAX17040 says {percent:.0} % at {volts:.2} V, which cannot be; if that lasts, \
             take the battery out and put it back"
        ));
    }
    Ok(Charge { percent: percent.min(100.0), volts: Some(volts) })
}
