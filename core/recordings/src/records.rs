//! Cuts a file, which may still be growing, into the texts of its rows.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use encoding_rs::{Decoder, UTF_8};
use serde::{Deserialize, Serialize};

use crate::MAX_ROW_BYTES;
use crate::cells::{SEPARATORS, closing_quote};
use crate::error::{Fault, Problem};

const CHUNK_BYTES: usize = 32 * 1024;
/// Text that has been read is kept up to this size, so that going back after a short survey costs
/// nothing and works on a pipe.
const KEPT_BYTES: usize = 128 * 1024;
/// How much of what was last read must still be in a followed file for it to be the same file.
const WITNESS_BYTES: usize = 4096;

/// In a growing file, a quote that is still open after this many lines is a stray one.
const LINES_A_QUOTE: usize = 5;

/// A place between two rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    /// In the decoded text.
    offset: u64,
    lines: u64,
    /// Of all text before here; only kept for a followed file.
    checksum: u32,
    /// The rest of this line is to be skipped.
    in_bad_line: bool,
}

pub struct Record<'a> {
    pub text: &'a str,
    pub line: u64,
    /// False for a last row without a line end.
    pub ended: bool,
}

pub struct Records {
    file: File,
    decoder: Decoder,
    chunk: Vec<u8>,
    text: String,
    /// Where `position` is in `text`.
    start: usize,
    position: Position,
    bytes_read: u64,
    /// The last bytes read from a followed file.
    witness: Option<Vec<u8>>,
}

