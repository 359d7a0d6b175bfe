//! Finds each run in its log again, for what training has no use for: its probe, its pace and its
//! warm-up.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use spillwatch_recordings::{Options, Reader};

use super::{Case, Error};
use crate::load::label_key;
use crate::series::median;
use crate::{Run, Runs, Series};

/// Rows further back than the papers' warm-up may belong to the dose before.
const WARM_UP_ROWS: usize = 600;

pub(super) struct Origin {
    /// The run's node, or else its folder.
    pub probe: String,
    pub period_ms: u64,
    /// The rows that led up to the dose, less the resting level.
    pub warm_up: Series,
}

/// One node's rows under one label.
struct Stretch {
    label: String,
    readings: Series,
    clocks_ms: Vec<u64>,
}

/// In the order of the runs.
pub(super) fn trace(runs: &Runs, log: &Options) -> Result<Vec<Case>, Error> {
    let log = Options { channels: runs.channels.clone(), ..log.clone() };
    let mut files = BTreeMap::<&Path, Vec<(usize, &Arc<Run>)>>::new();
    for (place, run) in runs.runs.iter().enumerate() {
        files.entry(&run.path).or_default().push((place, run));
    }
    let trace_file = |(path, runs): (&Path, Vec<(usize, &Arc<Run>)>)| {
        let nodes = read(path, &log)?;
        let case = |(place, run): (usize, &Arc<Run>)| {
            let origin = find(run, &nodes).ok_or_else(|| Error::Changed(path.into()))?;
            Ok((place, Case { run: run.clone(), origin }))
        };
        runs.into_iter().map(case).collect::<Result<Vec<_>, Error>>()
    };
    let mut cases = BTreeMap::new();
    for found in files.into_par_iter().map(trace_file).collect::<Vec<_>>() {
        cases.extend(found?);
    }
    Ok(cases.into_values().collect())
}

fn read(path: &Path, log: &Options) -> Result<BTreeMap<String, Vec<Stretch>>, crate::Error> {
    let mut reader = Reader::open(path, log)?;
    let mut nodes = BTreeMap::<String, Vec<Stretch>>::new();
    while let Some(row) = reader.next_row()? {
        if row.maintenance {
            continue;
        }
        let stretches = nodes.entry(row.node.unwrap_or_default().to_owned()).or_default();
        let label = row.label.unwrap_or_default();
        let stretch = match stretches.last_mut() {
            Some(last) if last.label == label || label_key(&last.label) == label_key(label) => last,
            _ => stretches.push_mut(Stretch {
                label: label.into(),
                readings: Series::new(row.readings.len()),
                clocks_ms: Vec::new(),
            }),
        };
        stretch.readings.push(row.readings.iter().copied());
        stretch.clocks_ms.push(row.clock_ms);
    }
    for stretch in nodes.values_mut().flatten() {
        stretch.readings = stretch.readings.clone().without_gaps();
    }
    Ok(nodes)
}

fn find(run: &Run, nodes: &BTreeMap<String, Vec<Stretch>>) -> Option<Origin> {
    nodes.iter().find_map(|(node, stretches)| {
        let (place, first) = (stretches.iter().enumerate())
            .find_map(|(place, stretch)| Some((place, stretch.start_of(run)?)))?;
        let stretch = &stretches[place];
        let (before, end) = match stretches[..place].last() {
            // With no baseline in the readings, what comes before is another run.
            _ if run.is_relative() => (stretch, 0),
            Some(before) if first == 0 => (before, before.readings.len()),
            _ => (stretch, first),
        };
        let mut warm_up = Series::new(run.resting.len());
        for row in end.saturating_sub(WARM_UP_ROWS)..end {
            warm_up.push(less(before.readings.row(row), &run.resting));
        }
        let probe = if node.is_empty() { folder(&run.path) } else { node.clone() };
        Some(Origin { probe, period_ms: stretch.period_ms(), warm_up })
    })
}

impl Run {
    pub(super) fn is_relative(&self) -> bool {
        self.resting.iter().all(|&level| level == 0.0)
    }
}

impl Stretch {
    /// The row at which `run` begins, if this stretch ends with it.
    fn start_of(&self, run: &Run) -> Option<usize> {
        let first = self.readings.len().checked_sub(run.deviations.len())?;
        let mut pairs = self.readings.rows().rev().zip(run.deviations.rows().rev());
        pairs.all(|(row, own)| less(row, &run.resting).eq(own.iter().copied())).then_some(first)
    }

    /// The median over spans of some rows, since a clock may tick more slowly than the probe.
    fn period_ms(&self) -> u64 {
        let span = (self.clocks_ms.len() / 3).max(1);
        let spans = self.clocks_ms.iter().zip(&self.clocks_ms[span..]);
        let period = median(spans.map(|(from, to)| (to - from) as f32 / span as f32));
        (period.round() as u64).max(1)
    }
}

fn less(row: &[f32], level: &[f32]) -> impl Iterator<Item = f32> {
    row.iter().zip(level).map(|(reading, level)| reading - level)
}

fn folder(path: &Path) -> String {
    let path = std::path::absolute(path).unwrap_or_default();
    path.parent().unwrap_or(&path).display().to_string()
}
