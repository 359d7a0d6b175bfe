//! Writes samples as CSV that a spreadsheet opens safely and [`Reader`](crate::Reader) reads back.

use std::io::{self, BufWriter, Write};

use jiff::Timestamp;

use crate::cells::{LITERAL, SEPARATORS, trim};
use crate::header::is_value;
use crate::names::{Meaning, meaning};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub simulated: bool,
    pub maintenance: bool,
    pub time_unsure: bool,
}

impl Flags {
    const WORDS: [&str; 3] = ["simulated", "maintenance", "time_unsure"];

    pub(crate) fn from_words(cell: &str) -> Self {
        let has = |flag| cell.split(' ').any(|word| word.eq_ignore_ascii_case(flag));
        let [simulated, maintenance, time_unsure] = Self::WORDS.map(has);
        Self { simulated, maintenance, time_unsure }
    }

    fn words(self) -> impl Iterator<Item = &'static str> {
        let set = [self.simulated, self.maintenance, self.time_unsure];
        Self::WORDS.into_iter().zip(set).filter_map(|(word, set)| set.then_some(word))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub time: Timestamp,
    pub node: &'a str,
    pub boot: u32,
    pub sequence: u32,
    pub clock_ms: u64,
    pub flags: Flags,
    /// One for each channel; what is not finite is a gap.
    pub readings: &'a [f32],
    /// Written only to a labelled log.
    pub label: &'a str,
}

/// Writes `time,node,boot,sequence,clock_ms,flags,<channels...>[,label]`, through its own buffer.
pub struct Writer<W: Write> {
    out: BufWriter<W>,
    channels: usize,
    labelled: bool,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, channels: &[String], labelled: bool) -> io::Result<Self> {
        let mut out = BufWriter::new(out);
        out.write_all(b"time,node,boot,sequence,clock_ms,flags")?;
        for name in channels {
            let misleading =
                is_value(name) || meaning(name, true) != Meaning::Reading(name.clone());
            write_text(&mut out, name, misleading)?;
        }
        out.write_all(if labelled { b",label\n" } else { b"\n" })?;
        Ok(Self { out, channels: channels.len(), labelled })
    }

    pub fn write(&mut self, row: &Entry<'_>) -> io::Result<()> {
        if row.readings.len() != self.channels {
            let message = format!("{} readings for {} channels", row.readings.len(), self.channels);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let out = &mut self.out;
        write!(out, "{:.3}", row.time)?;
        write_cell(out, row.node)?;
        write!(out, ",{},{},{},", row.boot, row.sequence, row.clock_ms)?;
        for (index, word) in row.flags.words().enumerate() {
            write!(out, "{}{word}", if index == 0 { "" } else { " " })?;
        }
        for reading in row.readings {
            match reading.abs() {
                0.0 | 1e-5..1e9 => write!(out, ",{reading}")?,
                size if size.is_finite() => write!(out, ",{reading:e}")?,
                _ => out.write_all(b",")?,
            }
        }
        if self.labelled {
            write_cell(out, row.label)?;
        }
        out.write_all(b"\n")
    }

    /// Flushes what is buffered.
    pub fn finish(mut self) -> io::Result<W> {
        self.out.flush()?;
        self.out.into_inner().map_err(io::IntoInnerError::into_error)
    }
}

/// Writes a comma and a cell that a spreadsheet cannot take for a formula.
pub fn write_cell(out: &mut impl Write, text: &str) -> io::Result<()> {
    write_text(out, text, false)
}

/// Text that would be taken for anything that it is not gets the apostrophe that marks it as text.
fn write_text(out: &mut impl Write, text: &str, misleading: bool) -> io::Result<()> {
    let marked =
        misleading || trim(text) != text || text.starts_with(['=', '+', '-', '@', LITERAL]);
    let special = |byte| SEPARATORS.contains(&byte) || b"\"\r\n".contains(&byte);
    if marked || text.bytes().any(special) {
        let mark = if marked { "'" } else { "" };
        write!(out, ",\"{mark}{}\"", text.replace('"', "\"\""))
    } else {
        write!(out, ",{text}")
    }
}
