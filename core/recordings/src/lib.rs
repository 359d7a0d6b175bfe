//! Sensor logs, in and out.
//!
//! [`Reader`] streams a log as a logger or a spreadsheet saved it, [`Tail`] does the same while the
//! file grows, and [`Writer`] writes the form that spillwatch exports. A log is first surveyed, as
//! far as it takes to settle its layout, and then read from its first row. What the file leaves
//! open is an [`Error`] that names the option to set, never a guess. [`Sheet`] reads a table whose
//! rows are in any order, by the columns that its caller picks.

mod cells;
mod clock;
mod date_order;
mod error;
mod header;
mod layout;
mod names;
mod number;
mod options;
mod parser;
mod reader;
mod records;
mod sheet;
mod splice;
mod stamp;
mod survey;
mod table;
mod tail;
mod timing;
mod writer;

pub use error::{Error, Problem};
pub use layout::Ignored;
pub use names::Reason;
pub use options::{DateOrder, Decimal, Options, parse_utc_offset};
pub use reader::{Reader, Row};
pub use sheet::{Sheet, SheetRow, SheetRows, Value};
pub use splice::Splice;
pub use tail::{Bookmark, Tail};
pub use writer::{Entry, Flags, Writer, write_cell};

/// The longest row, in bytes of UTF-8.
pub const MAX_ROW_BYTES: usize = 64 * 1024;
/// The most columns in a log, and so the most channels.
pub const MAX_COLUMNS: usize = 1024;
/// The most values that a `node` column may take.
pub const MAX_NODES: usize = 256;
