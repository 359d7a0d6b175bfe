//! Streams the rows of a log.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::error::{Error, Fault, Problem};
use crate::layout::{Ignored, Layout, Role};
use crate::parser::{Parser, Progress};
use crate::records::Records;
use crate::{Options, table};

#[derive(Clone, Debug, PartialEq)]
pub struct Row<'a> {
    /// From 0 below the header; blank rows do not count.
    pub number: u64,
    /// In the file, from 1.
    pub line: u64,
    /// As written, so it may repeat or step back. `None` if the log gives no date.
    pub time: Option<Timestamp>,
    /// Sample time, which never steps back. Each node has its own.
    pub clock_ms: u64,
    /// One for each channel; NaN is a gap.
    pub readings: &'a [f32],
    pub label: Option<&'a str>,
    pub node: Option<&'a str>,
    pub simulated: bool,
    pub maintenance: bool,
}

pub struct Reader {
    pub(crate) path: PathBuf,
    pub(crate) records: Records,
    pub(crate) parser: Parser,
}

impl Reader {
    pub fn open(path: &Path, options: &Options) -> Result<Self, Error> {
        let open = || -> Result<Self, Fault> {
            let mut records = Records::open(path)?;
            let table = table::find(&mut records)?.ok_or(Problem::NoTable)?;
            let layout = Layout::settle(table, &mut records, options)?;
            let parser = Parser::new(layout, Progress::default(), options);
            Ok(Self { path: path.to_owned(), records, parser })
        };
        open().map_err(|fault| fault.in_file(path))
    }

    pub fn channels(&self) -> &[String] {
        &self.parser.layout.channels
    }

    /// The columns that give the time. Without one, rows are a fixed period apart.
    pub fn time_columns(&self) -> impl Iterator<Item = &str> {
        let Layout { header, roles, .. } = &self.parser.layout;
        let times = header
            .names
            .iter()
            .zip(roles)
            .filter(|(_, role)| matches!(role, Role::Time(_) | Role::SampleClock));
        times.map(|(name, _)| name.as_str())
    }

    pub fn ignored(&self) -> impl Iterator<Item = Ignored<'_>> {
        self.parser.layout.ignored()
    }

    /// After an error about one line, the next call goes on with the next line.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, Error> {
        let found = self.advance().map_err(|fault| fault.in_file(&self.path))?;
        Ok(found.then(|| self.parser.row()))
    }

    fn advance(&mut self) -> Result<bool, Fault> {
        loop {
            let before = self.records.position();
            let Some(record) = self.records.next()? else { return Ok(false) };
            if !self.parser.layout.header.is_data(&record) {
                continue;
            }
            let line = record.line;
            let Err(problem) = self.parser.take(&record) else { return Ok(true) };
            if let Problem::LateChannel(_) = problem {
                // That is news, not a fault of the row, which is read again.
                self.records.go_to(before)?;
            }
            return Err(problem.at(line));
        }
    }
}
