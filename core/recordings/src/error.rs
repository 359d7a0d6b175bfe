//! Why a log, or one of its lines, cannot be read.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::table::HEAD_ROWS;
use crate::{MAX_COLUMNS, MAX_NODES, MAX_ROW_BYTES};

#[derive(Debug)]
pub struct Error {
    pub path: PathBuf,
    /// Counted from 1. `None` if the problem is with the file as a whole.
    pub line: Option<u64>,
    pub problem: Problem,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        write!(f, ": {}", self.problem)
    }
}

impl std::error::Error for Error {}

/// The messages name each option both as a flag and as a key of the gateway's config.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Io(io::Error),
    #[error("the row is longer than the limit of {MAX_ROW_BYTES} bytes")]
    RowTooLong,
    #[error("a quoted cell starts here and is never closed")]
    OpenQuote,
    #[error("the table has more than the limit of {MAX_COLUMNS} columns")]
    TooManyColumns,
    #[error("the node column names more than the limit of {MAX_NODES} nodes")]
    TooManyNodes,
    #[error(
        "no table of readings: the first {HEAD_ROWS} rows must hold a row of column names and, \
         below it, a row of numbers with as many cells (save a workbook as CSV first)"
    )]
    NoTable,
    #[error("no channel: no column of readings holds a number")]
    NoChannels,
    #[error("no channel is named {name:?}; {hint}")]
    UnknownChannel { name: String, hint: String },
    #[error(
        "two channels are named {0:?}; rename one, or list the others with --channels (config: channels)"
    )]
    RepeatedChannel(String),
    #[error(
        "column {0:?} was empty at first and now holds numbers; to read it, list it with the others in --channels (config: channels)"
    )]
    LateChannel(String),
    #[error("the row has {found} cells, but the header has {expected}")]
    CellCount { found: usize, expected: usize },
    #[error(
        "{text:?} in column {column:?} is not a number as this file writes them; correct it, set \
         --decimal (config: decimal), or leave the column out of --channels (config: channels)"
    )]
    BadNumber { column: String, text: String },
    #[error(
        "{text:?} in column {column:?} is not a number as this table writes them; correct it, or set --decimal"
    )]
    BadValue { column: String, text: String },
    #[error(
        "{0:?} may have decimals or thousands, and no other number tells which; \
         set --decimal (config: decimal) to point or comma"
    )]
    AmbiguousNumber(String),
    #[error("{0:?} is not a time like the others; write it as 2024-01-31 13:45:00")]
    BadTime(String),
    #[error(
        "{0:?} is not a date in the order of the others; correct it, or set --date-order (config: date_order)"
    )]
    BadDate(String),
    #[error(
        "{0:?} is a date in more than one order, and no other row tells which; \
         set --date-order (config: date_order) to dmy, mdy or ymd"
    )]
    AmbiguousDate(String),
    #[error("the columns change here; save the rows from here on as a file of their own")]
    HeaderChanged,
    #[error("the times run backwards; sort the rows with the oldest first")]
    NewestFirst,
}

/// An [`Error`] on its way up to where the path is known.
pub(crate) struct Fault(pub Option<u64>, pub Problem);

impl Fault {
    pub fn in_file(self, path: &Path) -> Error {
        Error { path: path.to_owned(), line: self.0, problem: self.1 }
    }
}

impl Problem {
    pub(crate) fn at(self, line: u64) -> Fault {
        Fault(Some(line), self)
    }
}

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Self {
        Self(None, problem)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Problem::Io(error).into()
    }
}

/// As much of a cell as a message should quote.
pub(crate) fn excerpt(cell: &str) -> String {
    cell.chars().take(48).collect()
}
