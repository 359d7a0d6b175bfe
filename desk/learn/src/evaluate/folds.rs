//! What each model is trained on, and what is kept from it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Error;
use crate::Run;

/// Capped, so that the number of models does not grow with the number of runs.
const MOST_FOLDS: usize = 10;
/// Up to this many, substances are left out one at a time.
const MOST_GROUPS: usize = 16;
/// By probe, each group takes a model for every fold.
const MOST_GROUPS_BY_PROBE: usize = 4;

/// What is held out whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    Run,
    Probe,
}

pub(super) struct Fold<'a> {
    pub training: Vec<&'a Arc<Run>>,
    pub tested: Vec<&'a Arc<Run>>,
    /// Background that is kept from training, to set the tested runs into.
    pub water: Vec<&'a Arc<Run>>,
}

/// Each of the two lists tests every dose once.
pub(super) struct Folds<'a> {
    pub known: Vec<Fold<'a>>,
    /// These train on no run of the substances that they test. Empty if there is one substance.
    pub unseen: Vec<Fold<'a>>,
    pub groups: usize,
}

impl<'a> Folds<'a> {
    /// `doses` are sorted by substance.
    pub fn new(
        doses: &[&'a Arc<Run>],
        waters: &[&'a Arc<Run>],
        split: Split,
    ) -> Result<Self, Error> {
        let substances: Vec<&[&Arc<Run>]> = doses.chunk_by(|a, b| a.label == b.label).collect();
        let (deal, most_groups) = match split {
            Split::Run => (Deal::by_run(&substances, waters)?, MOST_GROUPS),
            Split::Probe => (Deal::by_probe(&substances, waters)?, MOST_GROUPS_BY_PROBE),
        };
        let groups = if substances.len() > 1 { substances.len().min(most_groups) } else { 0 };
        let substance_of: Vec<usize> = (substances.iter().enumerate())
            .flat_map(|(substance, runs)| runs.iter().map(move |_| substance))
            .collect();

        let make = |fold: usize, tested: &dyn Fn(usize) -> bool, kept: &dyn Fn(usize) -> bool| {
            let held = |water: usize| deal.holds_water(fold, water);
            let training = pick(doses, kept).chain(pick(waters, |water| !held(water))).collect();
            let (tested, water) = (pick(doses, tested).collect(), pick(waters, held).collect());
            Fold { training, tested, water }
        };
        let known = (0..deal.folds).map(|fold| {
            make(fold, &|dose| deal.doses[dose] == fold, &|dose| deal.doses[dose] != fold)
        });
        let mut unseen = Vec::new();
        for group in 0..groups {
            let left_out = |dose: usize| substance_of[dose] % groups == group;
            match split {
                Split::Run => unseen.push(make(group % deal.folds, &left_out, &|d| !left_out(d))),
                Split::Probe => unseen.extend((0..deal.folds).map(|fold| {
                    let held = |dose: usize| deal.doses[dose] == fold;
                    make(fold, &|d| left_out(d) && held(d), &|d| !left_out(d) && !held(d))
                })),
            }
        }
        unseen.retain(|fold| !fold.tested.is_empty());
        Ok(Folds { known: known.collect(), unseen, groups })
    }
}

fn pick<'a>(
    runs: &[&'a Arc<Run>],
    keep: impl Fn(usize) -> bool,
) -> impl Iterator<Item = &'a Arc<Run>> {
    (0..runs.len()).filter(move |&place| keep(place)).map(|place| runs[place])
}

/// The fold of each dose, and of each background run that has one.
struct Deal {
    folds: usize,
    doses: Vec<usize>,
    waters: Vec<Option<usize>>,
}

impl Deal {
    /// Dealt like cards, so that each substance is spread over the folds and they are equally large.
    fn by_run(substances: &[&[&Arc<Run>]], waters: &[&Arc<Run>]) -> Result<Deal, Error> {
        let most_runs = substances.iter().map(|runs| runs.len()).max().filter(|&runs| runs > 1);
        let folds = most_runs.ok_or(Error::TooFewRuns)?.min(MOST_FOLDS);
        Ok(Deal {
            folds,
            doses: (0..substances.concat().len()).map(|dose| dose % folds).collect(),
            waters: (0..waters.len()).map(|water| Some(water % folds)).collect(),
        })
    }

    fn by_probe(substances: &[&[&Arc<Run>]], waters: &[&Arc<Run>]) -> Result<Deal, Error> {
        let doses = substances.concat();
        // In the order of their first runs, which spreads a substance even if each run has its own.
        let mut probes = BTreeMap::<&str, usize>::new();
        for dose in &doses {
            let place = probes.len();
            probes.entry(&dose.probe).or_insert(place);
        }
        if probes.len() == 1 {
            return Err(Error::OneProbe(doses[0].probe.clone()));
        }
        let is_shared = |runs: &&[&Arc<Run>]| {
            runs.iter().map(|run| &run.probe).collect::<BTreeSet<_>>().len() > 1
        };
        if !substances.iter().any(is_shared) {
            return Err(Error::NoSharedSubstance);
        }
        let folds = probes.len().min(MOST_FOLDS);
        let fold = |run: &&Arc<Run>| probes.get(&*run.probe).map(|place| place % folds);
        Ok(Deal {
            folds,
            doses: doses.iter().filter_map(fold).collect(),
            waters: waters.iter().map(fold).collect(),
        })
    }

    /// A fold that was dealt no water borrows one run of it.
    fn holds_water(&self, fold: usize, water: usize) -> bool {
        self.waters[water] == Some(fold)
            || (water == fold % self.waters.len() && !self.waters.contains(&Some(fold)))
    }
}
