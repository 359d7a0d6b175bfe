//! The elliptic envelope: the minimum covariance determinant, by the fast search of Rousseeuw and Van Driessen (1999).

use nalgebra::{DMatrix, DVector};
use rand::prelude::*;
use spillwatch_classify::{Affine, Points};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::projection::{covariance, whitening};
use crate::{Unfit, columns};

const STARTS: usize = 60;
const FINALISTS: usize = 10;
const FIRST_STEPS: usize = 2;
const MOST_STEPS: usize = 60;
const REWEIGHTED: f64 = 0.975;

/// The mean and covariance of some of the points.
#[derive(Clone)]
struct Ellipsoid {
    centre: DVector<f64>,
    /// The inverse of the covariance's Cholesky factor.
    whitening: DMatrix<f64>,
    log_volume: f64,
}

/// The map that makes the ellipsoid of the bulk of the points a unit sphere.
pub fn elliptic_envelope(points: &Points, seed: u64) -> Result<Affine, Unfit> {
    let (width, size) = (points.width(), points.len());
    let unfit = || Unfit::of("the elliptic envelope")("the points are too few, or do not vary");
    let all = columns(points);
    let (half, mut chance) =
        ((size + width + 1).div_ceil(2).min(size), StdRng::seed_from_u64(seed));
    let start = |_| {
        let few = rand::seq::index::sample(&mut chance, size, (width + 1).min(size)).into_vec();
        Ellipsoid::around(&all, &few)?.concentrate(&all, half, FIRST_STEPS + 1)
    };
    let mut tries = Vec::from_iter((0..STARTS).filter_map(start));
    tries.sort_by(|a, b| a.log_volume.total_cmp(&b.log_volume));
    let finalists =
        tries.into_iter().take(FINALISTS).filter_map(|it| it.concentrate(&all, half, MOST_STEPS));
    let best = finalists.min_by(|a, b| a.log_volume.total_cmp(&b.log_volume)).ok_or_else(unfit)?;

    // The middle of a normal cloud has less variance than the whole, by this factor.
    let law = |freedom: usize| ChiSquared::new(freedom as f64).expect("a point has a coordinate");
    let narrowing =
        |share: f64| law(width + 2).cdf(law(width).inverse_cdf(share.min(0.999_999))) / share;
    let limit = law(width).inverse_cdf(REWEIGHTED) / narrowing(half as f64 / size as f64);
    let distances = best.squared_distances(&all);
    let inside = Vec::from_iter((0..size).filter(|&place| distances[place] < limit));
    let Ellipsoid { centre, whitening, .. } = Ellipsoid::around(&all, &inside).ok_or_else(unfit)?;
    let whitening = whitening * narrowing(REWEIGHTED).sqrt();
    let rows = whitening.row_iter().map(|row| Vec::from_iter(row.iter().map(|&it| it as f32)));
    Ok(Affine {
        weights: Points::of(width, rows),
        offsets: (&whitening * centre).iter().map(|&it| -it as f32).collect(),
    })
}

impl Ellipsoid {
    fn around(all: &DMatrix<f64>, places: &[usize]) -> Option<Self> {
        let own = all.select_columns(places);
        let whitening = whitening(covariance(&own))?;
        let log_volume = whitening.diagonal().iter().map(|it| -it.ln()).sum();
        Some(Self { centre: own.column_mean(), whitening, log_volume })
    }

    fn squared_distances(&self, all: &DMatrix<f64>) -> Vec<f64> {
        let centre = &self.whitening * &self.centre;
        (&self.whitening * all)
            .column_iter()
            .map(|point| point.metric_distance(&centre).powi(2))
            .collect()
    }

    /// Each step fits the half that is nearest, which cannot make it larger.
    fn concentrate(mut self, all: &DMatrix<f64>, half: usize, steps: usize) -> Option<Self> {
        for _ in 0..steps {
            let (distances, mut places) =
                (self.squared_distances(all), Vec::from_iter(0..all.ncols()));
            places.select_nth_unstable_by(half - 1, |&a, &b| distances[a].total_cmp(&distances[b]));
            let before = std::mem::replace(&mut self, Self::around(all, &places[..half])?);
            if (before.log_volume - self.log_volume).abs() < 1e-9 {
                break;
            }
        }
        Some(self)
    }
}
