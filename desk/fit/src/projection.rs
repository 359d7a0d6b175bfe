//! Maps that come before a classifier: scaling, and the principal or the most discriminating directions.

use std::collections::BTreeSet;

use nalgebra::{DMatrix, DVector};
use smartcore::decomposition::pca::{PCA, PCAParameters};
use smartcore::linalg::basic::arrays::Array;
use spillwatch_classify::{Affine, Points};

use crate::{Examples, Unfit, columns, matrix};

pub fn means(points: &Points) -> Vec<f32> {
    let mean =
        |at: usize| points.rows().map(|row| f64::from(row[at])).sum::<f64>() / points.len() as f64;
    (0..points.width()).map(|at| mean(at) as f32).collect()
}

/// Gives each coordinate that varies a standard deviation of one, and keeps the origin.
pub fn unit_scale(points: &Points) -> Affine {
    let factor = |(at, mean): (usize, f32)| {
        let squares: f64 = points.rows().map(|row| f64::from(row[at] - mean).powi(2)).sum();
        Some((points.len() as f64 / squares).sqrt() as f32)
            .filter(|it| it.is_finite())
            .unwrap_or(1.0)
    };
    Affine::scaling(&Vec::from_iter(means(points).into_iter().enumerate().map(factor)))
}

/// As [`unit_scale`], with the mean at the origin.
pub fn standardise(points: &Points) -> Affine {
    let scale = unit_scale(points);
    Affine { offsets: scale.apply(&means(points)).iter().map(|mean| -mean).collect(), ..scale }
}

/// Onto the directions of most variance. It keeps the origin. Outputs beyond the points' width are zero.
pub fn pca(points: &Points, outputs: usize) -> Result<Affine, Unfit> {
    let parameters = PCAParameters::default().with_n_components(outputs.min(points.width()));
    let pca = PCA::fit(&matrix(points), parameters).map_err(Unfit::of("PCA"))?;
    let (width, found) = pca.components().shape();
    Ok(from_columns(
        &DMatrix::from_fn(width, found, |at, output| *pca.components().get((at, output))),
        outputs,
    ))
}

/// Onto the directions that part the classes best. It keeps the origin.
///
/// smartcore's own refuses channels that move together, as those of one probe do.
pub fn lda(examples: &Examples, outputs: usize) -> Result<Affine, Unfit> {
    let (classes, unfit) = (BTreeSet::from_iter(examples.labels.iter().copied()), Unfit::of("LDA"));
    if classes.len() <= outputs {
        let (needed, found) = (outputs + 1, classes.len());
        return Err(unfit(format!(
            "{outputs} dimensions need {needed} classes, and there are {found}"
        )));
    }
    let all = columns(&examples.points);
    let of_class = |class| {
        let own = columns(&examples.filter(|label| label == class).points);
        covariance(&own) * (own.ncols() as f64 / all.ncols() as f64)
    };
    let within: DMatrix<f64> =
        classes.into_iter().map(of_class).reduce(|a, b| a + b).unwrap_or_default();
    let whitening = whitening(within).ok_or_else(|| unfit("the points do not vary".into()))?;
    let eigen = covariance(&(&whitening * all)).symmetric_eigen();
    let mut order = Vec::from_iter(0..eigen.eigenvalues.len());
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    Ok(from_columns(&whitening.tr_mul(&eigen.eigenvectors.select_columns(&order)), outputs))
}

/// Of points that are columns.
pub(crate) fn covariance(points: &DMatrix<f64>) -> DMatrix<f64> {
    let (mut points, centre): (_, DVector<f64>) = (points.clone(), points.column_mean());
    points.column_iter_mut().for_each(|mut point| point -= &centre);
    &points * points.transpose() / points.ncols() as f64
}

/// The lower triangular map that makes this covariance the identity. A coordinate that never varies is given a little.
pub(crate) fn whitening(mut covariance: DMatrix<f64>) -> Option<DMatrix<f64>> {
    let floor = 1e-9 * covariance.trace() / covariance.nrows() as f64;
    covariance.set_diagonal(&covariance.diagonal().add_scalar(floor));
    covariance.cholesky()?.l().try_inverse()
}

/// A direction has no sign of its own, so its largest entry is made positive.
fn from_columns(columns: &DMatrix<f64>, outputs: usize) -> Affine {
    let (width, found) = columns.shape();
    let row = |output: usize| {
        let entry = |at: usize| if output < found { columns[(at, output)] as f32 } else { 0.0 };
        let largest =
            (0..width).map(entry).max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(1.0);
        Vec::from_iter((0..width).map(|at| entry(at) * largest.signum()))
    };
    Affine { weights: Points::of(width, (0..outputs).map(row)), offsets: vec![0.0; outputs] }
}
