//! Looks ahead in a log for what its header cannot tell: which columns hold numbers, which decimal
//! mark they use, and the order of its dates. It stops as soon as all three are known.

use crate::cells::Cells;
use crate::date_order::Candidates;
use crate::error::{Fault, Problem, excerpt};
use crate::layout::Role;
use crate::number::{self, Spelling};
use crate::records::Records;
use crate::stamp::Stamp;
use crate::timing::{Format, Written};
use crate::{DateOrder, Decimal, Options};

/// So many rows vote on the decimal mark, and show which way time runs.
const FIRST_ROWS: usize = 8;

pub struct Findings {
    pub has_numbers: Vec<bool>,
    pub decimal: Option<Decimal>,
    pub date_order: DateOrder,
}

/// A cell that a message may have to point at.
type Example = Option<(u64, String)>;

struct Survey<'a> {
    roles: &'a [Role],
    separator: u8,
    options: &'a Options,
    has_numbers: Vec<bool>,
    points: usize,
    commas: usize,
    ambiguous_number: Example,
    dates: Candidates,
    first_date: Example,
    first_rows: Vec<(u64, String)>,
}

pub fn run(
    records: &mut Records,
    separator: u8,
    roles: &[Role],
    options: &Options,
) -> Result<Findings, Fault> {
    let mut survey = Survey {
        roles,
        separator,
        options,
        has_numbers: vec![false; roles.len()],
        points: 0,
        commas: 0,
        ambiguous_number: None,
        dates: Candidates::default(),
        first_date: None,
        first_rows: Vec::new(),
    };
    let followed = records.is_followed();
    let mut columns = roles.len();
    while columns > 0 {
        match records.next() {
            Ok(Some(record)) => columns = survey.see(record.text, record.line, columns),
            Ok(None) => break,
            // A follower reports a bad line when it gets there, and goes on.
            Err(Fault(Some(_), _)) if followed => {}
            Err(fault) => return Err(fault),
        }
    }
    survey.conclude(records.growing)
}

impl Survey<'_> {
    /// Looks at a row's first `columns`, and says how many are worth a look in the next.
    fn see(&mut self, row: &str, line: u64, columns: usize) -> usize {
        if self.first_rows.len() < FIRST_ROWS && row.contains(char::is_numeric) {
            self.first_rows.push((line, row.to_owned()));
        }
        let early = self.first_rows.len() < FIRST_ROWS;
        let marks_wanted = early || self.decimal().is_none();
        let dates_wanted = self.options.date_order.is_none() && !self.dates.settled();
        let (mut date, mut time_of_day) = (None, Written::default());
        let mut cells = Cells::new(row, self.separator);
        let mut open = 0;
        for (column, &role) in self.roles[..columns].iter().enumerate() {
            let cell = cells.next().unwrap_or_default();
            match role {
                Role::Silent if marks_wanted || !self.has_numbers[column] => {
                    self.has_numbers[column] |= self.see_number(&cell, line);
                }
                Role::Time(Format::Date | Format::DateAndTime) if dates_wanted => date = Some(cell),
                Role::Time(format @ Format::TimeOfDay) if dates_wanted => {
                    let _ = format.add_to(&mut time_of_day, &cell, DateOrder::Ymd, &mut None);
                }
                Role::Time(format) if marks_wanted && format.is_number() => {
                    self.see_number(&cell, line);
                }
                _ => continue,
            }
            open = column + 1;
        }
        if let Some(cell) = date {
            self.see_date(&cell, time_of_day.ms.unwrap_or(0), line);
        }
        if marks_wanted { self.roles.len() } else { open }
    }

    fn see_number(&mut self, cell: &str, line: u64) -> bool {
        match number::spelling(cell) {
            Some(Spelling::Only(Decimal::Point)) => self.points += 1,
            Some(Spelling::Only(Decimal::Comma)) => self.commas += 1,
            // Where commas separate cells, a point is a decimal point until a comma says otherwise.
            Some(Spelling::Ambiguous) if self.separator != b',' || cell.contains(',') => {
                self.ambiguous_number.get_or_insert_with(|| (line, excerpt(cell)));
            }
            Some(_) => {}
            None => return false,
        }
        true
    }

    fn see_date(&mut self, cell: &str, time_of_day_ms: i64, line: u64) {
        if let Some(stamp) = Stamp::parse(cell).filter(Stamp::has_date) {
            self.dates.see(&stamp, time_of_day_ms);
            self.first_date.get_or_insert_with(|| (line, excerpt(cell)));
        }
    }

    fn decimal(&self) -> Option<Decimal> {
        self.options.decimal.or(match (self.points, self.commas) {
            (0, 0) => (self.separator == b',' && self.ambiguous_number.is_none())
                .then_some(Decimal::Point),
            (points, commas) if points >= commas => Some(Decimal::Point),
            _ => Some(Decimal::Comma),
        })
    }

    fn conclude(mut self, growing: bool) -> Result<Findings, Fault> {
        let decimal = self.decimal();
        if let (None, Some((line, cell))) = (decimal, self.ambiguous_number.take()) {
            return Err(Problem::AmbiguousNumber(cell).at(line));
        }
        let Some(date_order) = self.options.date_order.or(self.dates.conclude(growing)) else {
            let (line, cell) = self.first_date.unwrap_or_default();
            return Err(Problem::AmbiguousDate(cell).at(line));
        };
        let times: Vec<i64> =
            self.first_rows.iter().filter_map(|(_, row)| self.time_of(row, date_order)).collect();
        let steps_back = times.windows(2).filter(|pair| pair[1] < pair[0]).count();
        if steps_back >= 3 && times.is_sorted_by(|earlier, later| earlier >= later) {
            return Err(Problem::NewestFirst.at(self.first_rows[1].0));
        }
        Ok(Findings { has_numbers: self.has_numbers, decimal, date_order })
    }

    fn time_of(&self, row: &str, order: DateOrder) -> Option<i64> {
        let mut time = Written::default();
        for (role, cell) in self.roles.iter().zip(Cells::new(row, self.separator)) {
            if let Role::Time(format) = role {
                format.add_to(&mut time, &cell, order, &mut self.decimal()).ok()?;
            }
        }
        time.ms
    }
}
