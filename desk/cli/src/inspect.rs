//! `spillwatch inspect`: shows how a log is read, before anything is trained on it or replayed.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use spillwatch_recordings::{Options, Reader, Row};

use crate::log_options::LogOptions;
use crate::progress::plain;

/// Labels are listed up to this many, so that a column of free text cannot fill the memory.
const MAX_LABELS: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// Sensor logs, as a logger or a spreadsheet saved them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Print one JSON object for each file
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    log: LogOptions,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let options = args.log.options();
    let mut unread = 0;
    for path in &args.files {
        match Summary::of(path, &options) {
            Ok(summary) => summary.print(&mut io::stdout().lock(), args.json)?,
            Err(error) if args.files.len() == 1 => return Err(error.into()),
            Err(error) => {
                eprintln!("{error}");
                unread += 1;
            }
        }
    }
    anyhow::ensure!(unread == 0, "{unread} of {} files could not be read", args.files.len());
    Ok(())
}

#[derive(Default, Serialize)]
struct Summary {
    file: String,
    rows: u64,
    time_columns: Vec<String>,
    first_time: Option<Timestamp>,
    last_time: Option<Timestamp>,
    /// The median time from one row to the next.
    period_ms: Option<u64>,
    channels: Vec<Channel>,
    /// With the number of rows that have each.
    labels: BTreeMap<String, u64>,
    nodes: BTreeMap<String, u64>,
    ignored: Vec<Ignored>,
}

#[derive(Default, Serialize)]
struct Channel {
    name: String,
    gaps: u64,
    min: Option<f32>,
    max: Option<f32>,
}

#[derive(Serialize)]
struct Ignored {
    column: usize,
    name: String,
    reason: String,
}

impl Summary {
    fn of(path: &Path, options: &Options) -> Result<Self, spillwatch_recordings::Error> {
        let mut reader = Reader::open(path, options)?;
        let channel = |name: &String| Channel { name: name.clone(), ..Channel::default() };
        let ignored = reader.ignored().map(|ignored| Ignored {
            column: ignored.column,
            name: ignored.name.to_owned(),
            reason: ignored.reason.to_string(),
        });
        let mut summary = Self {
            file: path.display().to_string(),
            time_columns: reader.time_columns().map(String::from).collect(),
            channels: reader.channels().iter().map(channel).collect(),
            ignored: ignored.collect(),
            ..Self::default()
        };
        let mut steps = Steps::default();
        while let Some(row) = reader.next_row()? {
            summary.add(&row);
            steps.add(&row);
        }
        summary.period_ms = steps.median();
        Ok(summary)
    }

    fn add(&mut self, row: &Row<'_>) {
        self.rows += 1;
        self.first_time = self.first_time.or(row.time);
        self.last_time = row.time.or(self.last_time);
        for (channel, &reading) in self.channels.iter_mut().zip(row.readings) {
            if reading.is_nan() {
                channel.gaps += 1;
            } else {
                channel.min = Some(channel.min.map_or(reading, |min| min.min(reading)));
                channel.max = Some(channel.max.map_or(reading, |max| max.max(reading)));
            }
        }
        let room = self.labels.len() < MAX_LABELS;
        if let Some(label) = row.label.filter(|&label| room || self.labels.contains_key(label)) {
            *self.labels.entry(label.to_owned()).or_default() += 1;
        }
        if let Some(node) = row.node {
            *self.nodes.entry(node.to_owned()).or_default() += 1;
        }
    }

    fn print(&self, out: &mut impl Write, json: bool) -> io::Result<()> {
        if json {
            return writeln!(out, "{}", serde_json::to_string(self)?);
        }
        writeln!(out, "{}", self.file)?;
        writeln!(out, "  rows      {}", self.rows)?;
        let source = match &self.time_columns[..] {
            [] => "no time column; --period sets the time between rows".to_owned(),
            columns => format!("from {}", plain(&columns.join(" and "))),
        };
        match self.first_time.zip(self.last_time) {
            Some((first, last)) => writeln!(out, "  time      {first} to {last}, {source}")?,
            None => writeln!(out, "  time      no dates, {source}")?,
        }
        if let Some(period) = self.period_ms.map(Duration::from_millis) {
            match period.as_secs() {
                ..60 => writeln!(out, "  period    {period:?}")?,
                _ => writeln!(out, "  period    {}", humantime::format_duration(period))?,
            }
        }
        for (heading, counts) in [("labels", &self.labels), ("nodes", &self.nodes)] {
            let each = counts.iter().map(|(name, rows)| format!("{} ({rows})", plain(name)));
            if !counts.is_empty() {
                writeln!(out, "  {heading:<10}{}", each.collect::<Vec<_>>().join(", "))?;
            }
        }
        self.print_channels(out)?;
        self.print_ignored(out)
    }

    fn print_channels(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "  channels  {}", self.channels.len())?;
        let widths = self.channels.iter().map(|channel| channel.name.chars().count());
        let width = widths.max().unwrap_or(0).clamp(4, 80);
        writeln!(out, "    {:width$} {:>13} {:>13} {:>8}", "name", "lowest", "highest", "gaps")?;
        for Channel { name, gaps, min, max } in &self.channels {
            let [min, max] = [min, max].map(|value| value.map_or("-".into(), |v| v.to_string()));
            writeln!(out, "    {:width$} {min:>13} {max:>13} {gaps:>8}", plain(name))?;
        }
        Ok(())
    }

    fn print_ignored(&self, out: &mut impl Write) -> io::Result<()> {
        let mut by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for Ignored { column, name, reason } in &self.ignored {
            let name = if name.is_empty() { format!("column {column}") } else { plain(name) };
            let names = by_reason.entry(reason).or_default();
            if !names.contains(&name) {
                names.push(name);
            }
        }
        if !by_reason.is_empty() {
            writeln!(out, "  ignored   {}", self.ignored.len())?;
        }
        for (reason, names) in by_reason {
            writeln!(out, "    {reason}: {}", names.join(", "))?;
        }
        Ok(())
    }
}

/// How often each time between rows occurs, to four figures so that the table stays small.
#[derive(Default)]
struct Steps {
    last_ms: BTreeMap<String, u64>,
    counts: BTreeMap<u64, u64>,
}

impl Steps {
    fn add(&mut self, row: &Row<'_>) {
        let node = row.node.unwrap_or_default().to_owned();
        if let Some(last) = self.last_ms.insert(node, row.clock_ms) {
            let step = row.clock_ms - last;
            let unit = 10_u64.pow(step.max(1).ilog10().saturating_sub(3));
            *self.counts.entry(step - step % unit).or_default() += 1;
        }
    }

    fn median(&self) -> Option<u64> {
        let half = self.counts.values().sum::<u64>().div_ceil(2);
        let mut seen = 0;
        self.counts.iter().find_map(|(&step, count)| {
            seen += count;
            (seen >= half).then_some(step)
        })
    }
}
