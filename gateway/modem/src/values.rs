//! Which configured values may become part of an AT command.

use std::ops::RangeInclusive;

/// An APN has at most this many characters.
const LONGEST_TEXT: usize = 100;

/// `+` and 6 to 15 digits, or a short code of 3 to 8 digits.
pub fn is_phone_number(number: &str) -> bool {
    match number.strip_prefix('+') {
        Some(digits) => is_digits(digits, 6..=15),
        None => is_digits(number, 3..=8),
    }
}

/// Safe between quotes: up to 100 printable ASCII characters, and no `"`, `\` or `;`.
pub fn is_at_text(text: &str) -> bool {
    let is_safe = |byte| matches!(byte, b' '..=b'~') && !br#""\;"#.contains(&byte);
    text.len() <= LONGEST_TEXT && text.bytes().all(is_safe)
}

pub(crate) fn is_digits(text: &str, count: RangeInclusive<usize>) -> bool {
    count.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_international_or_a_short_code() {
        for number in ["+123456", "+123456789012345", "112", "61016"] {
            assert!(is_phone_number(number), "{number}");
        }
        for number in ["", "+", "+12345", "+1234567890123456", "07700900123", "+44 7700", "123\""] {
            assert!(!is_phone_number(number), "{number}");
        }
    }

    #[test]
    fn text_cannot_leave_its_quotes() {
        for text in ["", "iot.example", "p@ss, word!"] {
            assert!(is_at_text(text), "{text}");
        }
        for text in ["a\"b", "a\\22", "a;+CPOF", "a\rAT", "a\x1a", "é", &"a".repeat(101)] {
            assert!(!is_at_text(text), "{text}");
        }
    }
}
