//! Cuts a row into cells. Most cells are plain numbers, which are cut and parsed in one step.

use std::borrow::Cow;

use crate::Decimal;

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

    /// Takes the next cell only if it is a finite number in the form `-12.5` or `-12,5`. While the
    /// decimal mark is unknown, only whole numbers are taken.
    #[inline]
    pub fn plain_number(&mut self, decimal: Option<Decimal>) -> Option<f32> {
        let rest = self.row.as_bytes().get(self.at..)?;
        let ends_at = |length| rest.get(length).is_none_or(|&byte| byte == self.separator);
        let (value, length) = match decimal {
            _ if let Some(whole) = whole_number(rest).filter(|(_, length)| ends_at(*length)) => {
                whole
            }
            None => return None,
            Some(Decimal::Point) => fast_float2::parse_partial::<f32, _>(rest).ok()?,
            Some(Decimal::Comma) if self.separator == b',' => return None,
            Some(Decimal::Comma) => {
                let mut swapped = [0; 32];
                let digits =
                    rest.iter().take_while(|&&byte| byte != self.separator && byte != b'.');
                for (to, &byte) in swapped.iter_mut().zip(digits) {
                    *to = if byte == b',' { b'.' } else { byte };
                }
                fast_float2::parse_partial::<f32, _>(&swapped).ok()?
            }
        };
        (ends_at(length) && value.is_finite()).then(|| {
            self.at += length + 1;
            value
        })
    }

    /// How many cells are left up to the last that is not empty, if that is more than `room`.
    pub fn beyond(self, room: usize) -> Option<usize> {
        let rest = self.row.get(self.at..)?.trim_end_matches(char::from(self.separator));
        if memchr::memchr_iter(self.separator, rest.as_bytes()).count() < room {
            return None;
        }
        let (filled, _) = (1..).zip(self).skip(room).filter(|(_, cell)| !cell.is_empty()).last()?;
        Some(filled)
    }

    fn length_of(&self, text: &str) -> usize {
        text.bytes().position(|byte| byte == self.separator).unwrap_or(text.len())
    }
}

/// Its value and its length. A longer one than this is left to the general parser.
#[inline]
fn whole_number(text: &[u8]) -> Option<(f32, usize)> {
    let sign = usize::from(text.first() == Some(&b'-'));
    let digits = text[sign..].iter().take(9).take_while(|byte| byte.is_ascii_digit());
    let (size, count) = digits
        .fold((0, 0), |(size, count), digit| (10 * size + i32::from(digit - b'0'), count + 1));
    (count > 0).then_some((if sign == 1 { -(size as f32) } else { size as f32 }, sign + count))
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
