//! Looks ahead in a log for what its header cannot tell: which columns hold numbers, which decimal
//! mark they use, and the order of its dates. It stops as soon as all three are known.

use crate::cells::Cells;
use crate::date_order::Candidates;
use crate::error::{Fault, Problem, excerpt};
use crate::header::Header;
use crate::layout::Role;
use crate::number::{self, Spelling};
use crate::records::{Record, Records};
use crate::stamp::Stamp;
use crate::timing::{Format, Written};
use crate::{DateOrder, Decimal, Options, names};

/// So many rows vote on the decimal mark, so that one odd cell does not decide it.
const VOTING_ROWS: usize = 8;

pub struct Findings {
    pub has_numbers: Vec<bool>,
    pub decimal: Option<Decimal>,
    pub date_order: DateOrder,
}

/// A cell that a message may have to point at.
type Example = Option<(u64, String)>;

struct Survey<'a> {
    roles: &'a [Role],
    header: &'a Header,
    options: &'a Options,
    has_numbers: Vec<bool>,
    /// An s::can logger writes three decimals, and no thousands.
    never_grouped: bool,
    points: usize,
    commas: usize,
    ambiguous_number: Example,
    dates: Candidates,
    first_date: Example,
    rows: usize,
}

pub fn run(
    records: &mut Records,
    header: &Header,
    roles: &[Role],
    options: &Options,
) -> Result<Findings, Fault> {
    let mut survey = Survey {
        roles,
        header,
        options,
        has_numbers: vec![false; roles.len()],
        never_grouped: header.names.iter().any(|name| names::is_scan_status(name)),
        points: 0,
        commas: 0,
        ambiguous_number: None,
        dates: Candidates::default(),
        first_date: None,
        rows: 0,
    };
    let mut columns = roles.len();
    while columns > 0 {
        columns = records.preview(|record| survey.see(&record, columns))?.unwrap_or(0);
    }
    survey.conclude(records.is_followed())
}

impl Survey<'_> {
    /// Looks at a row's first `columns`, and says how many are worth a look in the next.
    fn see(&mut self, record: &Record<'_>, columns: usize) -> usize {
        if !self.header.is_data(record) {
            return columns;
        }
        let line = record.line;
        self.rows += 1;
        let marks_wanted = self.rows <= VOTING_ROWS || self.decimal().is_none();
        let dates_wanted = self.options.date_order.is_none() && !self.dates.settled();
        let (mut date, mut time_of_day) = (None, Written::default());
        let mut cells = Cells::new(record.text, self.header.separator);
        let mut open = 0;
        for (column, &role) in self.roles[..columns].iter().enumerate() {
            // A whole number tells nothing new about a column that has had a number.
            if self.has_numbers[column] && cells.plain_number(None).is_some() {
                continue;
            }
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
            Some(Spelling::Ambiguous) if self.never_grouped && cell.contains('.') => {
                self.points += 1
            }
            Some(Spelling::Ambiguous) if self.never_grouped => self.commas += 1,
            // Where commas separate cells, a point is a decimal point until a comma says otherwise.
            Some(Spelling::Ambiguous) if self.header.separator != b',' || cell.contains(',') => {
                self.ambiguous_number.get_or_insert_with(|| (line, excerpt(cell)));
            }
            Some(_) => {}
            None => return number::is_dressed_up(cell),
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
            (0, 0) => (self.header.separator == b',' && self.ambiguous_number.is_none())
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
        Ok(Findings { has_numbers: self.has_numbers, decimal, date_order })
    }
}
