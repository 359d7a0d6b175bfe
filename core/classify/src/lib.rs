//! Standard classifiers as plain arrays, and what each says of a point. `spillwatch-fit` trains them.
//!
//! Arrays that come from a file are first `check`ed. After that, no point can make them index out of range.

mod affine;
mod choice;
mod kernel;
mod lines;
mod network;
mod novelty;
mod points;
mod search;
mod tree;

use serde::{Deserialize, Serialize};

pub use affine::Affine;
pub use choice::{Choice, Voters, first_greatest};
pub use kernel::{KernelMachines, WeightedSum};
pub use lines::{Line, Lines};
pub use network::{Activation, Network};
pub use novelty::{Density, Novelty, Strangeness};
pub use points::Points;
pub use search::{Neighbour, Searchable, larger};
pub use tree::Tree;

/// Why some arrays cannot be used.
pub type Flaw = String;

/// A point is mapped, may be turned away as novel, and is otherwise given a class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Classifier {
    pub input: Affine,
    pub novelty: Option<Novelty>,
    pub choice: Choice,
}

impl Classifier {
    /// `None` is like nothing that it was trained on.
    pub fn classify(&self, point: &[f32]) -> Option<u8> {
        let point = self.input.apply(point);
        let is_novel = self.novelty.as_ref().is_some_and(|novelty| novelty.rejects(&point));
        (!is_novel).then(|| self.choice.choose(&point))
    }

    pub fn check(&self, width: usize, classes: usize) -> Result<(), Flaw> {
        let width = self.input.check(width)?;
        self.novelty.iter().try_for_each(|novelty| novelty.check(width))?;
        self.choice.check(width, classes)
    }
}

fn require(holds: bool, part: &str) -> Result<(), Flaw> {
    holds.then_some(()).ok_or_else(|| format!("its {part} does not fit together"))
}

fn are_finite(values: &[f32]) -> bool {
    values.iter().all(|value| value.is_finite())
}
