//! Finds the dose in a recording, by walking back from its peak until the signal is at rest.

use crate::Series;
use crate::ruler::Ruler;
use crate::series::median;

/// The fewest rows before a dose that give a resting level.
const LEAST_WARM_UP: usize = 3;
/// At rest, no channel moves further than this over a stride, in standard deviations of noise.
const AT_REST: f32 = 4.0;
/// A warm-up may drift, up to this share of the pace of the rise.
const FASTEST_DRIFT: f32 = 0.1;

/// The first row of the dose, or `None` if no steady warm-up comes before it.
pub fn find(readings: &Series, ruler: &Ruler) -> Option<usize> {
    let peak = ruler.peak(readings, readings.row(0));
    let last_below = |share: f32, from: &[f32]| {
        let size = |row: usize| ruler.distance(from, readings.row(row));
        (0..peak).rev().find(|&row| size(row) < share * size(peak))
    };
    // The first row is a poor origin, since a probe takes a while to settle.
    let origin = readings.level(0..last_below(0.5, readings.row(0))? + 1);
    let (low, high) = (last_below(0.2, &origin)?, last_below(0.5, &origin)? + 1);
    // Over a stride that suits its pace, even a slow rise stands out of the noise.
    let stride = ((high - low) / 2).clamp(LEAST_WARM_UP - 1, (low / 4).max(LEAST_WARM_UP - 1));
    let pace = |row: usize| ruler.contrast(readings.row(row - stride), readings.row(row));
    let rise = (stride..=high).map(pace).fold(0.0, f32::max);
    let drift = 2.0 * median((stride..=low).map(pace));
    let at_rest = drift.min(FASTEST_DRIFT * rise).max(AT_REST);
    let last = (stride..=low).rev().find(|&row| pace(row) <= at_rest)?;
    // What little that last stride moved may be the foot of the rise.
    let foot = (stride as f32 * pace(last) / rise) as usize;
    Some(last + 1 - foot.min(stride))
}