impl Records {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: File::open(path)?,
            decoder: UTF_8.new_decoder(),
            chunk: vec![0; CHUNK_BYTES],
            text: String::new(),
            start: 0,
            position: Position::default(),
            bytes_read: 0,
            witness: None,
        })
    }

    pub fn follow(path: &Path) -> io::Result<Self> {
        Ok(Self { witness: Some(Vec::new()), ..Self::open(path)? })
    }

    /// If so, the end of the file may be the middle of a row.
    pub fn is_followed(&self) -> bool {
        self.witness.is_some()
    }

    pub fn position(&self) -> Position {
        self.position
    }

    /// Goes to `target`, and tells whether the text before it is still what it was.
    pub fn go_to(&mut self, target: Position) -> io::Result<bool> {
        if let Some(back) = self.position.offset.checked_sub(target.offset) {
            if back <= self.start as u64 {
                self.start -= back as usize;
                self.position = target;
                return Ok(true);
            }
            self.rewind()?;
        }
        // Offsets in the text are not offsets in the file, so the way there is to read.
        loop {
            let wanted =
                usize::try_from(target.offset - self.position.offset).unwrap_or(usize::MAX);
            let held = self.text[self.start..].floor_char_boundary(wanted);
            self.consume(held, 0);
            if held == wanted {
                let same = self.position.checksum == target.checksum;
                self.position = target;
                return Ok(same);
            }
            if self.start < self.text.len() || !self.fill()? {
                return Ok(false);
            }
        }
    }

    fn rewind(&mut self) -> io::Result<()> {
        self.file.rewind().map_err(|error| {
            io::Error::new(error.kind(), "this log has to be read twice; save it to a file first")
        })?;
        self.decoder = UTF_8.new_decoder();
        self.text.clear();
        self.witness.iter_mut().for_each(Vec::clear);
        (self.start, self.position, self.bytes_read) = (0, Position::default(), 0);
        Ok(())
    }

    /// Whether `path` is still this file, with what was read from it.
    pub fn is_at(&self, path: &Path) -> bool {
        let identity = |file: std::fs::Metadata| (file.dev(), file.ino());
        let same = path.metadata().is_ok_and(|there| {
            self.file.metadata().is_ok_and(|here| identity(here) == identity(there))
        });
        same && self.is_intact()
    }

    fn is_intact(&self) -> bool {
        self.witness.as_ref().is_none_or(|witness| {
            let mut now = vec![0; witness.len()];
            let from = self.bytes_read - witness.len() as u64;
            self.file.read_exact_at(&mut now, from).is_ok() && now == *witness
        })
    }

    /// The next row. After an error about one, the next call goes on with the next line, so that
    /// a stray quote costs one row only.
    pub fn next(&mut self) -> Result<Option<Record<'_>>, Fault> {
        let mut exhausted = false;
        loop {
            let Position { lines, in_bad_line, .. } = self.position;
            let rest = &self.text.as_bytes()[self.start..];
            let last = exhausted && !self.is_followed();
            let end = row_end(rest, !in_bad_line);
            let (length, breaks) = end.unwrap_or((rest.len(), 0));
            let is_stray =
                || last || (exhausted && memchr::memchr_iter(b'\n', rest).count() > LINES_A_QUOTE);
            if !in_bad_line && (length > MAX_ROW_BYTES || (end.is_none() && is_stray())) {
                self.position.in_bad_line = true;
                let problem = if end.is_none() { Problem::OpenQuote } else { Problem::RowTooLong };
                return Err(problem.at(lines + 1));
            }
            let ending = match rest[length..] {
                [b'\r', b'\n', ..] => 2,
                [] if last && length > 0 => 0,
                [b'\r'] if last => 1,
                [] | [b'\r'] if exhausted => return Ok(None),
                [] | [b'\r'] => {
                    if in_bad_line {
                        self.consume(length, 0);
                    }
                    exhausted = !self.fill()?;
                    continue;
                }
                _ => 1,
            };
            let from = self.start;
            self.consume(length + ending, breaks + 1);
            self.position.in_bad_line = false;
            if !in_bad_line {
                let text = &self.text[from..from + length];
                return Ok(Some(Record { text, line: lines + 1, ended: ending > 0 }));
            }
        }
    }

    /// Like `next`, for looking ahead. A follower reports a bad line when it gets there and goes
    /// on, so such a line must not keep it from starting.
    pub fn preview<T>(&mut self, see: impl FnOnce(Record<'_>) -> T) -> Result<Option<T>, Fault> {
        let followed = self.is_followed();
        loop {
            match self.next() {
                Err(Fault(Some(_), _)) if followed => {}
                record => return Ok(record?.map(see)),
            }
        }
    }

    fn consume(&mut self, bytes: usize, lines: u64) {
        if self.is_followed() {
            let mut hasher = crc32fast::Hasher::new_with_initial(self.position.checksum);
            hasher.update(&self.text.as_bytes()[self.start..self.start + bytes]);
            self.position.checksum = hasher.finalize();
        }
        self.start += bytes;
        self.position.offset += bytes as u64;
        self.position.lines += lines;
    }

    /// Decodes some more of the file, and tells whether there was more.
    fn fill(&mut self) -> io::Result<bool> {
        if !self.is_intact() {
            return Ok(false);
        }
        if self.start > KEPT_BYTES {
            self.text.drain(..self.start);
            self.start = 0;
        }
        let count = self.file.read(&mut self.chunk)?;
        let bytes = &self.chunk[..count];
        self.bytes_read += count as u64;
        if let Some(witness) = &mut self.witness {
            witness.extend_from_slice(bytes);
            witness.drain(..witness.len().saturating_sub(WITNESS_BYTES));
        }
        self.text.reserve(self.decoder.max_utf8_buffer_length(count).unwrap_or_default());
        let _ = self.decoder.decode_to_string(bytes, &mut self.text, false);
        Ok(count > 0)
    }
}

/// The length of the first row, up to a line end or the end of `text`, and the number of line
/// breaks in its quoted cells. `None` if a quote is still open.
fn row_end(text: &[u8], quotes_count: bool) -> Option<(usize, u64)> {
    let (mut at, mut breaks) = (0, 0);
    while let Some(found) = memchr::memchr3(b'\n', b'\r', b'"', &text[at..]) {
        at += found;
        if text[at] != b'"' {
            return Some((at, breaks));
        }
        let starts_cell = at == 0 || SEPARATORS.contains(&text[at - 1]);
        at += 1;
        if quotes_count && starts_cell {
            let inside = &text[at..at + closing_quote(&text[at..])?];
            breaks += inside.iter().filter(|&&byte| byte == b'\n').count() as u64;
            at += inside.len() + 1;
        }
    }
    Some((text.len(), breaks))
}
