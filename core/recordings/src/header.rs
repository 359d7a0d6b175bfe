//! A table's header, and which of the rows below it are data.

use serde::{Deserialize, Serialize};

use crate::cells::Cells;
use crate::number;
use crate::records::Record;
use crate::stamp::Stamp;

/// A row that starts with one of these was added in a spreadsheet.
const SUMMARIES: [&str; 8] = ["total", "totals", "sum", "average", "mean", "min", "max", "count"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub separator: u8,
    pub names: Vec<String>,
}

impl Header {
    /// The number of columns up to the last that has a name.
    pub fn width(&self) -> usize {
        self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1)
    }

    /// Blank rows, remarks, repeated headers, totals and a last row that was cut short are not.
    #[inline]
    pub fn is_data(&self, record: &Record<'_>) -> bool {
        let starts_as_value =
            matches!(record.text.as_bytes(), [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]);
        (record.ended && starts_as_value) || self.is_data_by_cells(record)
    }

    fn is_data_by_cells(&self, record: &Record<'_>) -> bool {
        let (cells, width) = (Cells::new(record.text, self.separator), self.width());
        let Some(first) = cells.clone().find(|cell| !cell.is_empty()) else { return false };
        let cut_short = !record.ended && cells.clone().count() < width;
        let alone = width > 1 && cells.clone().nth(1).is_none() && !is_value(&first);
        let is_remark = alone || first == "#" || first.starts_with("# ");
        let is_summary = SUMMARIES.iter().any(|word| word.eq_ignore_ascii_case(&first));
        let is_header = cells.take(width).eq(self.names[..width].iter().map(String::as_str));
        !(cut_short || is_remark || is_summary || is_header)
    }
}

/// Whether a cell is a number, a date or a time.
pub fn is_value(cell: &str) -> bool {
    number::spelling(cell).is_some() || Stamp::parse(cell).is_some()
}
