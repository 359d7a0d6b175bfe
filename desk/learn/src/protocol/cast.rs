//! Finds a paper's classes among the runs.

use super::Error;
use crate::published::front::Front;
use crate::{Run, Runs};

const PAPERS_RUNS: usize = 10;
const LEAST_RUNS: usize = 3;

/// Other ways in which the papers and their data name a substance.
const ALIASES: [(&str, &[&str]); 7] = [
    ("sulphuric acid", &["sulfuricacid", "sa"]),
    ("ethanol", &["e"]),
    ("sodium hypochlorite", &["sh"]),
    ("sodium chloride", &["sc"]),
    ("dish wash detergent", &["dwdetergent", "dishdetergent", "dw"]),
    ("wash machine detergent", &["wmdetergent", "washingmachinedetergent"]),
    ("nelsen", &["intnelsen"]),
];
const BACKGROUND: [&str; 2] = ["sww", "syntheticwastewater"];

/// The runs of each class that is there, in the order of their file names, so that the nth of each is one experiment.
pub struct Cast<'a> {
    pub classes: Vec<Vec<&'a Run>>,
    pub departures: Vec<String>,
}

fn plain(label: &str) -> String {
    label.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

/// So that run 9 comes before run 10.
fn in_order<'a>(runs: impl Iterator<Item = &'a Run>) -> Vec<&'a Run> {
    let mut runs = Vec::from_iter(runs);
    runs.sort_by_key(|run| (run.path.as_os_str().len(), &run.path));
    runs
}

/// The runs of plain water.
pub fn background(runs: &Runs) -> Result<Vec<&Run>, Error> {
    let is_water = |run: &&Run| run.background || BACKGROUND.contains(&&*plain(&run.label));
    let waters = in_order(runs.runs.iter().map(|run| &**run).filter(is_water));
    if waters.len() < LEAST_RUNS {
        Err(Error::TooFewRuns("plain water".into(), waters.len()))
    } else {
        Ok(waters)
    }
}

impl<'a> Cast<'a> {
    pub fn find(runs: &'a Runs, names: &[&'static str]) -> Result<Self, Error> {
        let (mut classes, mut missing) = (Vec::new(), Vec::new());
        for name in names {
            let aliases =
                ALIASES.iter().find(|(own, _)| own == name).map_or(&[][..], |(_, aliases)| aliases);
            let is_it = |run: &&Run| {
                plain(&run.label) == plain(name) || aliases.contains(&&*plain(&run.label))
            };
            match in_order(
                runs.runs.iter().map(|run| &**run).filter(|run| !run.background).filter(is_it),
            ) {
                own if own.is_empty() => missing.push(*name),
                own if own.len() < LEAST_RUNS => {
                    return Err(Error::TooFewRuns(own[0].label.clone(), own.len()));
                }
                own => classes.push(own),
            }
        }
        if classes.len() < 2 {
            return Err(Error::TooFewClasses(names.into()));
        }
        let mut cast = Self { classes, departures: Vec::new() };
        if !missing.is_empty() {
            cast.departures.push(format!("There are no runs of {}.", missing.join(", ")));
        }
        Ok(cast)
    }

    /// How many every class has.
    pub fn experiments(&self) -> usize {
        self.classes.iter().map(Vec::len).min().unwrap_or(0)
    }

    /// A dose that rises slowly is followed by the baseline, and then all its samples count as wrong.
    pub fn missed(&self, front: &Front) -> Option<String> {
        let doses = || self.classes.iter().flatten().filter(|run| !run.background);
        let (missed, all) =
            (doses().filter(|run| front.dose(run).is_empty()).count(), doses().count());
        (missed > 0).then(|| format!("The baseline never stops in {missed} of {all} doses, so none of their samples is named."))
    }

    /// Its own, and those of the whole set.
    pub fn all_departures(&self, runs: &Runs) -> Vec<String> {
        let count = self.experiments();
        let of_runs = (count != PAPERS_RUNS)
            .then(|| format!("A substance has {count} runs, where the paper has {PAPERS_RUNS}."));
        let is_relative = runs.runs.iter().any(|run| run.is_relative());
        let of_baseline = is_relative.then(|| {
            "The runs have no baseline, so differences stand in for the paper's ratios.".into()
        });
        self.departures.iter().cloned().chain(of_runs).chain(of_baseline).collect()
    }
}
