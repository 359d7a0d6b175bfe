//! Numbers as spreadsheets write them: either decimal mark, with or without thousands.

use fast_float2::FastFloat;

use crate::Decimal;
use crate::error::{Problem, excerpt};

const MINUS: [char; 2] = ['-', '\u{2212}'];
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];

/// The value of a cell, which may be infinite or NaN.
pub fn parse<T: FastFloat>(cell: &str, decimal: Decimal) -> Option<T> {
    if decimal == Decimal::Point
        && let Ok(value) = fast_float2::parse(cell)
    {
        return Some(value);
    }
    let (mark, other) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (sign, digits) = match cell.strip_prefix(MINUS) {
        Some(digits) => ("-", digits),
        None => ("+", cell.strip_prefix('+').unwrap_or(cell)),
    };
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
        return None;
    }
    let (whole, fraction) = digits.split_once(mark).map_or((digits, None), |(a, b)| (a, Some(b)));
    let mut plain = String::with_capacity(cell.len() + 1) + sign;
    let mut groups = whole.split(|c| c == other || SPACERS.contains(&c));
    let first = groups.next()?;
    plain += first;
    for group in groups {
        let thousands = group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
        if !thousands || first.len() > 3 || first.starts_with('0') {
            return None;
        }
        plain += group;
    }
    if let Some(fraction) = fraction {
        plain.extend([".", fraction]);
    }
    fast_float2::parse(plain).ok()
}

/// What a cell says about its file's decimal mark.
#[derive(PartialEq)]
pub enum Spelling {
    /// `12`
    Same,
    /// `12.5`
    Only(Decimal),
    /// `1.250`
    Ambiguous,
}

/// `None` for a cell that is no finite number.
pub fn spelling(cell: &str) -> Option<Spelling> {
    if !cell.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let finite = |decimal| parse::<f64>(cell, decimal).filter(|value| value.is_finite());
    match (finite(Decimal::Point), finite(Decimal::Comma)) {
        (Some(point), Some(comma)) if point == comma => Some(Spelling::Same),
        (Some(_), Some(_)) => Some(Spelling::Ambiguous),
        (Some(_), None) => Some(Spelling::Only(Decimal::Point)),
        (None, Some(_)) => Some(Spelling::Only(Decimal::Comma)),
        (None, None) => None,
    }
}

/// Parses with the file's decimal mark. While that is unknown, the first cell to show it sets it.
pub fn parse_in_file<T: FastFloat>(
    cell: &str,
    decimal: &mut Option<Decimal>,
) -> Result<Option<T>, Problem> {
    if decimal.is_none() {
        match spelling(cell) {
            Some(Spelling::Only(mark)) => *decimal = Some(mark),
            Some(Spelling::Ambiguous) => return Err(Problem::AmbiguousNumber(excerpt(cell))),
            Some(Spelling::Same) | None => {}
        }
    }
    Ok(parse(cell, decimal.unwrap_or(Decimal::Point)))
}

/// Whether a cell that is no number says "no reading" (`Bad`, `----`, `Err:502`, `-1.#IND`,
/// `<0.1`), and is not a number gone wrong.
pub fn is_gap(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_alphabetic() || c == '<' || c == '>')
        || cell.contains('#')
        || !cell.contains(char::is_numeric)
}

/// Whether a cell is a number in a form that is not read, such as `12 %` or `(12)`. A column of
/// these is reported, where a column of other text is passed over.
pub fn is_dressed_up(cell: &str) -> bool {
    let number = cell.trim_matches(|c: char| !c.is_ascii_digit());
    let after = cell.rsplit(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
    let is_unit = !after.starts_with(char::is_alphabetic) && !after.trim().contains(' ');
    is_unit && !is_gap(cell) && spelling(number).is_some()
}

/// The value with either mark, for judging a column before the file's mark is known.
pub fn roughly(cell: &str) -> Option<f64> {
    parse(cell, Decimal::Point).or_else(|| parse(cell, Decimal::Comma))
}
