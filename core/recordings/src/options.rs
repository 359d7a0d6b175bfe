//! What a user can say about a log that the log does not say itself.

use std::str::FromStr;
use std::time::Duration;

use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

/// The Smart Cable Water's own sample period.
const DEFAULT_PERIOD: Duration = Duration::from_millis(1600);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The channels to read, in this order, by name in any case. Empty for all.
    pub channels: Vec<String>,
    /// The time between rows where there is no time column; 1.6 s otherwise.
    pub period: Option<Duration>,
    pub date_order: Option<DateOrder>,
    pub decimal: Option<Decimal>,
    /// The offset of times that name none; UTC otherwise.
    pub utc_offset: Option<Offset>,
}

impl Options {
    pub(crate) fn period_ms(&self) -> u64 {
        u64::try_from(self.period.unwrap_or(DEFAULT_PERIOD).as_millis()).unwrap_or(u64::MAX).max(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

impl FromStr for DateOrder {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "dmy" => Ok(Self::Dmy),
            "mdy" => Ok(Self::Mdy),
            "ymd" => Ok(Self::Ymd),
            _ => Err("expected dmy, mdy or ymd"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decimal {
    Point,
    Comma,
}

impl FromStr for Decimal {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err("expected point or comma"),
        }
    }
}

/// Reads an offset as people write it: `+01:00`, `-0530`, `+2`, `UTC+2` or `Z`.
pub fn parse_utc_offset(text: &str) -> Result<Offset, &'static str> {
    crate::stamp::offset_seconds(text.trim().as_bytes())
        .and_then(|seconds| Offset::from_seconds(seconds).ok())
        .ok_or("expected an offset from UTC, such as +01:00 or -05:00")
}
