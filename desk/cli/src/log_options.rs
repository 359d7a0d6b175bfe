//! The options of every command that reads sensor logs.

use std::time::Duration;

use jiff::tz::Offset;
use spillwatch_recordings::{DateOrder, Decimal, Options, parse_utc_offset};

const HEADING: &str = "Reading logs";

#[derive(clap::Args)]
pub struct LogOptions {
    /// Read only these channels, in this order
    #[arg(long, help_heading = HEADING, value_name = "NAME,NAME", value_delimiter = ',')]
    channels: Vec<String>,

    /// Time between rows, where a log has no time column [default: 1.6s]
    #[arg(long, help_heading = HEADING, value_name = "DURATION", value_parser = parse_period)]
    period: Option<Duration>,

    /// Order of day, month and year, where the dates leave it open
    #[arg(long, help_heading = HEADING, value_name = "dmy|mdy|ymd")]
    date_order: Option<DateOrder>,

    /// Decimal mark, where the numbers leave it open
    #[arg(long, help_heading = HEADING, value_name = "point|comma")]
    decimal: Option<Decimal>,

    /// Offset from UTC of times that name none [default: +00:00]
    #[arg(long, help_heading = HEADING, value_name = "+HH:MM", value_parser = parse_utc_offset, allow_hyphen_values = true)]
    utc_offset: Option<Offset>,
}

impl LogOptions {
    pub fn options(&self) -> Options {
        Options {
            channels: self.channels.clone(),
            period: self.period,
            date_order: self.date_order,
            decimal: self.decimal,
            utc_offset: self.utc_offset,
        }
    }
}

fn parse_period(text: &str) -> Result<Duration, &'static str> {
    let period = humantime::parse_duration(text).ok().filter(|period| period.as_millis() > 0);
    period.ok_or("expected a millisecond or more, with its unit, such as 1.6s or 5min")
}
