//! Numbers, as a reader wants them.

use indicatif::HumanCount;

/// Stands where there is nothing to measure.
pub const NONE: &str = "-";

/// "1 run", "1,200 runs".
pub fn count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

/// Only all is 100%, and only none is 0%.
pub fn percent(fraction: f64) -> String {
    let between = fraction > 0.0 && fraction < 1.0;
    format!("{:.0}%", 100.0 * if between { fraction.clamp(0.01, 0.99) } else { fraction })
}

/// In its two largest units.
pub fn duration(seconds: f64) -> String {
    const UNITS: [(u64, &str); 4] = [(86_400, "d"), (3600, "h"), (60, "min"), (1, "s")];
    let whole = seconds.round() as u64;
    let Some(&[(size, unit), (next_size, next)]) = UNITS.windows(2).find(|w| whole >= w[0].0)
    else {
        return if seconds < 9.95 {
            format!("{} s", number(seconds, 2))
        } else {
            format!("{whole} s")
        };
    };
    match whole % size / next_size {
        0 => format!("{} {unit}", whole / size),
        rest => format!("{} {unit} {rest} {next}", whole / size),
    }
}

/// With so many significant digits, but whole numbers in full while they are short.
pub fn number(value: f64, digits: usize) -> String {
    if value == 0.0 {
        return "0".into();
    }
    let magnitude = value.abs().log10().floor() as isize;
    if !(-4..7).contains(&magnitude) {
        return format!("{value:.*e}", digits - 1);
    }
    format!("{value:.*}", digits.saturating_add_signed(-1 - magnitude))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_turns_most_into_all_or_few_into_none() {
        assert_eq!([0.0, 0.001, 0.5, 0.999, 1.0].map(percent), ["0%", "1%", "50%", "99%", "100%"]);
    }

    #[test]
    fn a_duration_has_at_most_two_units() {
        assert_eq!(
            [0.0, 1.6, 22.4, 59.7, 83.2, 7200.0, 90_061.0].map(duration),
            ["0 s", "1.6 s", "22 s", "1 min", "1 min 23 s", "2 h", "1 d 1 h"]
        );
    }
}
