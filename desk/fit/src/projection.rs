//! Maps that come before a classifier: scaling, and the principal or the most discriminating directions.

use smartcore::decomposition::lda::{LDA, LDAParameters};
use smartcore::decomposition::pca::{PCA, PCAParameters};
use smartcore::linalg::basic::arrays::Array;
use smartcore::linalg::basic::matrix::DenseMatrix;
use spillwatch_classify::{Affine, Points};

use crate::{Examples, Unfit, matrix};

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
    Ok(from_columns(pca.components(), outputs))
}

/// Onto the directions that part the classes best. It keeps the origin.
pub fn lda(examples: &Examples, outputs: usize) -> Result<Affine, Unfit> {
    let classes = std::collections::BTreeSet::from_iter(&examples.labels).len();
    if classes <= outputs {
        return Err(Unfit::of("LDA")(format!(
            "{outputs} dimensions need {} classes, and there are {classes}",
            outputs + 1
        )));
    }
    let parameters =
        LDAParameters::default().with_n_components(outputs.min(examples.points.width()));
    let lda = LDA::fit(&matrix(&examples.points), &examples.labels, parameters)
        .map_err(Unfit::of("LDA"))?;
    Ok(from_columns(lda.scalings(), outputs))
}

/// A direction has no sign of its own, so its largest entry is made positive.
fn from_columns(columns: &DenseMatrix<f64>, outputs: usize) -> Affine {
    let (width, found) = columns.shape();
    let row = |output: usize| {
        let entry =
            |at: usize| if output < found { *columns.get((at, output)) as f32 } else { 0.0 };
        let largest =
            (0..width).map(entry).max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(1.0);
        Vec::from_iter((0..width).map(|at| entry(at) * largest.signum()))
    };
    Affine { weights: Points::of(width, (0..outputs).map(row)), offsets: vec![0.0; outputs] }
}
