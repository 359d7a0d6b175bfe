//! Which rows are learned from, and which are held out.

use std::collections::BTreeSet;
use std::str::FromStr;

use rand::prelude::*;
use serde::Serialize;
use spillwatch_classify::Points;
use spillwatch_fit::{Examples, deal};

use crate::{Error, MIN_ROWS, Warning, warn_of};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    /// No station is on both sides.
    Station,
    /// Every row that is learned from is earlier than every row that is scored.
    Time,
    Random,
}

/// Where and when a case was sampled.
#[derive(Clone, Debug)]
pub struct Origin {
    pub line: u64,
    pub station: Option<String>,
    pub time: Option<i64>,
}

/// What a task learns from or is scored on.
#[derive(Clone)]
pub struct Cases {
    pub examples: Examples,
    pub origins: Vec<Origin>,
    /// The readings that each case's class comes from.
    pub readings: Points,
}

/// Places among some cases.
pub struct Fold {
    pub training: Vec<usize>,
    pub held_out: Vec<usize>,
}

impl FromStr for Split {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut splits = [Split::Station, Split::Time, Split::Random].into_iter();
        splits
            .find(|it| it.name().eq_ignore_ascii_case(text))
            .ok_or("expected station, time or random")
    }
}

impl Split {
    pub fn name(self) -> &'static str {
        match self {
            Split::Station => "station",
            Split::Time => "time",
            Split::Random => "random",
        }
    }

    /// At most `most` folds, and fewer if there are too few stations or times.
    pub(crate) fn folds(
        self,
        origins: &[Origin],
        most: usize,
        seed: u64,
    ) -> Result<Vec<Fold>, Error> {
        let mut order = Vec::from_iter(0..origins.len());
        order.shuffle(&mut StdRng::seed_from_u64(seed));
        let (parts, first_scored) = match self {
            Split::Station => (deal(order.iter().map(|&at| &origins[at].station), most), 0),
            Split::Random => (deal(&order, most), 0),
            Split::Time => {
                (eras(&Vec::from_iter(order.iter().map(|&at| origins[at].time)), most + 1), 1)
            }
        };
        let found = BTreeSet::from_iter(&parts);
        if found.len() < 2 {
            let found = usize::from(origins.iter().any(|origin| self.can_place(origin)));
            return Err(Error::CannotSplit { by: self.name(), found });
        }
        let fold = |&scored: &usize| {
            let places = |keep: &dyn Fn(usize) -> bool| {
                order
                    .iter()
                    .zip(&parts)
                    .filter(|(_, part)| keep(**part))
                    .map(|(at, _)| *at)
                    .collect()
            };
            Fold {
                training: places(&|part| {
                    if self == Split::Time { part < scored } else { part != scored }
                }),
                held_out: places(&|part| part == scored),
            }
        };
        Ok(found.into_iter().skip(first_scored).map(fold).collect())
    }

    fn can_place(self, origin: &Origin) -> bool {
        match self {
            Split::Station => origin.station.is_some(),
            Split::Time => origin.time.is_some(),
            Split::Random => true,
        }
    }
}

/// Cuts the times into spans of about equally many rows. Equal times stay together.
fn eras(times: &[Option<i64>], count: usize) -> Vec<usize> {
    let mut sorted = times.to_vec();
    sorted.sort_unstable();
    let era = |time| {
        let (first, end) =
            (sorted.partition_point(|it| it < time), sorted.partition_point(|it| it <= time));
        (first + end - 1) / 2 * count / sorted.len()
    };
    times.iter().map(era).collect()
}

impl Cases {
    pub fn empty(inputs: usize, readings: usize) -> Self {
        Self {
            examples: Examples::empty(inputs),
            origins: Vec::new(),
            readings: Points::empty(readings),
        }
    }

    pub fn push(&mut self, point: &[f32], label: u8, origin: Origin, readings: &[f32]) {
        self.examples.push(point, label);
        self.origins.push(origin);
        self.readings.push(readings);
    }

    pub fn pick(&self, places: &[usize]) -> Self {
        Self {
            examples: self.examples.pick(places.iter().copied()),
            origins: places.iter().map(|&at| self.origins[at].clone()).collect(),
            readings: self.readings.pick(places.iter().copied()),
        }
    }

    pub fn at_least_enough(self, what: &'static str) -> Result<Self, Error> {
        match self.origins.len() {
            found @ ..MIN_ROWS => Err(Error::TooFew { found, what }),
            _ => Ok(self),
        }
    }

    pub fn of_several_classes(self, classes: &[&str]) -> Result<Self, Error> {
        match self.examples.labels.split_first() {
            Some((&first, rest)) if rest.iter().all(|&label| label == first) => {
                Err(Error::OneClass(classes[usize::from(first)].into()))
            }
            _ => Ok(self),
        }
    }

    pub fn stations(&self) -> usize {
        BTreeSet::from_iter(self.origins.iter().filter_map(|origin| origin.station.as_ref())).len()
    }

    /// A row with no station may be from one that is held out, and one with no time from the future.
    pub fn placeable(&self, split: Split, warnings: &mut Vec<Warning>) -> Result<Self, Error> {
        let (kept, lost): (Vec<_>, Vec<_>) =
            (0..self.origins.len()).partition(|&at| split.can_place(&self.origins[at]));
        if kept.is_empty() {
            return Err(Error::CannotSplit { by: split.name(), found: 0 });
        }
        let lines = Vec::from_iter(lost.iter().map(|&at| self.origins[at].line));
        warn_of(warnings, &lines, &format!("not used: no {}", split.name()));
        self.pick(&kept).at_least_enough("rows")
    }

    /// Sets aside about a fifth of the training cases, on which to choose settings.
    pub fn set_aside(&self, split: Split, seed: u64) -> Option<(Self, Self)> {
        let fold = split.folds(&self.origins, 5, seed).ok()?.pop()?;
        Some((self.pick(&fold.training), self.pick(&fold.held_out)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Seven stations in each of nine years, newest first.
    fn origins() -> Vec<Origin> {
        let origin =
            |at: i64| Origin { line: 0, station: Some((at % 7).to_string()), time: Some(-at / 7) };
        (0..63).map(origin).collect()
    }

    #[test]
    fn every_station_is_held_out_once_and_is_then_not_learned_from() {
        let origins = origins();
        let folds = Split::Station.folds(&origins, 5, 1).unwrap();
        assert_eq!(folds.iter().map(|fold| fold.held_out.len()).sum::<usize>(), 63);
        for Fold { training, held_out } in folds {
            let stations = |places: &[usize]| {
                BTreeSet::from_iter(places.iter().map(|&at| &origins[at].station))
            };
            assert!(stations(&training).is_disjoint(&stations(&held_out)));
            assert_eq!(training.len() + held_out.len(), 63);
        }
    }

    #[test]
    fn a_split_by_time_learns_only_from_the_past() {
        let origins = origins();
        let folds = Split::Time.folds(&origins, 5, 1).unwrap();
        assert_eq!(folds.len(), 5);
        for Fold { training, held_out } in folds {
            let latest = training.iter().map(|&at| origins[at].time).max().unwrap();
            assert!(held_out.iter().all(|&at| origins[at].time > latest));
        }
    }

    #[test]
    fn one_time_cannot_be_split() {
        assert!(Split::Time.folds(&origins()[..7], 5, 1).is_err());
    }
}
