//! What a user should know before trusting the figures.

use std::collections::BTreeSet;
use std::fmt;

use super::{Setting, Trial};
use crate::Warning;

#[derive(Clone, Debug, PartialEq)]
pub enum Caveat {
    /// What `train` says of the same runs.
    Training(Warning),
    /// So many runs were set into noise.
    NoWater(usize),
    /// Holding out some run of this substance left none to learn it from.
    NothingLeft(String),
    OneSubstance,
}

impl Caveat {
    pub(super) fn all(warnings: Vec<Warning>, held_out: &[Trial], unseen: &[Trial]) -> Vec<Caveat> {
        let dry = held_out.iter().filter(|trial| trial.setting == Setting::Noise).count();
        let unlearned: BTreeSet<&String> =
            held_out.iter().filter(|trial| !trial.known).map(|trial| &trial.substance).collect();
        (warnings.into_iter().map(Caveat::Training))
            .chain((dry > 0).then_some(Caveat::NoWater(dry)))
            .chain(unlearned.into_iter().cloned().map(Caveat::NothingLeft))
            .chain(unseen.is_empty().then_some(Caveat::OneSubstance))
            .collect()
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Training(warning) => warning.fmt(f),
            Self::NoWater(runs) => write!(
                f,
                "with no warm-up and no background to go into, {runs} of the runs were set into \
                 simulated noise, which does not drift; alarms and false incidents will be worse \
                 in real water, so record some and name it with --background"
            ),
            Self::NothingLeft(substance) => write!(
                f,
                "holding out {substance} leaves no run to learn it from, so it is not in the \
                 figures for naming"
            ),
            Self::OneSubstance => f.write_str(
                "with one substance, none can be left out to test whether a new one is called unknown",
            ),
        }
    }
}
