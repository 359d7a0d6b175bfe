//! A table of samples, such as a laboratory keeps. Unlike a log's, its rows may come in any order,
//! and the caller says which columns to read.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::cells::{self, Cells};
use crate::error::{Error, Fault, Problem, excerpt};
use crate::header::Header;
use crate::layout::{self, Role};
use crate::names::{self, Reason};
use crate::records::Records;
use crate::table::{self, Table};
use crate::timing::{Format, Written};
use crate::{DateOrder, Decimal, Options, number, survey};

pub struct Sheet {
    path: PathBuf,
    records: Records,
    table: Table,
    times: Vec<(usize, Format)>,
}

pub struct SheetRows {
    sheet: Sheet,
    numbers: Vec<usize>,
    texts: Vec<usize>,
    decimal: Option<Decimal>,
    date_order: DateOrder,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SheetRow {
    /// In the file, from 1.
    pub line: u64,
    /// Since 1970 on the writer's clock, or since some start if the sheet has no dates.
    pub time_ms: Option<i64>,
    pub numbers: Vec<Value>,
    pub texts: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Exactly(f32),
    /// `<2`
    Below(f32),
    Missing,
}

impl Sheet {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let open = || -> Result<Self, Fault> {
            let mut records = Records::open(path)?;
            let table = table::find(&mut records)?.ok_or(Problem::NoTable)?;
            Ok(Self { path: path.to_owned(), records, times: time_columns(&table), table })
        };
        open().map_err(|fault| fault.in_file(path))
    }

    /// Of every column.
    pub fn names(&self) -> Vec<String> {
        self.table.header.names.iter().map(|name| cells::text(name).to_owned()).collect()
    }

    pub fn has_dates(&self) -> bool {
        self.times.iter().any(|(_, format)| format.has_date())
    }

    /// Each row, with these columns as numbers and those as text.
    pub fn rows(
        mut self,
        numbers: Vec<usize>,
        texts: Vec<usize>,
        options: &Options,
    ) -> Result<SheetRows, Error> {
        let Table { header, data_start, .. } = &self.table;
        let mut roles = vec![Role::Ignored(Reason::NotAskedFor); header.names.len()];
        self.times.retain(|(column, _)| !numbers.contains(column));
        self.times.iter().for_each(|&(column, format)| roles[column] = Role::Time(format));
        numbers.iter().for_each(|&column| roles[column] = Role::Silent);
        let mut look_ahead = || -> Result<_, Fault> {
            self.records.go_to(*data_start)?;
            let found = survey::run(&mut self.records, header, &roles, options)?;
            self.records.go_to(*data_start)?;
            Ok(found)
        };
        let survey::Findings { decimal, date_order, .. } =
            look_ahead().map_err(|fault| fault.in_file(&self.path))?;
        Ok(SheetRows { sheet: self, numbers, texts, decimal, date_order })
    }
}

/// As in a log, except that only a date or an elapsed time can put rows in order, and a date best.
fn time_columns(table: &Table) -> Vec<(usize, Format)> {
    let names = &table.header.names;
    let mut meanings = Vec::from_iter(names.iter().map(|name| names::meaning(name, false)));
    let chosen = |meanings: &[_]| {
        let roles = layout::roles(table, meanings).into_iter().enumerate();
        Vec::from_iter(roles.filter_map(|(column, role)| match role {
            Role::Time(format) => Some((column, format)),
            _ => None,
        }))
    };
    let times = chosen(&meanings);
    match times[..] {
        [(_, Format::TimeOfDay)] => Vec::new(),
        [(column, Format::Elapsed(_))] => {
            meanings[column] = names::Meaning::Other(Reason::OtherTime);
            let others = chosen(&meanings);
            if others.iter().any(|(_, format)| format.has_date()) { others } else { times }
        }
        _ => times,
    }
}

impl SheetRows {
    fn advance(&mut self) -> Result<Option<SheetRow>, Fault> {
        let header = &self.sheet.table.header;
        let (text, line) = loop {
            match self.sheet.records.next()? {
                Some(record) if header.is_data(&record) => {
                    break (record.text.to_owned(), record.line);
                }
                Some(_) => {}
                None => return Ok(None),
            }
        };
        self.parse(&text, line).map(Some).map_err(|problem| problem.at(line))
    }

    fn parse(&mut self, text: &str, line: u64) -> Result<SheetRow, Problem> {
        let header = &self.sheet.table.header;
        let expected = header.names.len();
        let cells = Cells::new(text, header.separator);
        if let Some(found) = cells.clone().beyond(expected) {
            return Err(Problem::CellCount { found, expected });
        }
        let cells: Vec<Cow<'_, str>> = cells.take(expected).collect();
        let cell = |column: usize| {
            let cell = cells.get(column).map(|cell| cells::text(cell));
            cell.ok_or(Problem::CellCount { found: cells.len(), expected })
        };
        let mut row = SheetRow { line, time_ms: None, numbers: Vec::new(), texts: Vec::new() };
        for &column in &self.numbers {
            row.numbers.push(value(cell(column)?, header, column, &mut self.decimal)?);
        }
        for &column in &self.texts {
            row.texts.push(cell(column)?.to_owned());
        }
        let mut written = Written::default();
        for &(column, format) in &self.sheet.times {
            let cell = with_day(cell(column)?, format);
            format.add_to(&mut written, &cell, self.date_order, &mut self.decimal)?;
        }
        row.time_ms = written.ms.filter(|_| !written.incomplete);
        Ok(row)
    }
}

impl Iterator for SheetRows {
    type Item = Result<SheetRow, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().map_err(|fault| fault.in_file(&self.sheet.path)).transpose()
    }
}

/// Monthly samples are often dated `2024-03` or `March 2024`, which is taken as the first.
fn with_day(cell: &str, format: Format) -> Cow<'_, str> {
    let is_year = |part: &str| part.len() == 4 && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_month = |part: &str| part.chars().all(char::is_alphanumeric);
    match cell.split_once(['-', '/', ' ']).filter(|_| format.has_date()) {
        Some((year, month) | (month, year)) if is_year(year) && is_month(month) => {
            format!("{year}-{month}-01").into()
        }
        _ => cell.into(),
    }
}

fn value(
    cell: &str,
    header: &Header,
    column: usize,
    decimal: &mut Option<Decimal>,
) -> Result<Value, Problem> {
    let bound = cell.strip_prefix('<').map(cells::trim);
    match number::parse_in_file::<f32>(bound.unwrap_or(cell), decimal)? {
        Some(value) if !value.is_finite() => Ok(Value::Missing),
        Some(value) if bound.is_some() => Ok(Value::Below(value)),
        Some(value) => Ok(Value::Exactly(value)),
        None if !cell.is_empty() && header.names.iter().any(|name| name == cell) => {
            Err(Problem::HeaderChanged)
        }
        None if number::is_gap(cell) => Ok(Value::Missing),
        None => {
            Err(Problem::BadValue { column: excerpt(&header.names[column]), text: excerpt(cell) })
        }
    }
}
