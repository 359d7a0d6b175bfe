//! Grades the rows of a table, by the rule or by a model.

use spillwatch_classify::Points;

use super::{Kind, Model};
use crate::river::forecast::{Forecaster, recent};
use crate::river::history::{History, histories};
use crate::river::{Period, features, rule};
use crate::table::{Row, Source, Table};
use crate::turbidity::{FILLED, class_names, has_any};
use crate::{Error, Warning, warn_of};

pub const UNKNOWN: &str = "unknown";
const FAR: &str = "far from all that the model was trained on; are the units the same?";

/// Of a row's values.
type Test<'a> = &'a dyn Fn(&[f32]) -> bool;

pub struct Grades {
    pub grades: Vec<Grade>,
    /// The name of each of a grade's `details`.
    pub details: Vec<String>,
    pub warnings: Vec<Warning>,
}

/// Of a row, or of the period after a station's last.
pub struct Grade {
    /// Of the row, or of the last one that the forecast rests on.
    pub line: u64,
    pub station: Option<String>,
    pub time: Option<String>,
    /// `None` is unknown.
    pub class: Option<&'static str>,
    pub details: Vec<Detail>,
}

pub enum Detail {
    Text(String),
    Number(f32),
}

/// India's class for each row, and the readings that keep it from a better one.
pub fn by_rule(source: &Source) -> Result<Grades, Error> {
    let table = Table::read(source, &rule::READINGS, &[])?;
    let grade = |row: &Row| {
        let limiting =
            if row.is_sound { rule::limiting(&row.values).join(" ") } else { String::new() };
        (official(row), vec![Detail::Text(limiting)])
    };
    Ok(each_row(&table, &["limited_by"], table.rows.iter().map(grade)))
}

fn official(row: &Row) -> Option<&'static str> {
    rule::class(&row.values).filter(|_| row.is_sound).map(river_class)
}

fn river_class(class: u8) -> &'static str {
    rule::CLASSES[usize::from(class)]
}

fn each_row(
    table: &Table,
    details: &[&str],
    answers: impl Iterator<Item = (Option<&'static str>, Vec<Detail>)>,
) -> Grades {
    let grade = |(row, (class, details)): (&Row, (_, Vec<_>))| Grade {
        line: row.line,
        station: row.station.clone(),
        time: table.date_of(row),
        class,
        details: details.into_iter().chain([Detail::Text(table.impossible_in(row))]).collect(),
    };
    let grades = Vec::from_iter(table.rows.iter().zip(answers).map(grade));
    let open =
        table.rows.iter().zip(&grades).filter(|(row, grade)| row.is_sound && grade.class.is_none());
    let mut warnings = table.warnings.clone();
    warn_of(
        &mut warnings,
        &Vec::from_iter(open.map(|(row, _)| row.line)),
        "of unknown class, for want of a reading",
    );
    Grades {
        grades,
        details: details.iter().chain(&["impossible"]).map(ToString::to_string).collect(),
        warnings,
    }
}

impl Model {
    pub fn apply(&self, source: &Source) -> Result<Grades, Error> {
        let table =
            Table::read(source, &Vec::from_iter(self.inputs.iter().map(String::as_str)), &[])?;
        let (mut grades, is_far): (_, Test) = match &self.kind {
            Kind::River(grader) => {
                let grade = |row: &Row| {
                    let is_usable = row.is_sound && rule::is_complete(&row.values);
                    let class =
                        is_usable.then(|| river_class(grader.class(&features(&row.values))));
                    (class, vec![Detail::Text(official(row).unwrap_or(UNKNOWN).into())])
                };
                (each_row(&table, &["by_rule"], table.rows.iter().map(grade)), &|it| {
                    grader.scale.is_far(&features(it))
                })
            }
            Kind::Forecast { period, forecaster } => {
                (forecasts(&table, *period, forecaster)?, &|it| {
                    forecaster.scale.is_far(&features(it))
                })
            }
            Kind::Turbidity { limits, scale, network } => {
                let points = Points::of(
                    self.inputs.len(),
                    table.rows.iter().map(|row| scale.apply(&row.values)),
                );
                let grade = |(row, class): (&Row, u8)| {
                    let is_usable = row.is_sound && has_any(&row.values);
                    (is_usable.then(|| class_names(*limits)[usize::from(class)]), Vec::new())
                };
                let mut grades = each_row(
                    &table,
                    &[],
                    table.rows.iter().zip(network.classes(&points)).map(grade),
                );
                let is_gapped =
                    |values: &[f32]| has_any(values) && values.iter().any(|it| it.is_nan());
                warn_of(&mut grades.warnings, &lines_where(&table, &is_gapped), FILLED);
                (grades, &|it| scale.is_far(it))
            }
        };
        warn_of(&mut grades.warnings, &lines_where(&table, is_far), FAR);
        Ok(grades)
    }
}

fn lines_where(table: &Table, holds: Test) -> Vec<u64> {
    table.rows.iter().filter(|row| row.is_sound && holds(&row.values)).map(|row| row.line).collect()
}

fn forecasts(table: &Table, period: Period, forecaster: &Forecaster) -> Result<Grades, Error> {
    let mut warnings = table.warnings.clone();
    let (histories, _) = histories(table, Some(period), &mut warnings)?;
    let grade = |History { station, visits }: History| {
        let (last, values) = (visits.last()?, forecaster.next(&recent(&visits)));
        Some(Grade {
            line: last.line,
            station,
            time: Some(period.start(last.number + 1)),
            class: rule::class(&values).map(river_class),
            details: values.into_iter().map(Detail::Number).collect(),
        })
    };
    Ok(Grades {
        grades: histories.into_iter().filter_map(grade).collect(),
        details: table.inputs.clone(),
        warnings,
    })
}
