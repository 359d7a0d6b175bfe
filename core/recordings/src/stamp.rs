//! Dates and times of day as people spell them.

use jiff::civil::Date;

use crate::DateOrder;

pub const DAY_MS: i64 = 86_400_000;
const EPOCH: Date = Date::constant(1970, 1, 1);
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const FILLERS: [&str; 12] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
    "st",
    "nd",
    "rd",
    "of",
    "at",
];

/// A cell's date and time, before the order of the date is known.
#[derive(Default)]
pub struct Stamp {
    /// The date's numbers as written, each with its count of digits.
    numbers: [(i64, usize); 3],
    count: usize,
    named_month: Option<i64>,
    dotted: bool,
    pub time_of_day_ms: Option<i64>,
    pub offset_seconds: Option<i32>,
}

impl Stamp {
    pub fn parse(cell: &str) -> Option<Self> {
        let mut stamp = Self::default();
        let mut rest = cell.as_bytes();
        while let Some(&next) = rest.first() {
            let zone_may_follow = stamp.time_of_day_ms.is_some() && stamp.count != 1;
            if next.is_ascii_digit() {
                stamp.take_digits(&mut rest)?;
            } else if zone_may_follow && let Some(seconds) = offset_seconds(rest) {
                stamp.offset_seconds = Some(seconds);
                break;
            } else if next.is_ascii_alphabetic() {
                stamp.take_word(take_while(&mut rest, u8::is_ascii_alphabetic))?;
            } else if matches!(next, b' ' | b'-' | b'/' | b'.' | b',' | b'_') {
                stamp.dotted |= next == b'.' && stamp.count == 1;
                rest = &rest[1..];
            } else {
                // Newer systems put a narrow space before AM and PM.
                rest = rest.strip_prefix("\u{202f}".as_bytes())?;
            }
        }
        match stamp.count + usize::from(stamp.named_month.is_some()) {
            3 => Some(stamp),
            0 if stamp.time_of_day_ms.is_some() => Some(stamp),
            _ => None,
        }
    }

    pub fn has_date(&self) -> bool {
        self.count > 0
    }

    /// Milliseconds since 1970 on the writer's clock, or since midnight if there is no date.
    /// `None` if there is no such date.
    pub fn local_ms(&self, order: DateOrder) -> Option<i64> {
        let time = self.time_of_day_ms.unwrap_or(0);
        if !self.has_date() {
            return Some(time);
        }
        let [a, b, c] = self.numbers;
        let year_first = a.1 == 4 || order == DateOrder::Ymd;
        let (year, month, day) = match self.named_month {
            Some(month) if year_first && b.1 < 4 => (a, month, b.0),
            Some(month) => (b, month, a.0),
            None if year_first => (a, b.0, c.0),
            None if order == DateOrder::Dmy => (c, b.0, a.0),
            None => (c, a.0, b.0),
        };
        let year = match year {
            (year, 4) => year,
            (year @ ..69, 2) => 2000 + year,
            (year, 2) => 1900 + year,
            _ => return None,
        };
        let date = Date::new(year as i16, month.try_into().ok()?, day.try_into().ok()?).ok()?;
        (time <= DAY_MS).then(|| date.duration_since(EPOCH).as_secs() * 1000 + time)
    }

