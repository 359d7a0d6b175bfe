//! Which columns give a row's time, and how each is written.

use serde::{Deserialize, Serialize};

use crate::error::{Problem, excerpt};
use crate::names::Meaning;
use crate::stamp::{DAY_MS, Stamp};
use crate::{DateOrder, Decimal, number};

/// Spreadsheets count days from 30 December 1899.
const SERIAL_1970: f64 = 25_569.0;
/// A number in the years 1989 to 2100 is taken to be a date, as Unix seconds or as a serial day.
const UNIX_SECONDS: std::ops::Range<f64> = 6e8..4.1e9;
const SERIAL_DAYS: std::ops::Range<f64> = 32_500.0..73_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Format {
    DateAndTime,
    Date,
    TimeOfDay,
    SerialDays,
    DayFraction,
    /// With the milliseconds in one unit.
    Unix(f64),
    Elapsed(f64),
}

/// A row's time: the sum of what its time columns hold.
#[derive(Default)]
pub struct Written {
    pub ms: Option<i64>,
    pub offset_seconds: Option<i32>,
    /// One of the columns was empty, so the rest means nothing.
    pub incomplete: bool,
}

impl Format {
    /// Judges a column by its name and its first cells.
    pub fn of(name: &str, meaning: &Meaning, cells: &[&str]) -> Option<Self> {
        let first = *cells.first()?;
        let unit = match meaning {
            Meaning::Time(unit) => Some(*unit),
            Meaning::Reading(_) | Meaning::Other(crate::Reason::Unnamed) => None,
            _ => return None,
        };
        let is_number = number::spelling(first).is_some();
        let compact = unit == Some(None) && first.bytes().all(|byte| byte.is_ascii_digit());
        if (!is_number || compact)
            && let Some(stamp) = Stamp::parse(first)
        {
            let orders = [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd];
            // A spreadsheet leaves the time out at midnight.
            let timed =
                |cell: &&str| Stamp::parse(cell).is_some_and(|s| s.time_of_day_ms.is_some());
            if orders.iter().any(|&order| stamp.local_ms(order).is_some()) {
                return match (stamp.has_date(), cells.iter().any(timed)) {
                    (true, true) => Some(Self::DateAndTime),
                    // Unless its name says otherwise, 1.2.30 is a version.
                    (true, false) => (unit.is_some() || first.len() >= 8).then_some(Self::Date),
                    (false, _) => Some(Self::TimeOfDay),
                };
            }
        }
        let values: Vec<f64> = cells.iter().map_while(|cell| number::roughly(cell)).collect();
        let rising = values.len() > 2 && values.windows(2).all(|pair| pair[0] < pair[1]);
        // `T` is as often a temperature.
        let unit = unit.or((name.eq_ignore_ascii_case("t") && rising).then_some(None))?;
        Self::of_numbers(name, unit, &values)
    }

    fn of_numbers(name: &str, unit_ms: Option<f64>, values: &[f64]) -> Option<Self> {
        let (first, last) = (*values.first()?, *values.last()?);
        let units = unit_ms.map_or(vec![1e3, 1.0, 1e-3, 1e-6], |unit| vec![unit]);
        if let Some(&unit) = units.iter().find(|&unit| UNIX_SECONDS.contains(&(first * unit / 1e3)))
        {
            return Some(Self::Unix(unit));
        }
        // No probe is read ten times a second, so steps this small are in days.
        let small_steps = (last - first).abs() < 0.1 * values.len() as f64;
        Some(match unit_ms {
            Some(unit) => Self::Elapsed(unit),
            None if SERIAL_DAYS.contains(&first)
                && (small_steps || name.to_lowercase().contains("dat")) =>
            {
                Self::SerialDays
            }
            None => Self::Elapsed(1e3),
        })
    }

    pub fn has_date(self) -> bool {
        matches!(self, Self::DateAndTime | Self::Date | Self::SerialDays | Self::Unix(_))
    }

