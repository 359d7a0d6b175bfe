//! Prints a paper's tables as they came out, with its own figures beside them.

use std::io::{self, Write};

use serde_json::json;
use spillwatch_drawing::words::{NONE, number};
use spillwatch_learn::protocol::{Experiment, Row};

use crate::columns::print_columns;
use crate::report::findings;

/// Each column's measured figure, and the published one if there is any.
pub fn cells(row: &Row) -> impl Iterator<Item = (String, Option<String>)> {
    let show = |value: f64| match value.abs() {
        _ if value.is_nan() => None,
        1e-300..0.001 => Some(number(value, 2)),
        _ => Some(format!("{value:.4}")),
    };
    row.measured.iter().zip(&row.published).map(move |(&measured, &published)| {
        (show(measured).unwrap_or(NONE.into()), show(published))
    })
}

pub fn print_tables(
    out: &mut dyn Write,
    experiment: &Experiment,
    simulated: bool,
) -> io::Result<()> {
    for table in &experiment.tables {
        let mut rows =
            vec![Vec::from_iter([""].iter().chain(&table.columns).map(|it| it.to_string()))];
        for row in &table.rows {
            rows.push(
                [row.name.clone()]
                    .into_iter()
                    .chain(cells(row).map(|(measured, _)| measured))
                    .collect(),
            );
            if cells(row).any(|(_, published)| published.is_some()) {
                rows.push(
                    ["  published".into()]
                        .into_iter()
                        .chain(cells(row).map(|(_, it)| it.unwrap_or(NONE.into())))
                        .collect(),
                );
            }
        }
        writeln!(out, "{}", table.title)?;
        print_columns(out, &rows)?;
        writeln!(out)?;
    }
    let remarks =
        experiment.setup.iter().map(String::as_str).chain(simulated.then_some(findings::SIMULATED));
    remarks.into_iter().try_for_each(|remark| writeln!(out, "{remark}"))
}

pub fn print_json(out: &mut dyn Write, experiment: &Experiment, simulated: bool) -> io::Result<()> {
    for table in &experiment.tables {
        for Row { name, measured, published } in &table.rows {
            let line = json!({
                "kind": "row", "table": table.title, "name": name, "columns": table.columns,
                "measured": measured, "published": published, "simulated": simulated,
            });
            writeln!(out, "{line}")?;
        }
    }
    let Experiment { setup, departures, .. } = experiment;
    writeln!(
        out,
        "{}",
        json!({ "kind": "summary", "setup": setup, "departures": departures, "simulated": simulated })
    )
}
