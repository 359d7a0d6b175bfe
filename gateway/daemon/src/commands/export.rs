//! `export`: stored samples as CSV.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use jiff::Timestamp;
use jiff::tz::Offset;
use spillwatch_engine::store::{Revision, Shelf};
use spillwatch_messages::{Id, TimeQuality, timestamp};
use spillwatch_recordings::{Entry, Flags, Writer};

use crate::config::{Config, Span, suggestion};
use crate::control::{Request, call};
use crate::disk::{read_shelf, read_store};

#[derive(clap::Args)]
pub struct Args {
    /// Only this node; may be repeated [default: all, one after another]
    #[arg(long, value_name = "NAME")]
    node: Vec<String>,

    /// From this time: 2027-03-01, "2027-03-01 14:30" (UTC), 2027-03-01T14:30+01:00, or "2 h ago"
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    from: Option<Timestamp>,

    /// Up to this time, not including it
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    to: Option<Timestamp>,

    /// The samples around this incident
    #[arg(long, value_name = "ID", conflicts_with = "node")]
    incident: Option<Id>,

    /// What the lab found: makes the incident a run for `spillwatch train`
    #[arg(long, value_name = "NAME", requires = "incident", value_parser = parse_label)]
    label: Option<String>,

    /// Write to this new file [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub struct Selection {
    pub nodes: Vec<String>,
    pub rows: Range<u64>,
    pub times: Range<Timestamp>,
    /// The label, and the first row that has it. The rows before are the warm-up.
    pub label: Option<(String, u64)>,
}

pub fn run(config: &Config, args: &Args) -> anyhow::Result<()> {
    let times = args.from.unwrap_or(Timestamp::MIN)..args.to.unwrap_or(Timestamp::MAX);
    ensure!(!times.is_empty(), "--from must come before --to");
    let shelf = latest_shelf(config)?;
    let selection = match args.incident {
        Some(id) => {
            let Revision { message, samples, onset_row, .. } = incident(config, id)?;
            ensure!(
                args.label.is_none() || message.cause == "spill",
                "{message} is no spill, so it takes no label"
            );
            let label = args.label.clone().map(|label| (label, onset_row));
            Selection { nodes: vec![message.node], rows: samples, times, label }
        }
        None => Selection {
            nodes: nodes(config, &shelf, &args.node)?,
            rows: 0..u64::MAX,
            times,
            label: None,
        },
    };
    let written = match &args.out {
        Some(path) => selection.write(&shelf, create(path)?)?,
        None => selection.write(&shelf, io::stdout().lock())?,
    };
    eprintln!("Exported {written} samples.");
    Ok(())
}

/// The file may be a dosing run that cannot be made again.
pub fn create(path: &Path) -> anyhow::Result<File> {
    ensure!(!path.exists(), "{} exists, and is not written over", path.display());
    File::create_new(path).with_context(|| format!("cannot write {}", path.display()))
}

/// A running gateway holds its last few minutes in memory, so it is asked to store them first.
pub fn latest_shelf(config: &Config) -> anyhow::Result<Shelf> {
    match call::<Option<String>>(&config.data_dir, &Request::Flush) {
        Ok(Some(Some(problem))) => {
            eprintln!("warning: the latest samples are missing, as nothing is stored: {problem}")
        }
        Err(error) => eprintln!("warning: the latest samples may be missing: {error:#}"),
        Ok(_) => {}
    }
    read_shelf(&config.data_dir)
}

fn incident(config: &Config, id: Id) -> anyhow::Result<Revision> {
    let found = match call(&config.data_dir, &Request::Incident(id))? {
        Some(found) => found,
        None => read_store(&config.data_dir)?.incident(id),
    };
    found.with_context(|| format!("there is no incident {id} in the store"))
}

