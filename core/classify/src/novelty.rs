//! The ways to tell that a point is like none that was trained on.

use serde::{Deserialize, Serialize};

use crate::{Affine, Flaw, KernelMachines, Neighbour, Searchable, Tree, are_finite, require};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Novelty {
    pub strangeness: Strangeness,
    pub limit: f32,
}

/// Each gives a score that is higher for a stranger point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strangeness {
    /// Less than nothing inside the boundary.
    OneClassSvm(KernelMachines),
    LocalOutlierFactor(Density),
    /// The squared Mahalanobis distance: this map makes the ellipsoid a unit sphere.
    EllipticEnvelope(Affine),
    /// Each leaf holds its path length, as a share of the usual one. The score is from 0 to 1.
    IsolationForest(Vec<Tree>),
    /// To the last of so many nearest points.
    Distance {
        points: Searchable,
        count: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Density {
    pub points: Searchable,
    pub count: usize,
    /// For each point, the distance to the last of its neighbours, and its local reachability density.
    pub reaches: Vec<f32>,
    pub densities: Vec<f32>,
}

impl Novelty {
    /// A point that gives no score is novel too.
    pub fn rejects(&self, point: &[f32]) -> bool {
        let score = self.strangeness.of(point);
        score > self.limit || score.is_nan()
    }

    pub(crate) fn check(&self, width: usize) -> Result<(), Flaw> {
        let is_whole = match &self.strangeness {
            Strangeness::OneClassSvm(machine) => machine.check(width, 1).map(|()| true)?,
            Strangeness::EllipticEnvelope(map) => map.check(width).map(|_| true)?,
            Strangeness::IsolationForest(trees) => {
                trees.iter().try_for_each(|tree| tree.check(width)).map(|()| !trees.is_empty())?
            }
            Strangeness::Distance { points, count } => (1..=points.check(width)?).contains(count),
            Strangeness::LocalOutlierFactor(Density { points, count, reaches, densities }) => {
                let size = points.check(width)?;
                (1..=size).contains(count)
                    && [reaches, densities].iter().all(|it| it.len() == size && are_finite(it))
            }
        };
        require(is_whole && self.limit.is_finite(), "novelty check")
    }
}

impl Strangeness {
    pub fn of(&self, point: &[f32]) -> f32 {
        match self {
            Self::OneClassSvm(machine) => -machine.decisions(point).sum::<f32>(),
            Self::LocalOutlierFactor(density) => {
                density.factor(&density.points.nearest(point, density.count))
            }
            Self::EllipticEnvelope(map) => map.apply(point).iter().map(|value| value * value).sum(),
            Self::IsolationForest(trees) => {
                (-trees.iter().map(|tree| tree.leaf(point)).sum::<f32>() / trees.len() as f32)
                    .exp2()
            }
            Self::Distance { points, count } => {
                points.nearest(point, *count).last().map_or(0.0, |it| it.distance)
            }
        }
    }
}

impl Density {
    /// Of the point that has these neighbours.
    pub fn density(&self, neighbours: &[Neighbour]) -> f32 {
        let total: f32 = neighbours.iter().map(|it| it.distance.max(self.reaches[it.place])).sum();
        1.0 / (total / neighbours.len() as f32 + 1e-10)
    }

    pub fn factor(&self, neighbours: &[Neighbour]) -> f32 {
        let total: f32 = neighbours.iter().map(|it| self.densities[it.place]).sum();
        total / neighbours.len() as f32 / self.density(neighbours)
    }
}
