//! Reads logs into takes: stretches of one node's rows under one label, as they were recorded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use spillwatch_recordings::{Options, Reader};
use spillwatch_watch::MAX_CHANNELS;

use super::labels;
use crate::series::median;
use crate::{Error, MAX_ROWS, Series};

pub struct Take {
    pub path: PathBuf,
    /// The node, or else the folder.
    pub probe: String,
    /// Empty for rows that have none.
    pub label: String,
    /// Whether the take before this one runs straight into it.
    pub follows: bool,
    pub simulated: bool,
    pub readings: Series,
    clocks_ms: Vec<u64>,
}

impl Take {
    /// The median over spans of some rows, since a clock may tick more slowly than the probe.
    pub fn period_ms(&self) -> u64 {
        let span = (self.clocks_ms.len() / 3).max(1);
        let spans = self.clocks_ms.iter().zip(&self.clocks_ms[span..]);
        let period = median(spans.map(|(from, to)| (to - from) as f32 / span as f32));
        (period.round() as u64).max(1)
    }
}

/// The channels in alphabetical order, and every take in the order of recording.
pub fn read(files: &[PathBuf], options: &Options) -> Result<(Vec<String>, Vec<Take>), Error> {
    let (mut channels, mut logs) = (Vec::<String>::new(), Vec::new());
    let mut rows_left = MAX_ROWS;
    for path in files {
        let mut reader = Reader::open(path, options)?;
        let mut columns: Vec<(usize, String)> =
            reader.channels().iter().cloned().enumerate().collect();
        if columns.len() > MAX_CHANNELS {
            return Err(Error::TooManyChannels { path: path.clone(), count: columns.len() });
        }
        columns.sort_by_key(|(_, name)| name.to_lowercase());
        let (order, names): (Vec<usize>, Vec<String>) = columns.into_iter().unzip();
        if channels.is_empty() {
            channels.clone_from(&names);
        }
        check_has_all((path, &names), (&files[0], &channels))?;
        check_has_all((&files[0], &channels), (path, &names))?;
        channels = channels.into_iter().zip(names).map(|(one, other)| one.min(other)).collect();
        logs.push(split(path, &mut reader, &order, &mut rows_left)?);
    }
    label_by_path(&mut logs)?;
    Ok((channels, logs.into_iter().flatten().collect()))
}

fn check_has_all(log: (&Path, &[String]), other: (&Path, &[String])) -> Result<(), Error> {
    let lacking =
        |wanted: &&String| log.1.iter().all(|name| name.to_lowercase() != wanted.to_lowercase());
    other.1.iter().find(lacking).map_or(Ok(()), |channel| {
        Err(Error::OtherChannels {
            channel: channel.clone(),
            with: other.0.into(),
            without: log.0.into(),
        })
    })
}

fn split(
    path: &Path,
    reader: &mut Reader,
    order: &[usize],
    rows_left: &mut usize,
) -> Result<Vec<Take>, Error> {
    let mut nodes = BTreeMap::<String, Vec<Take>>::new();
    while let Some(row) = reader.next_row()? {
        *rows_left = rows_left.checked_sub(1).ok_or(Error::TooManyRows)?;
        if row.maintenance {
            continue;
        }
        let node = row.node.unwrap_or_default();
        let takes = nodes.entry(node.to_owned()).or_default();
        let label = row.label.unwrap_or_default();
        let take = match takes.last_mut() {
            Some(take) if take.label == label || labels::key(&take.label) == labels::key(label) => {
                take
            }
            last => {
                let follows = last.is_some();
                let readings = Series::new(order.len());
                takes.push_mut(Take {
                    path: path.into(),
                    probe: if node.is_empty() { folder(path) } else { node.into() },
                    label: label.into(),
                    follows,
                    simulated: false,
                    readings,
                    clocks_ms: Vec::new(),
                })
            }
        };
        take.simulated |= row.simulated;
        take.clocks_ms.push(row.clock_ms);
        take.readings.push(order.iter().map(|&column| row.readings[column]));
    }
    Ok(nodes.into_values().flatten().collect())
}

fn folder(path: &Path) -> String {
    let path = std::path::absolute(path).unwrap_or_default();
    path.parent().unwrap_or(&path).display().to_string()
}

/// Labels the logs in which no row has a label.
fn label_by_path(logs: &mut [Vec<Take>]) -> Result<(), Error> {
    let is_bare = |takes: &&mut Vec<Take>| {
        !takes.is_empty() && takes.iter().all(|take| take.label.is_empty())
    };
    let bare: Vec<&mut Vec<Take>> = logs.iter_mut().filter(is_bare).collect();
    let paths: Vec<&Path> = bare.iter().map(|takes| takes[0].path.as_path()).collect();
    let labels = labels::from_paths(&paths);
    for (takes, label) in bare.into_iter().zip(labels) {
        if label.is_empty() {
            return Err(Error::NoLabel(takes[0].path.clone()));
        }
        takes.iter_mut().for_each(|take| take.label.clone_from(&label));
    }
    Ok(())
}
