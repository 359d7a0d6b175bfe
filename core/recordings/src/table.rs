//! Finds the table among a file's first rows: its separator, its header and where its data starts.

use std::collections::BTreeSet;

use crate::MAX_COLUMNS;
use crate::cells::{Cells, SEPARATORS, trim};
use crate::error::{Fault, Problem};
use crate::header::{Header, is_value};
use crate::names::{self, Meaning};
use crate::records::{Position, Records};

/// How many rows that are not blank are searched for the header.
pub const HEAD_ROWS: usize = 64;
/// How many rows of values are enough to know a table by.
const SAMPLE_ROWS: usize = 16;
const UNITS: [&str; 14] = [
    "unit", "units", "s", "sec", "ms", "ts", "ppm", "ntu", "fnu", "mv", "ohm", "counts", "degc",
    "deg c",
];
const GAP_WORDS: [&str; 8] = ["nan", "na", "n/a", "#n/a", "null", "none", "bad", "inf"];
pub struct Table {
    pub header: Header,
    pub header_line: u64,
    pub data_start: Position,
    /// The first rows of values.
    pub sample: Vec<Vec<String>>,
}

struct HeadRow {
    text: String,
    line: u64,
    end: Position,
}

/// A row as one separator would cut it.
struct Shape {
    cells: Vec<String>,
    /// Up to the last cell that is not empty.
    filled: usize,
    values: usize,
}

/// `None` if the file ends before a table is seen.
pub fn find(records: &mut Records) -> Result<Option<Table>, Fault> {
    let mut head: Vec<HeadRow> = Vec::new();
    while head.len() < HEAD_ROWS
        && let Some((text, line)) = records.preview(|row| (row.text.to_owned(), row.line))?
    {
        // A probe that is warming up may write the same row of gaps for a long time.
        let more_gaps =
            !text.contains(char::is_numeric) && head.last().is_some_and(|last| last.text == text);
        let blank =
            text.bytes().all(|byte| byte <= b' ' || byte == b'"' || SEPARATORS.contains(&byte));
        if !blank && !more_gaps {
            head.push(HeadRow { text, line, end: records.position() });
        }
    }
    let declared = head.first().and_then(|row| declared_separator(&row.text));
    let rows = &head[usize::from(declared.is_some())..];
    let used = |&separator: &u8| {
        separator == SEPARATORS[0]
            || rows.iter().any(|row| memchr::memchr(separator, row.text.as_bytes()).is_some())
    };
    let separators =
        declared.map_or_else(|| SEPARATORS.into_iter().filter(used).collect(), |s| vec![s]);
    // The right separator is the one that sets the most values free.
    let tables = separators.into_iter().rev().filter_map(|separator| table(rows, separator));
    match tables.max_by_key(|&(values, _)| values) {
        Some((_, table)) if table.header.names.len() > MAX_COLUMNS => {
            Err(Problem::TooManyColumns.at(table.header_line))
        }
        None if head.len() == HEAD_ROWS => Err(Problem::NoTable.into()),
        best => Ok(best.map(|(_, table)| table)),
    }
}

fn declared_separator(row: &str) -> Option<u8> {
    match row.trim_start_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator @ ..0x80, ..] => Some(*separator),
        _ => None,
    }
}

/// The table that `separator` makes of the rows, and the number of values in its sample.
fn table(rows: &[HeadRow], separator: u8) -> Option<(usize, Table)> {
    let mut shapes: Vec<Shape> = Vec::new();
    for row in rows {
        shapes.push(Shape::new(&row.text, separator));
        if shapes.iter().rev().take_while(|shape| shape.is_mostly_values()).count() == SAMPLE_ROWS {
            break;
        }
    }
    let sample = |header: usize| {
        let shapes = &shapes;
        shapes[header + 1..].iter().filter(move |row| row.fits(&shapes[header])).take(SAMPLE_ROWS)
    };
    // Titles, export details and group names have fewer names than the header, and units have no
    // more. Of rows that are otherwise alike, the one nearest to the values wins.
    let header = (0..shapes.len())
        .filter(|&index| shapes[index].may_be_header() && sample(index).next().is_some())
        .max_by_key(|&index| {
            let shape = &shapes[index];
            let repeated = shapes[..index].iter().any(|earlier| earlier.cells == shape.cells);
            (
                shape.distinct_names(),
                shape.names_a_time(),
                !shape.is_units(),
                !repeated,
                sample(index).count(),
            )
        })?;
    // Where rows have a time, one with neither a time nor a number still belongs to the header.
    let timed = shapes[header].names_a_time();
    let is_units = |shape: &&Shape| shape.is_units() || (timed && shape.values == 0);
    let units = shapes[header + 1..].iter().take_while(is_units).count();
    let mut names = shapes[header].cells.clone();
    if let Some(uncommented) = names[0].strip_prefix("# ") {
        names[0] = trim(uncommented).to_owned();
    }
    let table = Table {
        header: Header { separator, names },
        header_line: rows[header].line,
        data_start: rows[header + units].end,
        sample: sample(header).map(|shape| shape.cells.clone()).collect(),
    };
    Some((sample(header).map(|shape| shape.values).sum(), table))
}

impl Shape {
    fn new(row: &str, separator: u8) -> Self {
        let cells: Vec<String> =
            Cells::new(row, separator).take(MAX_COLUMNS + 1).map(String::from).collect();
        let filled = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let values = cells.iter().filter(|cell| is_value(cell)).count();
        Self { cells, filled, values }
    }

    fn fits(&self, header: &Self) -> bool {
        self.values > 0 && self.cells.len() >= header.filled && self.filled <= header.cells.len()
    }

    fn is_mostly_values(&self) -> bool {
        self.values > 2 && self.values * 2 > self.filled
    }

    fn may_be_header(&self) -> bool {
        self.values * 2 < self.distinct_names() && (self.values == 0 || !is_value(&self.cells[0]))
    }

    fn distinct_names(&self) -> usize {
        let is_gap = |cell: &str| GAP_WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell));
        let is_name =
            |cell: &&String| cell.contains(char::is_alphabetic) && !is_gap(cell) && !is_value(cell);
        self.cells.iter().filter(is_name).collect::<BTreeSet<_>>().len()
    }

    fn names_a_time(&self) -> bool {
        self.cells.iter().any(|cell| matches!(names::meaning(cell, false), Meaning::Time(_)))
    }

    fn is_units(&self) -> bool {
        let is_unit = |cell: &String| {
            let cell = cell.to_lowercase();
            cell.starts_with(['[', '(', '°', '%', 'µ'])
                || (cell.contains('/') && !cell.starts_with('#') && cell != "n/a")
                || UNITS.contains(&cell.as_str())
        };
        self.values == 0 && self.cells.iter().any(is_unit)
    }
}
