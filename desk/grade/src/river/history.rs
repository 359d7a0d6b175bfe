//! Each station's readings, period by period.

use std::collections::BTreeMap;
use std::str::FromStr;

use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use spillwatch_fit::metrics::{Spread, quantile};

use super::complete_rows;
use crate::table::{DAY_MS, Row, Table, civil};
use crate::{Error, Warning, warn_of};

/// A Monday and a New Year's Day, from which periods are counted.
const FIRST_DAY: Date = Date::constant(2001, 1, 1);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl FromStr for Period {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let period = Self::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(text));
        period.ok_or("expected day, week, month, quarter or year")
    }
}

impl Period {
    const ALL: [Self; 5] = [Self::Day, Self::Week, Self::Month, Self::Quarter, Self::Year];

    pub fn name(self) -> &'static str {
        match self {
            Period::Day => "day",
            Period::Week => "week",
            Period::Month => "month",
            Period::Quarter => "quarter",
            Period::Year => "year",
        }
    }

    /// In months and in days, of which one is zero.
    fn length(self) -> (i64, i64) {
        match self {
            Period::Day => (0, 1),
            Period::Week => (0, 7),
            Period::Month => (1, 0),
            Period::Quarter => (3, 0),
            Period::Year => (12, 0),
        }
    }

    fn number(self, date: Date) -> i64 {
        let months = i64::from(date.year() - FIRST_DAY.year()) * 12 + i64::from(date.month() - 1);
        match self.length() {
            (0, days) => (date.duration_since(FIRST_DAY).as_hours() / 24).div_euclid(days),
            (length, _) => months.div_euclid(length),
        }
    }

    /// The year, month or day in which the period of this number begins.
    pub(crate) fn start(self, number: i64) -> String {
        let (span, pattern) = match self.length() {
            (0, days) => ((number * days).days(), "%Y-%m-%d"),
            (months, _) => ((number * months).months(), if months == 12 { "%Y" } else { "%Y-%m" }),
        };
        FIRST_DAY.saturating_add(span).strftime(pattern).to_string()
    }

    /// The one nearest to the usual time between a station's samples.
    fn usual<'a>(stations: impl Iterator<Item = &'a Vec<(i64, &'a Row)>>) -> Self {
        let gaps =
            stations.flat_map(|rows| rows.windows(2).map(|pair| (pair[1].0 - pair[0].0) as f32));
        match quantile(&Vec::from_iter(gaps.filter(|&gap| gap > 0.0)), 0.5) / DAY_MS as f32 {
            ..4.0 => Period::Day,
            ..12.0 => Period::Week,
            ..55.0 => Period::Month,
            ..150.0 => Period::Quarter,
            _ => Period::Year,
        }
    }
}

pub struct History {
    pub station: Option<String>,
    /// The oldest first.
    pub visits: Vec<Visit>,
}

/// A station's mean readings in one period.
pub struct Visit {
    pub number: i64,
    pub line: u64,
    pub values: Vec<f32>,
}

/// A table that names no station is taken to be of one.
pub fn histories(
    table: &Table,
    period: Option<Period>,
    warnings: &mut Vec<Warning>,
) -> Result<(Vec<History>, Period), Error> {
    table.date_pattern.ok_or(Error::NoDates)?;
    let has_stations = table.rows.iter().any(|row| row.station.is_some());
    let (mut stations, mut unplaced) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for row in complete_rows(table, warnings) {
        match row
            .time_ms
            .filter(|&time| civil(time).is_some() && row.station.is_some() == has_stations)
        {
            Some(time) => stations.entry(row.station_key()).or_default().push((time, row)),
            None => unplaced.push(row.line),
        }
    }
    warn_of(warnings, &unplaced, "not used: no station or no date");
    stations.values_mut().for_each(|rows| rows.sort_by_key(|&(time, _)| time));
    let period = period.unwrap_or_else(|| Period::usual(stations.values()));
    let number = |time: i64| civil(time).map_or(0, |time| period.number(time.date()));
    let visit = |rows: &[(i64, &Row)]| {
        let mean = |at: usize| {
            Spread::of(&Vec::from_iter(rows.iter().map(|(_, row)| row.values[at].into()))).mean
                as f32
        };
        Visit {
            number: number(rows[0].0),
            line: rows[0].1.line,
            values: (0..table.inputs.len()).map(mean).collect(),
        }
    };
    let history = |rows: &Vec<(i64, &Row)>| History {
        station: rows[0].1.station.clone(),
        visits: rows.chunk_by(|one, next| number(one.0) == number(next.0)).map(visit).collect(),
    };
    Ok((stations.values().map(history).collect(), period))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_period_after_the_last_of_a_year_begins_in_the_next() {
        let next =
            Period::ALL.map(|period| period.start(period.number(Date::constant(1999, 12, 31)) + 1));
        assert_eq!(next, ["2000-01-01", "2000-01-03", "2000-01", "2000-01", "2000"]);
    }
}
