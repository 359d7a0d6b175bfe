//! Cuts a row into cells. Most cells are plain numbers, which are cut and parsed in one step.

use std::borrow::Cow;

/// In order of preference.
pub const SEPARATORS: [u8; 5] = *b"\t;|, ";

/// A spreadsheet shows a cell that starts with this as text, whatever follows.
pub const LITERAL: char = '\'';

#[derive(Clone)]
pub struct Cells<'a> {
    row: &'a str,
    /// Past the end of `row` once the last cell is taken.
    at: usize,
    separator: u8,
}

impl<'a> Cells<'a> {
    pub fn new(row: &'a str, separator: u8) -> Self {
        Self { row, at: 0, separator }
    }

    /// Takes the next cell only if it is a finite number in the form `-12.5`.
    #[inline]
    pub fn plain_number(&mut self) -> Option<f32> {
        let rest = self.row.as_bytes().get(self.at..)?;
        let (value, length) = fast_float2::parse_partial::<f32, _>(rest).ok()?;
        let whole_cell = rest.get(length).is_none_or(|&byte| byte == self.separator);
        (whole_cell && value.is_finite()).then(|| {
            self.at += length + 1;
            value
        })
    }

    fn length_of(&self, text: &str) -> usize {
        text.bytes().position(|byte| byte == self.separator).unwrap_or(text.len())
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cow<'a, str>;

    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.row.get(self.at..)?;
        let mut length = self.length_of(rest);
        if trim(&rest[..length]).starts_with('"')
            && let Some((before, quoted)) = rest.split_once('"')
            && let Some(close) = closing_quote(quoted.as_bytes())
        {
            let (inside, after) = (&quoted[..close], &quoted[close + 1..]);
            let after = &after[..self.length_of(after)];
            length = before.len() + close + 2 + after.len();
            if trim(after).is_empty() {
                self.at += length + 1;
                let inside = if inside.starts_with(LITERAL) { inside } else { trim(inside) };
                let escaped = inside.contains('"');
                return Some(if escaped {
                    inside.replace("\"\"", "\"").into()
                } else {
                    inside.into()
                });
            }
        }
        self.at += length + 1;
        Some(trim(&rest[..length]).into())
    }
}

/// Where the quoted text that `text` starts with ends.
pub fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr::memchr(b'"', &text[at..])?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// Control characters go too: a power cut can leave a run of NULs before the next row.
#[inline]
pub fn trim(cell: &str) -> &str {
    match cell.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] | [] => cell,
        _ => cell.trim_matches(|c: char| c.is_whitespace() || c.is_control()),
    }
}

/// The text that a cell stands for.
pub fn text(cell: &str) -> &str {
    cell.strip_prefix(LITERAL).unwrap_or(cell)
}
