//! Which table to read, and what it does not say of itself.

use std::path::PathBuf;

use spillwatch_grade::Error;
use spillwatch_grade::table::{Role, Source};
use spillwatch_recordings::{DateOrder, Decimal, Options};

const HEADING: &str = "Reading the table";

#[derive(clap::Args)]
pub struct TableOptions {
    /// Delimited text with a header, and one sample in each row
    table: PathBuf,

    /// Which column holds what, where its name does not tell; may be repeated
    #[arg(long, help_heading = HEADING, value_name = "ROLE=NAME", value_parser = parse_column)]
    column: Vec<(String, String)>,

    /// Order of day, month and year, where the dates leave it open
    #[arg(long, help_heading = HEADING, value_name = "dmy|mdy|ymd")]
    date_order: Option<DateOrder>,

    /// Decimal mark, where the numbers leave it open
    #[arg(long, help_heading = HEADING, value_name = "point|comma")]
    decimal: Option<Decimal>,
}

impl TableOptions {
    pub fn source(&self) -> Source {
        let options =
            Options { date_order: self.date_order, decimal: self.decimal, ..Options::default() };
        Source { path: self.table.clone(), options, columns: self.column.clone() }
    }

    /// Names the table, unless the error does.
    pub fn blame(&self, error: Error) -> anyhow::Error {
        match error {
            Error::Unreadable(error) => error.into(),
            error => anyhow::Error::new(error).context(self.table.display().to_string()),
        }
    }
}

fn parse_column(text: &str) -> Result<(String, String), String> {
    let column = text.split_once('=').and_then(|(key, name)| {
        let role = Role::all().find(|role| role.key.eq_ignore_ascii_case(key.trim()))?;
        Some((role.key.into(), name.into()))
    });
    let keys = Vec::from_iter(Role::all().map(|role| role.key));
    column.ok_or_else(|| format!("expected ROLE=NAME, where ROLE is one of {}", keys.join(", ")))
}
