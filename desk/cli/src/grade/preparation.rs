//! Reads a table for a task, and says what became of its rows.

use std::io::{self, Write};

use serde_json::{Value, json};
use spillwatch_drawing::words::count;
use spillwatch_grade::table::Impossible;
use spillwatch_grade::{Error, Split, Study, Subject, Task, Warning};

use super::table_options::TableOptions;
use crate::progress::{self, plain};

pub struct Preparation {
    pub study: Study,
    rows_read: usize,
    impossible: Vec<Impossible>,
    warnings: Vec<Warning>,
}

impl Preparation {
    /// Prints the warnings even if it fails, since they say where the rows went.
    pub fn new(task: Task, options: &TableOptions) -> Result<Self, Error> {
        let table = progress::during("Reading the table", || task.read(&options.source()))?;
        let mut warnings = table.warnings.clone();
        let study = Study::new(task, &table, &mut warnings);
        super::warn(&warnings);
        Ok(Self {
            study: study?,
            rows_read: table.rows.len(),
            impossible: table.impossible,
            warnings,
        })
    }

    pub fn split_by(&mut self, asked: Option<Split>) -> Result<Split, Error> {
        let known = self.warnings.len();
        let split = self.study.split_by(asked, &mut self.warnings);
        super::warn(&self.warnings[known..]);
        split
    }

    pub fn print_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Study { columns, classes, subject, .. } = &self.study;
        let counts = self.study.counts();
        let cases = match subject {
            Subject::Forecast(period) => format!("next {}", period.name()),
            _ => "usable row".into(),
        };
        write!(
            out,
            "{} read: {}",
            count(self.rows_read, "row"),
            count(counts.iter().sum(), &cases)
        )?;
        match self.study.stations() {
            0 => writeln!(out)?,
            stations => writeln!(out, " at {}", count(stations, "station"))?,
        }
        writeln!(out, "Inputs: {}", plain(&columns.join("; ")))?;
        let sizes = classes.iter().zip(counts).map(|(class, size)| format!("{class} {size}"));
        write!(out, "Classes: {}", Vec::from_iter(sizes).join(", "))?;
        match subject {
            Subject::Turbidity([low, high]) => writeln!(out, "; parted at {low} and {high} NTU"),
            _ => writeln!(out),
        }
    }

    /// One line for each impossible value, and then the summary with `more` in it.
    pub fn print_json(&self, out: &mut dyn Write, mut more: Value) -> io::Result<()> {
        for Impossible { line, column, value } in &self.impossible {
            let value = shortest(*value);
            writeln!(
                out,
                "{}",
                json!({ "kind": "impossible", "line": line, "column": column, "value": value })
            )?;
        }
        let study = &self.study;
        more["kind"] = "summary".into();
        more["task"] = study.task.name().into();
        more["rows"] = self.rows_read.into();
        more["stations"] = study.stations().into();
        more["columns"] = json!(study.columns);
        more["classes"] = json!(study.classes);
        more["cases"] = json!(study.counts());
        more["warnings"] = json!(self.warnings);
        match study.subject {
            Subject::River => {}
            Subject::Forecast(period) => more["period"] = json!(period),
            Subject::Turbidity(limits) => more["limits"] = json!(limits.map(shortest)),
        }
        writeln!(out, "{more}")
    }
}

/// Widened as it is written, so that 14.2 does not become 14.199999809.
pub fn shortest(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(f64::NAN)
}