/// A node that has left the configuration can still be exported.
fn nodes(config: &Config, shelf: &Shelf, asked: &[String]) -> anyhow::Result<Vec<String>> {
    let shelved = shelf.nodes();
    let mut known: Vec<&str> =
        shelved.iter().map(|node| &**node).chain(config.nodes.keys().map(String::as_str)).collect();
    known.sort_unstable();
    known.dedup();
    for name in asked {
        ensure!(
            known.contains(&name.as_str()),
            "there is no node `{name}`. {}",
            suggestion(name, &known)
        );
    }
    Ok(known
        .into_iter()
        .map(String::from)
        .filter(|name| asked.is_empty() || asked.contains(name))
        .collect())
}

impl Selection {
    /// Gives the number of samples. Where nodes differ in their channels, the cells that a node lacks are empty.
    pub fn write(&self, shelf: &Shelf, out: impl Write) -> io::Result<u64> {
        let columns = self.columns(shelf)?;
        let mut writer = Writer::new(out, &columns, self.label.is_some())?;
        let mut written = 0;
        for node in &self.nodes {
            let mut next_row = self.rows.start;
            for stored in shelf.blocks(node, self.rows.clone()) {
                let (layout, block) = stored?;
                let missing = block
                    .first_row
                    .saturating_sub(std::mem::replace(&mut next_row, block.span().end));
                let resumes = block.rows().next().map(|row| timestamp(row.wall_ms()));
                if let Some(time) = resumes.filter(|time| missing > 0 && self.times.contains(time))
                {
                    eprintln!(
                        "warning: {missing} samples of {node} before {time:.0} were dropped or are damaged"
                    );
                }
                let place = |column: &String| {
                    layout.channels.iter().position(|channel| channel.name == *column)
                };
                let places: Vec<Option<usize>> = columns.iter().map(place).collect();
                let mut readings = Vec::new();
                for row in block.rows().filter(|row| self.rows.contains(&row.row)) {
                    let time = timestamp(row.wall_ms());
                    if !self.times.contains(&time) {
                        continue;
                    }
                    readings.clear();
                    readings.extend(
                        places
                            .iter()
                            .map(|place| place.map_or(f32::NAN, |place| row.readings[place])),
                    );
                    let time_unsure = row.origin.time_quality == TimeQuality::Unsure;
                    writer.write(&Entry {
                        time,
                        node,
                        boot: row.origin.boot,
                        sequence: row.sequence,
                        clock_ms: row.clock_ms,
                        flags: Flags {
                            simulated: layout.simulated,
                            maintenance: row.origin.maintenance,
                            time_unsure,
                        },
                        readings: &readings,
                        label: self
                            .label
                            .as_ref()
                            .filter(|(_, from)| row.row >= *from)
                            .map_or("", |(label, _)| label),
                    })?;
                    written += 1;
                }
            }
        }
        writer.finish()?;
        Ok(written)
    }

    fn columns(&self, shelf: &Shelf) -> io::Result<Vec<String>> {
        let mut columns = Vec::new();
        for layout in self.nodes.iter().flat_map(|node| shelf.layouts(node, self.rows.clone())) {
            for name in layout?.names() {
                if !columns.contains(&name) {
                    columns.push(name);
                }
            }
        }
        Ok(columns)
    }
}

pub fn parse_time(text: &str) -> Result<Timestamp, &'static str> {
    let in_utc = || Offset::UTC.to_timestamp(text.parse().ok()?).ok();
    let ago =
        || Timestamp::now().checked_sub(text.trim_end_matches("ago").parse::<Span>().ok()?.0).ok();
    let now = || text.eq_ignore_ascii_case("now").then(Timestamp::now);
    let time = text.parse().ok().or_else(in_utc).or_else(ago).or_else(now);
    time.ok_or("expected a time such as 2027-03-01, \"2027-03-01 14:30\" or \"2 h ago\"")
}

pub fn parse_label(text: &str) -> Result<String, &'static str> {
    let label = text.trim();
    let is_name = !label.is_empty() && !label.eq_ignore_ascii_case("unknown");
    is_name.then(|| label.into()).ok_or("expected the name of a substance")
}