    /// The orders in which people write a date that looks like this one.
    pub fn customary_orders(&self) -> &'static [DateOrder] {
        match self.numbers {
            _ if self.named_month.is_some() => &[DateOrder::Dmy],
            [(_, 4), ..] => &[DateOrder::Ymd],
            _ if self.dotted => &[DateOrder::Dmy, DateOrder::Ymd],
            _ => &[DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd],
        }
    }

    fn take_digits(&mut self, rest: &mut &[u8]) -> Option<()> {
        let digits = take_while(rest, u8::is_ascii_digit);
        match digits.len() {
            ..=4 if rest.first() == Some(&b':') => self.take_time(value(digits), rest)?,
            length @ ..=4 => {
                *self.numbers.get_mut(self.count)? = (value(digits), length);
                self.count += 1;
            }
            6 if self.count == 3 => self.take_compact_time(digits)?,
            8 | 14 if self.count == 0 && matches!(&digits[..2], b"19" | b"20") => {
                let (year, month, day) = (&digits[..4], &digits[4..6], &digits[6..8]);
                self.numbers = [year, month, day].map(|part| (value(part), part.len()));
                self.count = 3;
                if digits.len() == 14 {
                    self.take_compact_time(&digits[8..])?;
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn take_compact_time(&mut self, digits: &[u8]) -> Option<()> {
        self.set_time(value(&digits[..2]), value(&digits[2..4]), value(&digits[4..]), 0)
    }

    fn take_time(&mut self, first: i64, rest: &mut &[u8]) -> Option<()> {
        let mut field = |marks: &[u8]| match **rest {
            [mark, b'0'..=b'9', ..] if marks.contains(&mark) => {
                *rest = &rest[1..];
                let digits = take_while(rest, u8::is_ascii_digit);
                Some((value(&digits[..digits.len().min(3)]), digits.len().min(3) as u32))
            }
            _ => None,
        };
        let (second, third) = (field(b":")?.0, field(b":"));
        let millis = field(b".,").map(|(fraction, digits)| fraction * 10_i64.pow(3 - digits));
        match (third, millis) {
            // A spreadsheet cuts a time with fractions of a second down to `45:07.3`.
            (None, Some(millis)) if self.count == 0 => self.set_time(0, first, second, millis),
            (None, Some(_)) => None,
            _ => self.set_time(first, second, third.map_or(0, |s| s.0), millis.unwrap_or(0)),
        }
    }

    fn set_time(&mut self, hour: i64, minute: i64, second: i64, millis: i64) -> Option<()> {
        let earlier =
            self.time_of_day_ms.replace(((hour * 60 + minute) * 60 + second) * 1000 + millis);
        (earlier.is_none() && minute < 60 && second <= 60).then_some(())
    }

    fn take_word(&mut self, word: &[u8]) -> Option<()> {
        let begins = |name: &&str| {
            name.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        match word {
            [b'T' | b't'] => {}
            [half @ (b'a' | b'A' | b'p' | b'P'), b'm' | b'M'] => {
                let time = self.time_of_day_ms.filter(|&time| time < DAY_MS / 24 * 13)?;
                let afternoon = i64::from(half.eq_ignore_ascii_case(&b'p'));
                self.time_of_day_ms = Some(time % (DAY_MS / 2) + afternoon * DAY_MS / 2);
            }
            [_, _, _, ..] if self.named_month.is_none() && MONTHS.iter().any(begins) => {
                self.named_month = MONTHS.iter().position(begins).map(|index| index as i64 + 1);
            }
            [_, _, ..] if FILLERS.iter().any(begins) => {}
            _ => return None,
        }
        Some(())
    }
}

/// Reads all of `text` as an offset from UTC.
pub fn offset_seconds(text: &[u8]) -> Option<i32> {
    let text = match text {
        [b'Z' | b'z'] => &[],
        [b'U', b'T', b'C', rest @ ..] | [b'u', b't', b'c', rest @ ..] => rest,
        [b'G', b'M', b'T', rest @ ..] | [b'g', b'm', b't', rest @ ..] => rest,
        [] => return None,
        _ => text,
    };
    let (sign, mut rest) = match text {
        [] => return Some(0),
        [b'+', rest @ ..] => (1, rest),
        [b'-', rest @ ..] => (-1, rest),
        _ => return None,
    };
    let digits = take_while(&mut rest, u8::is_ascii_digit);
    let (hours, minutes) = match (digits.len(), rest) {
        (1 | 2, []) => (digits, rest),
        (1 | 2, [b':', b'0'..=b'5', b'0'..=b'9']) => (digits, &rest[1..]),
        (4, []) => digits.split_at(2),
        _ => return None,
    };
    let (hours, minutes) = (value(hours), value(minutes));
    (hours < 24 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60) as i32)
}

fn take_while<'a>(rest: &mut &'a [u8], keep: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| keep(byte)).count());
    taken
}

fn value(digits: &[u8]) -> i64 {
    digits.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0'))
}