    pub fn is_number(self) -> bool {
        !matches!(self, Self::DateAndTime | Self::Date | Self::TimeOfDay)
    }

    pub fn add_to(
        self,
        time: &mut Written,
        cell: &str,
        order: DateOrder,
        decimal: &mut Option<Decimal>,
    ) -> Result<(), Problem> {
        if is_missing(cell) {
            time.incomplete = true;
            return Ok(());
        }
        let bad = || Problem::BadTime(excerpt(cell));
        let mut number = || {
            let value = number::parse_in_file::<f64>(cell, decimal)?;
            value.or_else(|| number::roughly(cell)).ok_or_else(bad)
        };
        let ms = match self {
            Self::DateAndTime | Self::Date | Self::TimeOfDay => {
                let stamp = Stamp::parse(cell)
                    .filter(|s| s.has_date() == self.has_date())
                    .ok_or_else(bad)?;
                time.offset_seconds = stamp.offset_seconds.or(time.offset_seconds);
                stamp.local_ms(order).ok_or_else(|| Problem::BadDate(excerpt(cell)))? as f64
            }
            Self::SerialDays => days_to_ms(number()? - SERIAL_1970, cell),
            Self::DayFraction => days_to_ms(number()?, cell),
            Self::Unix(unit) => {
                time.offset_seconds = Some(0);
                number()? * unit
            }
            Self::Elapsed(unit) => number()? * unit,
        };
        // Beyond this, an f64 no longer holds every millisecond.
        if ms.abs() > 9e15 {
            return Err(bad());
        }
        *time.ms.get_or_insert(0) += (ms + 0.5_f64.copysign(ms)) as i64;
        Ok(())
    }
}

/// Empty, a word such as `NaN`, or a spreadsheet's error.
pub fn is_missing(cell: &str) -> bool {
    cell.starts_with('#') || !cell.contains(char::is_numeric)
}

/// Gives back the whole second that a spreadsheet rounded to the cell's number of decimals.
fn days_to_ms(days: f64, cell: &str) -> f64 {
    let decimals = cell.bytes().rev().take_while(u8::is_ascii_digit).count().min(12);
    let ms = days * DAY_MS as f64;
    let second = (ms / 1e3).round() * 1e3;
    if (ms - second).abs() <= DAY_MS as f64 / 10_f64.powi(decimals as i32) { second } else { ms }
}

/// A column that could give the time.
pub struct Offer {
    pub column: usize,
    pub format: Format,
    /// Whether its name says that it is a time.
    pub named: bool,
    /// Whether its first values are all under one.
    pub fractions: bool,
}

/// The column, or pair of columns, that tells the time best.
pub fn choose(mut offers: Vec<Offer>) -> Vec<(usize, Format)> {
    offers.sort_by_key(|offer| !offer.named);
    let find = |wanted: &dyn Fn(&Offer) -> bool| {
        offers.iter().find(|offer| wanted(offer)).map(|offer| (offer.column, offer.format))
    };
    let whole = find(&|o| matches!(o.format, Format::DateAndTime | Format::Unix(_)));
    let date = find(&|o| matches!(o.format, Format::Date | Format::SerialDays));
    let time_of_day = find(&|o| o.format == Format::TimeOfDay);
    let fraction = find(&|o| o.fractions && o.format == Format::Elapsed(1e3));
    let elapsed = find(&|o| matches!(o.format, Format::Elapsed(_)));
    match (whole, date, time_of_day, fraction) {
        (Some(whole), ..) => vec![whole],
        (_, Some(date), Some(time), _) => vec![date, time],
        (_, Some(date), _, Some((column, _))) => vec![date, (column, Format::DayFraction)],
        (_, Some(serial @ (_, Format::SerialDays)), ..) => vec![serial],
        _ => elapsed.or(date).or(time_of_day).into_iter().collect(),
    }
}
