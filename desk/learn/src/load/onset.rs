//! Finds the dose in a recording, by walking back from its peak until the signal is at rest.

use std::iter;

use crate::Series;
use crate::ruler::Ruler;
use crate::series::quantile;

const SHORTEST_STRIDE: usize = 2;
/// At rest, no channel moves further than this over a stride, in standard deviations of noise.
const AT_REST: f32 = 4.0;
/// In rows. A shorter rest may be a pause in the pouring.
const LEAST_REST: usize = 16;
/// A warm-up may drift at this many times the pace of its calmest tenth, and at this share of the
/// pace of the rise. The slow start of a strong acid must not pass for drift.
const DRIFT_OF_CALM: f32 = 2.5;
const DRIFT_OF_RISE: f32 = 0.03;
/// A stride is too short if the rise covers less than this in it, in standard deviations of noise.
const LEAST_RISE: f32 = 3.0 * AT_REST;
/// A label is looked behind for this many rows.
const LATEST_LABEL: usize = 1000;
/// What comes before a label is drift, unless it moves at this share of the pace after it.
const PACE_OF_RISE: f32 = 0.25;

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

    // A slow rise stands out of the noise over a long stride, but a short warm-up needs a short one.
    let longest = ((high - low) / 2).min(low / 4).max(SHORTEST_STRIDE);
    let mut strides = iter::successors(Some(longest), |stride| {
        Some(stride / 2).filter(|&half| half >= SHORTEST_STRIDE)
    });
    strides.find_map(|stride| {
        let pace = |row: usize| ruler.contrast(readings.row(row - stride), readings.row(row));
        let rise = (stride..=high).map(pace).fold(0.0, f32::max);
        if stride < longest && rise < LEAST_RISE {
            return None;
        }
        let calm = quantile((stride..=low).map(pace), 0.1)?;
        let at_rest = (DRIFT_OF_CALM * calm).min(DRIFT_OF_RISE * rise).max(AT_REST);
        let rests = |row: usize| {
            (stride..=row).rev().take(LEAST_REST).step_by(stride).all(|row| pace(row) <= at_rest)
        };
        let last = (stride..=low).rev().find(|&row| rests(row))?;
        // What little that last stride moved may be the foot of the rise.
        let foot = (stride as f32 * pace(last) / rise) as usize;
        Some(last + 1 - foot.min(stride))
    })
}

/// The first row of a dose that was under way at the row where its `label` starts.
pub fn before_label(readings: &Series, label: usize, ruler: &Ruler) -> Option<usize> {
    // The earlier half of those rows may hold the wash-out of another dose.
    let behind = label.min(LATEST_LABEL);
    let search = |from| Some(from + find(&readings.slice(from..readings.len()), ruler)?);
    let onset = [label - behind / 2, label - behind].into_iter().find_map(search)?;
    let late = label.checked_sub(onset)?;

    let rest = readings.row(onset - 1);
    let size = |row: usize| ruler.distance(rest, readings.row(row));
    let (reached, foot) = (size(label - 1), readings.row(label - 1));
    let to_go = (label..readings.len()).map(size).fold(reached, f32::max) - reached;
    let halfway =
        (label..readings.len()).take_while(|&row| size(row) < reached + to_go / 2.0).count() + 1;
    let pace_after = to_go / 2.0 / halfway as f32;
    let keeps_pace = reached > to_go || reached >= PACE_OF_RISE * pace_after * late as f32;
    // An unlabelled disturbance has passed by the time of the label.
    let stays = (onset..label).all(|row| size(row) <= 2.0 * reached);
    (ruler.differ(rest, foot) && keeps_pace && stays).then_some(onset)
}
