//! The INA219 measures only the pack's voltage, so the charge comes from a curve.

use std::ops::RangeInclusive;

use super::Charge;
use crate::i2c::Chip;

const CONFIGURATION: u8 = 0;
const BUS_VOLTAGE: u8 = 2;
/// As after a reset. In any other mode, the voltage is an old one.
const MEASURES_BUS_CONTINUOUSLY: u16 = 0b110;
const VOLTS_A_STEP: f32 = 0.004;

/// With more cells, too much of a pack's range is shared with a pack of one cell fewer.
const CELLS: RangeInclusive<u8> = 1..=4;
const LOWEST_CELL: f32 = 2.8;
/// On the charger, and with the meter's error.
const HIGHEST_CELL: f32 = 4.28;
/// A lithium-ion cell at rest, at 0 %, 10 % and so on. The figures are Meshtastic's `OCV_ARRAY`.
const CURVE: [f32; 11] = [3.10, 3.30, 3.42, 3.53, 3.63, 3.72, 3.80, 3.89, 3.99, 4.05, 4.19];

pub fn read(chip: &mut impl Chip, cells: u8) -> Result<Charge, String> {
    if !CELLS.contains(&cells) {
        return Err(format!("an INA219 can gauge 1 to 4 cells in series, not {cells}"));
    }
    if chip.word(CONFIGURATION)? & MEASURES_BUS_CONTINUOUSLY != MEASURES_BUS_CONTINUOUSLY {
        return Err("the INA219 is not measuring; does another program set it up?".into());
    }
    // The three low bits are flags.
    let volts = f32::from(chip.word(BUS_VOLTAGE)? >> 3) * VOLTS_A_STEP;

    let count = f32::from(cells);
    // A full pack of one cell fewer must not pass for an empty one.
    let lowest = (count * LOWEST_CELL).max((count - 1.0) * HIGHEST_CELL);
    let highest = count * HIGHEST_CELL;
    if !(lowest..=highest).contains(&volts) {
        return Err(format!(
            "the INA219 reads {volts:.2} V, but a {cells}-cell lithium-ion pack gives {lowest:.1} to \
             {highest:.1} V; check `cells`, and that it is wired to the cells and not to a regulator"
        ));
    }
    Ok(Charge { percent: percent(volts / count), volts: Some(volts) })
}

fn percent(cell: f32) -> f32 {
    let share_of_step = |step: &[f32]| ((cell - step[0]) / (step[1] - step[0])).clamp(0.0, 1.0);
    10.0 * CURVE.windows(2).map(share_of_step).sum::<f32>()
}
