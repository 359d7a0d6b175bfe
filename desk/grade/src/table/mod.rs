//! A table of readings in memory, with its impossible values taken out and listed.

mod columns;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use jiff::civil::{Date, DateTime};
use jiff::{Timestamp, tz::Offset};
use serde::Serialize;
use spillwatch_recordings::{Options, Sheet, SheetRow, Value};
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Warning, warn_of};
pub use columns::Role;
use columns::{CALENDAR, Columns, STATION};

pub const MAX_ROWS: usize = 500_000;
pub(crate) const DAY_MS: i64 = 86_400_000;

/// What spreadsheets and data frames write for a station that has no code.
const NO_STATION: [&str; 7] = ["", "-", "nan", "na", "n/a", "#n/a", "null"];

pub struct Source {
    pub path: PathBuf,
    pub options: Options,
    /// Each [`Role`]'s key with the name of its column, where the name does not tell.
    pub columns: Vec<(String, String)>,
}

pub struct Table {
    /// What was asked for: a reading's key, or a column's name.
    pub inputs: Vec<String>,
    /// The column of each input.
    pub names: Vec<String>,
    pub rows: Vec<Row>,
    pub impossible: Vec<Impossible>,
    pub warnings: Vec<Warning>,
    /// How to write a row's time. `None` if the table has no dates.
    pub(crate) date_pattern: Option<&'static str>,
}

