//! Learns which differences of direction matter: those that runs of one substance do not show.
//!
//! Runs differ by probe, day and water in much the same way whatever is dosed, so one metric is
//! learned from all substances together. One for each would rest on a handful of runs.

use nalgebra::{DMatrix, DVector, DVectorView};
use spillwatch_detect::neighbours::Step;

use super::tracks::{Substance, Track};

/// Each run is compared with at most this many others, so that time grows only with their number.
const PARTNERS: usize = 8;
/// The share of the scatter that is taken to be equal in all directions, and how many pairs of runs
/// that belief is worth besides: a few pairs do not show every direction in which runs can differ.
const EVEN_SHARE: f32 = 0.03;
const EVEN_PAIRS: f32 = 3.0;

/// The matrix, row by row, that makes the scatter between runs equal in all directions.
pub fn whitening(substances: &[Substance], channels: usize) -> Vec<f32> {
    let (mut scatter, mut pairs) = (DMatrix::zeros(channels, channels), 0.0);
    for Substance { tracks, .. } in substances {
        for (place, track) in tracks.iter().enumerate() {
            for partner in
                tracks.iter().cycle().skip(place + 1).take(PARTNERS.min(tracks.len() - 1))
            {
                add_misses(&mut scatter, track, partner);
                pairs += 1.0;
            }
        }
    }
    let even = EVEN_SHARE * pairs + EVEN_PAIRS;
    scatter += DMatrix::identity(channels, channels) * (even / channels as f32);
    scatter *= channels as f32 / scatter.trace();
    let whitening = scatter.cholesky().and_then(|factor| factor.l().try_inverse());
    whitening
        .expect("the even share makes the scatter positive definite")
        .transpose()
        .as_slice()
        .to_vec()
}

/// Adds the way from each step to the nearest of the partner's. Only its direction counts, so that
/// one odd run does not outweigh the rest.
fn add_misses(scatter: &mut DMatrix<f32>, track: &Track, partner: &Track) {
    let channels = scatter.nrows();
    let total: f32 = track.iter().map(Step::weight).sum();
    for step in track {
        let along = |other: &Step| {
            step.direction.iter().zip(other.direction).map(|(a, b)| a * b).sum::<f32>()
        };
        let nearest =
            partner.iter().map(|other| (along(other), other)).max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((along, nearest)) = nearest else { return };
        let [own, other] =
            [step, nearest].map(|step| DVectorView::from_slice(&step.direction, channels));
        let miss: DVector<f32> = own - other * along;
        if let Some(miss) = miss.try_normalize(1e-4) {
            scatter.ger(step.weight() / total, &miss, &miss, 1.0);
        }
    }
}
