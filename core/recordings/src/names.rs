//! What a column's name says about it, wherever the column stands.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::cells::LITERAL;

/// In order of preference.
const LABELS: [&str; 5] = ["label", "substance", "class", "classlabel", "event"];
const TIME_WORDS: [&str; 16] = [
    "time",
    "timestamp",
    "date",
    "datetime",
    "elapsed",
    "elapsedtime",
    "epoch",
    "unix",
    "unixtime",
    "uptime",
    "utc",
    "zeit",
    "uhrzeit",
    "zeitstempel",
    "datum",
    "tempo",
];
const COUNTERS: [&str; 19] = [
    "", "index", "idx", "id", "row", "line", "record", "sample", "scan", "entry", "seq",
    "sequence", "boot", "counter", "unnamed", "no", "nr", "num", "number",
];
const VENDOR_RESULTS: [&str; 7] = [
    "distance",
    "state",
    "filteredanalyte",
    "analyte",
    "confidencedegree",
    "concentration",
    "reliability",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    /// A channel of this name, if it holds numbers.
    Reading(String),
    /// With the milliseconds in its unit, if the name gives one.
    Time(Option<f64>),
    SampleClock,
    /// With its rank: the lowest is the log's label.
    Label(usize),
    Node,
    Flags,
    Other(Reason),
}

/// Why a column is not read.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reason {
    Unnamed,
    NoNumbers,
    Counter,
    Status,
    Note,
    VendorResult,
    OtherTime,
    OtherLabel,
    NotAskedFor,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unnamed => "no name",
            Self::NoNumbers => "no numbers",
            Self::Counter => "counter or identifier",
            Self::Status => "status",
            Self::Note => "note",
            Self::VendorResult => "result of the vendor's program",
            Self::OtherTime => "not the time in use",
            Self::OtherLabel => "not the label in use",
            Self::NotAskedFor => "not asked for",
        })
    }
}

/// Only in the probe vendor's logs are `DISTANCE` and `CONCENTRATION` not readings.
pub fn is_vendor_log(names: &[String]) -> bool {
    let starts = |name: &String| {
        let letters = words(name).concat();
        ["offchip", "filteredanalyte", "confidencedegree"].iter().any(|s| letters.starts_with(s))
    };
    names.iter().any(starts)
}

/// An s::can logger follows each value with a status, named like `[pH_0.0_1.0_0.0_0.0]`.
pub fn is_scan_status(name: &str) -> bool {
    name.starts_with('[') && name.matches(['.', ',']).count() >= 4
}

pub fn meaning(name: &str, vendor_log: bool) -> Meaning {
    if let Some(literal) = name.strip_prefix(LITERAL) {
        return Meaning::Reading(literal.to_owned());
    }
    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let letters = words.concat();
    // NO3 and ID2 are not NO and ID.
    let numbered = name.contains(|c: char| c.is_ascii_digit()) && letters != "unnamed";
    if let Some(rank) = LABELS.iter().position(|&label| label == letters) {
        return Meaning::Label(rank);
    }
    let reason = match (letters.as_str(), &words[..]) {
        ("clockms", _) => return Meaning::SampleClock,
        ("node", _) if !numbered => return Meaning::Node,
        ("flags", _) => return Meaning::Flags,
        _ if name.is_empty() => Reason::Unnamed,
        _ if vendor_log && VENDOR_RESULTS.contains(&letters.as_str()) => Reason::VendorResult,
        _ if is_scan_status(name) => Reason::Status,
        (_, [.., "status" | "flag" | "quality" | "qc"]) => Reason::Status,
        ("note" | "notes" | "comment" | "comments" | "remark" | "remarks", _) => Reason::Note,
        ("year" | "month" | "day" | "hour" | "minute" | "second", _) => Reason::OtherTime,
        _ if is_time(&words) => return Meaning::Time(words.iter().find_map(|word| unit_ms(word))),
        (_, [_, .., "id" | "index" | "idx" | "num" | "number" | "no" | "nr" | "code"])
            if is_counter(&words) =>
        {
            Reason::Counter
        }
        (letters, _) if !numbered && COUNTERS.contains(&letters) => Reason::Counter,
        _ => return Meaning::Reading(channel_name(name).to_owned()),
    };
    Meaning::Other(reason)
}

/// "Record number" is one, "Refractive index" is not.
fn is_counter(words: &[&str]) -> bool {
    COUNTERS.contains(&words[0]) || words.ends_with(&["id"]) || words.ends_with(&["code"])
}

/// "Time since start (s)" is one, "Retention time" is not.
fn is_time(words: &[&str]) -> bool {
    match words {
        [unit] if unit.len() > 3 && unit_ms(unit).is_some() => true,
        ["t", unit] => unit_ms(unit).is_some(),
        ["local" | "sample" | "relative" | "run", word, ..] | [word, ..] => {
            TIME_WORDS.contains(word)
        }
        [] => false,
    }
}

fn unit_ms(word: &str) -> Option<f64> {
    Some(match word {
        "us" | "µs" | "micros" | "microseconds" => 0.001,
        "ms" | "millis" | "milliseconds" => 1.0,
        "s" | "sec" | "secs" | "seconds" => 1e3,
        "min" | "mins" | "minutes" => 6e4,
        "h" | "hr" | "hrs" | "hours" => 3.6e6,
        "d" | "days" => 8.64e7,
        _ => return None,
    })
}

/// Drops the vendor's probe address (`_0000`) and s::can's unit and range (` [ppm]19.80-0.10_2`).
fn channel_name(name: &str) -> &str {
    if let Some((parameter, rest)) = name.split_once(" [")
        && let Some((_, range)) = rest.split_once(']')
        && range.contains(['.', ','])
        && range.ends_with(|c: char| c.is_ascii_digit())
    {
        return parameter;
    }
    name.strip_suffix("0000").and_then(|name| name.strip_suffix(['_', ' '])).unwrap_or(name)
}

/// In lower case, without digits and punctuation: `elapsedTime_2` is "elapsed" and "time".
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
        if before.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