pub struct Row {
    pub line: u64,
    pub station: Option<String>,
    pub time_ms: Option<i64>,
    /// One for each input. What is missing or impossible is NaN.
    pub values: Vec<f32>,
    /// One impossible value puts the rest in doubt: often the columns have slipped.
    pub is_sound: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Impossible {
    pub line: u64,
    pub column: String,
    pub value: f32,
}

impl Row {
    /// One station under two spellings would be on both sides of a split. A data frame adds `.0` to a code.
    pub(crate) fn station_key(&self) -> Option<String> {
        let name = String::from_iter(self.station.as_deref()?.nfkc()).to_lowercase();
        let name = name.strip_suffix(".0").unwrap_or(&name).trim_end_matches('.');
        Some(Vec::from_iter(name.split_whitespace()).join(" "))
    }
}

impl Table {
    /// Has the `needed` inputs, and then those of the `optional` ones that the file has.
    pub fn read(source: &Source, needed: &[&str], optional: &[&str]) -> Result<Self, Error> {
        let sheet = Sheet::open(&source.path)?;
        let columns = Columns { names: sheet.names(), told: &source.columns };
        let (mut inputs, mut numbers, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
        for input in needed.iter().chain(optional) {
            let (place, possible) = match columns.find_input(input) {
                Err(Error::NoColumnFor { .. }) if optional.contains(input) => continue,
                found => found?,
            };
            if numbers.contains(&place) {
                return Err(Error::UsedTwice(columns.names[place].clone()));
            }
            inputs.push(input.to_string());
            numbers.push(place);
            ranges.push(possible);
        }
        let names = Vec::from_iter(numbers.iter().map(|&place| columns.names[place].clone()));

        // The year is read as a last number. The month and day are the first texts, and the station the last.
        let mut calendar = Vec::new();
        for role in CALENDAR.iter().filter(|_| !sheet.has_dates()) {
            let Some(place) = columns.find(role)? else { break };
            calendar.push(place);
        }
        let station = columns.find(&STATION)?;
        numbers.extend(calendar.first());
        let texts = calendar.iter().skip(1).copied().chain(station).collect();
        let timed = sheet.has_dates().then_some("%Y-%m-%dT%H:%M:%S");
        let date_pattern = [timed, Some("%Y"), Some("%Y-%m"), Some("%Y-%m-%d")][calendar.len()];

        let (rows, impossible, warnings) = Default::default();
        let mut table = Self { inputs, names, rows, impossible, warnings, date_pattern };
        let mut bounded = Vec::new();
        for row in sheet.rows(numbers, texts, &source.options)? {
            let mut row = row?;
            let station = station.and_then(|_| row.texts.pop());
            if !calendar.is_empty() {
                row.time_ms = take_date(&mut row)?;
            }
            if row.numbers.iter().any(|value| matches!(value, Value::Below(_))) {
                bounded.push(row.line);
            }
            // A row of units says nothing.
            let has_reading = row.numbers.iter().any(|value| *value != Value::Missing);
            if has_reading
                || row.time_ms.is_some()
                || station.as_ref().is_some_and(|it| !it.is_empty())
            {
                table.push(&row, station, &ranges)?;
            }
        }
        warn_of(
            &mut table.warnings,
            &bounded,
            "with a value such as <2, which is read as just under 2",
        );
        table.warn_of_impossible(&ranges);
        let is_midnight = |row: &Row| row.time_ms.is_none_or(|time| time % DAY_MS == 0);
        if timed.is_some() && table.rows.iter().all(is_midnight) {
            table.date_pattern = Some("%Y-%m-%d");
        }
        table.drop_empty_after(needed.len());
        Ok(table)
    }

    pub fn date_of(&self, row: &Row) -> Option<String> {
        Some(civil(row.time_ms?)?.strftime(self.date_pattern?).to_string())
    }

    fn push(
        &mut self,
        row: &SheetRow,
        station: Option<String>,
        ranges: &[RangeInclusive<f32>],
    ) -> Result<(), Error> {
        if self.rows.len() == MAX_ROWS {
            return Err(Error::TooManyRows);
        }
        let (line, known) = (row.line, self.impossible.len());
        let screen = |at: usize| match row.numbers[at] {
            Value::Exactly(value) if ranges[at].contains(&value) => value,
            // So that `<1` is on the near side of a limit of 1.
            Value::Below(value) if ranges[at].contains(&value) => value.next_down(),
            Value::Exactly(value) | Value::Below(value) => {
                self.impossible.push(Impossible { line, column: self.names[at].clone(), value });
                f32::NAN
            }
            Value::Missing => f32::NAN,
        };
        let values = (0..ranges.len()).map(screen).collect();
        let station =
            station.filter(|it| !NO_STATION.iter().any(|none| none.eq_ignore_ascii_case(it)));
        let is_sound = self.impossible.len() == known;
        self.rows.push(Row { line, station, time_ms: row.time_ms, values, is_sound });
        Ok(())
    }

    fn warn_of_impossible(&mut self, ranges: &[RangeInclusive<f32>]) {
        for (name, range) in self.names.iter().zip(ranges) {
            let own = Vec::from_iter(self.impossible.iter().filter(|it| it.column == *name));
            let Some(Impossible { value, .. }) = own.first() else { continue };
            let (least, most) = (range.start(), range.end());
            let what = format!(
                "not used: {name:?} is {value} or the like, and can only be {least} to {most}"
            );
            warn_of(&mut self.warnings, &Vec::from_iter(own.iter().map(|it| it.line)), &what);
        }
    }

    fn drop_empty_after(&mut self, needed: usize) {
        for at in (needed..self.inputs.len()).rev() {
            if self.is_empty(at) {
                self.warnings.push(Warning(Error::EmptyColumn(self.names.remove(at)).to_string()));
                self.inputs.remove(at);
                self.rows.iter_mut().for_each(|row| _ = row.values.remove(at));
            }
        }
    }

    /// Each column and value of the row that cannot be.
    pub(crate) fn impossible_in(&self, row: &Row) -> String {
        let from = self.impossible.partition_point(|it| it.line < row.line);
        let own = self.impossible[from..].iter().take_while(|it| it.line == row.line);
        Vec::from_iter(own.map(|it| format!("{} is {}", it.column, it.value))).join("; ")
    }

    pub(crate) fn is_empty(&self, input: usize) -> bool {
        self.rows.iter().all(|row| row.values[input].is_nan())
    }
}

pub(crate) fn civil(time_ms: i64) -> Option<DateTime> {
    Timestamp::from_millisecond(time_ms).ok().map(|time| Offset::UTC.to_datetime(time))
}

/// From its year, and its month and day if it has them.
fn take_date(row: &mut SheetRow) -> Result<Option<i64>, Error> {
    let Some(Value::Exactly(year)) = row.numbers.pop() else { return Ok(None) };
    if row.texts.iter().any(String::is_empty) {
        return Ok(None);
    }
    let part = |at: usize| row.texts.get(at).map_or("1", String::as_str);
    let by_name = || Date::strptime("%Y %d %b", format!("2000 1 {}", part(0).get(..3)?)).ok();
    let date = || {
        let month = part(0).parse().ok().or_else(|| by_name().map(Date::month))?;
        let is_year = year.fract() == 0.0 && (1000.0..3000.0).contains(&year);
        let date = Date::new(is_year.then_some(year as i16)?, month, part(1).parse().ok()?).ok()?;
        Offset::UTC.to_timestamp(date.into()).ok()
    };
    date().map(|time| Some(time.as_millisecond())).ok_or(Error::BadDate(row.line))
}
