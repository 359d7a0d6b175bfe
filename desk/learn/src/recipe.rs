//! Which method to train, and with which settings.

use std::fmt;

use spillwatch_detect::Normalisation;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    pub method: Method,
    /// The rest is for the papers' methods. With none, it is the ratio where the runs allow one.
    pub normalisation: Option<Normalisation>,
    /// One over the moving average's alpha. With none, it is the paper's.
    pub window: Option<u32>,
    pub threshold: Option<f32>,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// The default.
    Neighbours,
    /// Gerevini et al. (2022).
    Paper {
        novelty: Option<Novelty>,
        tune: bool,
    },
    /// Bria et al. (2021).
    Mlp(Mlp),
    /// De Stefano et al. (2022). `seeded` is the share of the first generation that starts from training points.
    Lines {
        projection: Projection,
        seeded: f64,
    },
    /// What the last compares itself with.
    Tree,
    Svm,
    /// The network of Bria et al., on the baseline that they replace.
    FixedAverage(Mlp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Novelty {
    Svm,
    Lof,
    Envelope,
    Forest,
    Knn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mlp {
    pub hidden: usize,
    pub pca: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Projection {
    Pca,
    Lda,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            method: Method::Neighbours,
            normalisation: None,
            window: None,
            threshold: None,
            seed: 1,
        }
    }
}

impl Novelty {
    pub const ALL: [Self; 5] = [Self::Svm, Self::Lof, Self::Envelope, Self::Forest, Self::Knn];
}

impl fmt::Display for Novelty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Novelty::Svm => "one-class SVM",
            Novelty::Lof => "local outlier factor",
            Novelty::Envelope => "elliptic envelope",
            Novelty::Forest => "isolation forest",
            Novelty::Knn => "KNN distance",
        })
    }
}

impl fmt::Display for Mlp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} units{}", self.hidden, if self.pca { ", PCA" } else { "" })
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Method::Neighbours => f.write_str("neighbours"),
            Method::Paper { novelty, tune } => {
                let novelty = novelty.map_or("no novelty stage".into(), |it| it.to_string());
                write!(f, "paper, {novelty}{}", if *tune { ", tuned" } else { "" })
            }
            Method::Mlp(mlp) => write!(f, "mlp, {mlp}"),
            Method::Lines { projection: Projection::Pca, .. } => f.write_str("lines, PCA"),
            Method::Lines { projection: Projection::Lda, .. } => f.write_str("lines, LDA"),
            Method::Tree => f.write_str("tree"),
            Method::Svm => f.write_str("svm"),
            Method::FixedAverage(mlp) => write!(f, "fixed-average, {mlp}"),
        }
    }
}
