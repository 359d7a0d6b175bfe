//! Grades water from a table of readings, by two published methods and the plain ones that they must beat.
//!
//! The same table, settings and seed give the same result, on any number of cores.

mod error;
pub mod evaluate;
pub mod fuzzy;
pub mod model;
pub mod river;
mod scale;
pub mod search;
mod split;
mod study;
pub mod table;
pub mod turbidity;

use serde::Serialize;

pub use error::Error;
pub use split::Split;
pub use study::{Study, Subject};

/// Fewer rows than this are not learned from.
pub const MIN_ROWS: usize = 20;

#[derive(Clone, Debug)]
pub enum Task {
    /// A sample's class, from its own readings.
    River,
    /// A station's next period, from its earlier ones. With no period, the table's usual one.
    Forecast(Option<river::Period>),
    Turbidity(turbidity::Settings),
}

/// Something that the user should know of a table, and that does not stop the work.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Warning(pub String);

impl Task {
    pub fn name(&self) -> &'static str {
        match self {
            Task::River => "river",
            Task::Forecast(_) => "forecast",
            Task::Turbidity(_) => "turbidity",
        }
    }

    /// Reads the columns that it learns from.
    pub fn read(&self, source: &table::Source) -> Result<table::Table, Error> {
        match self {
            Task::River | Task::Forecast(_) => river::read(source),
            Task::Turbidity(settings) => turbidity::read(source, &settings.inputs),
        }
    }
}

/// Warns of the rows on `lines`, if there are any. `what` follows their count.
fn warn_of(warnings: &mut Vec<Warning>, lines: &[u64], what: &str) {
    if let Some(first) = lines.iter().min() {
        let rows = spillwatch_drawing::words::count(lines.len(), "row");
        warnings.push(Warning(format!("{rows} {what} (first on line {first})")));
    }
}
