//! How the deviations of single channels add up to one figure.

/// A channel counts only for what it has moved beyond this many spreads.
const ALLOWANCE: f32 = 2.0;
/// The spreads, summed over the channels, that make a strength of 1.
const THRESHOLD: f32 = 20.0;
/// Keeps the figure finite on a channel that had never moved.
const MOST_SPREADS: f32 = 1e6;

/// Strength 1 is the alarm threshold at normal sensitivity.
///
/// A plain sum favours what moves many channels a little, as a chemical does, over what moves
/// one channel a lot, as a bubble on one electrode does.
pub(crate) fn strength(deviations: impl Iterator<Item = f32>) -> f32 {
    deviations.map(share).sum()
}

/// What one channel, so many spreads from its baseline, adds to the strength. A gap adds nothing.
pub(crate) fn share(deviation: f32) -> f32 {
    if deviation > ALLOWANCE { (deviation.min(MOST_SPREADS) - ALLOWANCE) / THRESHOLD } else { 0.0 }
}

/// How far `value` lies outside the range between two ends. An end that is NaN is left out.
pub(crate) fn beyond(value: f32, one_end: f32, other_end: f32) -> f32 {
    (value - one_end.max(other_end)).max(one_end.min(other_end) - value).max(0.0)
}
