//! What the modem knows of the network. It may know none of it, and be attached all the same.

use std::ops::Range;

use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::at::At;
use crate::{Failure, Network};

/// A clock that was never set counts from 1970, 1980 or the early 2000s, in two digits.
const LIKELY_YEARS: Range<i16> = 2025..2070;

pub async fn read(at: &mut At, roaming: bool) -> Result<Network, Failure> {
    let signal_dbm = at.ask("AT+CSQ").await?.field(0).and_then(signal_dbm);
    let operator = at.ask("AT+COPS?").await?;
    let operator = operator.field(2).filter(|name| !name.is_empty()).map(String::from);
    // Last, so that it is fresh.
    let time_ms = at.ask("AT+CCLK?").await?.field(0).and_then(time_ms);
    Ok(Network { operator, roaming, signal_dbm, time_ms })
}

fn signal_dbm(level: &str) -> Option<i16> {
    level.parse().ok().filter(|level| (0..=31).contains(level)).map(|level: i16| 2 * level - 113)
}

/// From local time and its zone in quarter hours, as in `27/01/02,13:39:57+08`.
fn time_ms(clock: &str) -> Option<i64> {
    let (local, zone) = clock.split_at(clock.find(['+', '-'])?);
    let local = DateTime::strptime("%Y/%m/%d,%H:%M:%S", format!("20{local}")).ok()?;
    let quarters = zone.parse().ok().filter(|quarters: &i32| (-48..=56).contains(quarters))?;
    let time = Offset::from_seconds(quarters * 15 * 60).ok()?.to_timestamp(local).ok()?;
    LIKELY_YEARS.contains(&local.year()).then(|| time.as_millisecond())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_zone_counts_quarter_hours() {
        for clock in ["27/01/02,00:00:00+00", "27/01/02,05:45:00+23", "27/01/01,20:30:00-14"] {
            assert_eq!(time_ms(clock), Some(1_798_848_000_000), "{clock}");
        }
    }

    #[test]
    fn an_unset_or_impossible_clock_gives_no_time() {
        let unset = ["80/01/06,00:01:10+00", "70/01/01,00:00:09+00", "04/01/01,00:41:10+00"];
        let impossible = ["27/02/30,00:00:00+00", "27/01/02,00:00:00+99", "27/01/02,00:00:00", ""];
        for clock in unset.into_iter().chain(impossible) {
            assert_eq!(time_ms(clock), None, "{clock}");
        }
    }

    #[test]
    fn an_unknown_signal_is_not_a_strong_one() {
        assert_eq!(["0", "31", "99"].map(signal_dbm), [Some(-113), Some(-51), None]);
    }
}
