//! Turns the text of a row into readings and a time, by a settled layout.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::cells::{self, Cells};
use crate::clock::Clock;
use crate::error::{Problem, excerpt};
use crate::header::Header;
use crate::layout::{Layout, Role};
use crate::names::Reason;
use crate::records::Record;
use crate::timing::{Format, Written};
use crate::{Decimal, Flags, MAX_NODES, Options, Row, number};

/// All that the rows so far mean for the rows to come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    rows: u64,
    node: String,
    clock: Clock,
    other_clocks: BTreeMap<String, Clock>,
}

pub struct Parser {
    pub layout: Layout,
    pub progress: Progress,
    period_ms: u64,
    offset_seconds: i32,
    dated: bool,
    has_sample_clock: bool,
    /// A row with fewer cells has lost some.
    cells_needed: usize,
    /// Cells after these are only counted.
    cells_watched: usize,
    column_names: BTreeSet<String>,
    // The latest row.
    line: u64,
    time: Option<Timestamp>,
    clock_ms: u64,
    readings: Vec<f32>,
    label: String,
    flags: Flags,
}

impl Parser {
    pub fn new(layout: Layout, progress: Progress, options: &Options) -> Self {
        let up_to_last = |wanted: fn(&Role) -> bool| {
            layout.roles.iter().rposition(wanted).map_or(0, |last| last + 1)
        };
        let gives_date = |role: &Role| matches!(role, Role::Time(format) if format.has_date());
        let names = layout.header.names.iter().cloned();
        Self {
            progress,
            period_ms: options.period_ms(),
            offset_seconds: options.utc_offset.map_or(0, |offset| offset.seconds()),
            dated: layout.roles.iter().any(gives_date),
            has_sample_clock: layout.roles.contains(&Role::SampleClock),
            cells_needed: up_to_last(|role| !matches!(role, Role::Ignored(_) | Role::Silent)),
            cells_watched: up_to_last(|role| !matches!(role, Role::Ignored(_))),
            column_names: names.filter(|name| name.contains(char::is_alphabetic)).collect(),
            line: 0,
            time: None,
            clock_ms: 0,
            readings: vec![f32::NAN; layout.channels.len()],
            label: String::new(),
            flags: Flags::default(),
            layout,
        }
    }

    /// Makes `record` the latest row. A row that cannot be read still has its number.
    pub fn take(&mut self, record: &Record<'_>) -> Result<(), Problem> {
        self.line = record.line;
        let parsed = self.parse(record.text);
        self.progress.rows += u64::from(!matches!(parsed, Err(Problem::LateChannel(_))));
        parsed
    }

    fn parse(&mut self, row: &str) -> Result<(), Problem> {
        let Layout { header: Header { separator, names }, decimal, date_order, roles, .. } =
            &mut self.layout;
        let mut cells = Cells::new(row, *separator);
        let (mut written, mut sample_clock) = (Written::default(), Written::default());
        let mut node = None;
        let expected = roles.len();
        for (column, role) in roles[..self.cells_watched].iter_mut().enumerate() {
            if let Role::Channel(channel) = *role
                && let Some(reading) = cells.plain_number(*decimal)
            {
                self.readings[channel] = reading;
                continue;
            }
            let Some(cell) = cells.next() else {
                if column < self.cells_needed {
                    return Err(Problem::CellCount { found: column, expected });
                }
                break;
            };
            match *role {
                Role::Channel(channel) => {
                    self.readings[channel] = reading(&cell, &names[column], decimal)?;
                    if self.readings[channel].is_nan() && self.column_names.contains(&*cell) {
                        return Err(Problem::HeaderChanged);
                    }
                }
                Role::Time(format) => format.add_to(&mut written, &cell, *date_order, decimal)?,
                Role::SampleClock => {
                    Format::Elapsed(1.0).add_to(&mut sample_clock, &cell, *date_order, decimal)?
                }
                Role::Label => cells::text(&cell).clone_into(&mut self.label),
                Role::Node => node = Some(cell),
                Role::Flags => self.flags = Flags::from_words(&cell),
                Role::Silent if number::spelling(&cell).is_some() => {
                    *role = Role::Ignored(Reason::NotAskedFor);
                    return Err(Problem::LateChannel(names[column].clone()));
                }
                Role::Silent | Role::Ignored(_) => {}
            }
        }
        if let Some(more) = cells.beyond(expected - self.cells_watched) {
            return Err(Problem::CellCount { found: self.cells_watched + more, expected });
        }
        if let Some(node) = node {
            self.progress.turn_to(cells::text(&node))?;
        }
        self.set_time(&written, &sample_clock);
        if self.progress.clock.runs_backwards() { Err(Problem::NewestFirst) } else { Ok(()) }
    }

    fn set_time(&mut self, written: &Written, sample_clock: &Written) {
        let offset_ms = i64::from(written.offset_seconds.unwrap_or(self.offset_seconds)) * 1000;
        let ms = written.ms.filter(|_| !written.incomplete).map(|ms| ms - offset_ms);
        self.time = ms.filter(|_| self.dated).and_then(|ms| Timestamp::from_millisecond(ms).ok());
        self.clock_ms = if self.has_sample_clock {
            self.progress.clock.keep(sample_clock.ms, self.period_ms)
        } else {
            self.progress.clock.tick(ms, self.period_ms)
        };
    }

    pub fn row(&self) -> Row<'_> {
        Row {
            number: self.progress.rows - 1,
            line: self.line,
            time: self.time,
            clock_ms: self.clock_ms,
            readings: &self.readings,
            label: Some(self.label.as_str()).filter(|label| !label.is_empty()),
            node: Some(self.progress.node.as_str()).filter(|node| !node.is_empty()),
            simulated: self.flags.simulated,
            maintenance: self.flags.maintenance,
        }
    }
}

fn reading(cell: &str, column: &str, decimal: &mut Option<Decimal>) -> Result<f32, Problem> {
    match number::parse_in_file::<f32>(cell, decimal)? {
        Some(value) if value.is_finite() => Ok(value),
        None if !number::is_gap(cell) => {
            Err(Problem::BadNumber { column: excerpt(column), text: excerpt(cell) })
        }
        _ => Ok(f32::NAN),
    }
}

impl Progress {
    fn turn_to(&mut self, node: &str) -> Result<(), Problem> {
        if node == self.node {
            return Ok(());
        }
        let known = self.other_clocks.remove(node);
        if known.is_none() && self.other_clocks.len() >= MAX_NODES {
            return Err(Problem::TooManyNodes);
        }
        let last_node = std::mem::replace(&mut self.node, node.to_owned());
        let last_clock = std::mem::replace(&mut self.clock, known.unwrap_or_default());
        self.other_clocks.insert(last_node, last_clock);
        Ok(())
    }
}
