//! Chooses a push's serial number: the time in milliseconds, unless the site has seen a higher one.

use anyhow::ensure;
use jiff::Timestamp;
use spillwatch_messages::push::Kind;

use super::retained::Retained;

const DAY_MS: u64 = 86_400_000;
/// A wrong clock at some desk is followed this far. A gateway never takes a lower number again, so
/// a forged message must not lead further.
const MOST_YEARS_AHEAD: u64 = 50;

pub fn choose(retained: &Retained, site: &str, kind: Kind) -> anyhow::Result<u64> {
    let now_ms = u64::try_from(Timestamp::now().as_millisecond()).unwrap_or(0);
    let answered = retained.receipt(site, kind).and_then(|it| it.serial.max(it.last_serial));
    let in_force = retained.health(site).and_then(|health| health.config.serial_of(kind));
    // The gateway may yet take this one. If it is absurd, replacing it is the cure.
    let held = retained.push(site, kind).and_then(|held| held.serial());
    let held = held.filter(|&serial| is_credible(serial, now_ms));
    let seen = [
        (answered, retained.receipt_topic(site, kind)),
        (in_force, retained.health_topic(site)),
        (held, retained.push_topic(site, kind)),
    ];
    let serial = after(&seen, now_ms)?;
    if serial > now_ms + DAY_MS {
        let days = (serial - now_ms) / DAY_MS;
        eprintln!("warning: {site}: its serial numbers are {days} days ahead of this clock");
    }
    Ok(serial)
}

/// `seen` has serial numbers, and the topics that gave them.
fn after(seen: &[(Option<u64>, String)], now_ms: u64) -> anyhow::Result<u64> {
    let Some((Some(highest), topic)) = seen.iter().max() else { return Ok(now_ms) };
    ensure!(
        is_credible(*highest, now_ms),
        "{topic} holds the serial number {highest}, which is over {MOST_YEARS_AHEAD} years ahead, \
         so nothing is sent. If this computer's clock is right, the message may be forged: \
         clear it on the broker, and push again"
    );
    Ok(now_ms.max(highest + 1))
}

fn is_credible(serial: u64, now_ms: u64) -> bool {
    serial <= now_ms + MOST_YEARS_AHEAD * 365 * DAY_MS
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: u64 = 1_800_000_000_000;
    const YEAR: u64 = 365 * DAY_MS;

    fn next(receipt: Option<u64>, health: Option<u64>) -> anyhow::Result<u64> {
        after(&[(receipt, "receipt".into()), (health, "health".into())], NOW)
    }

    #[test]
    fn the_serial_is_the_time_unless_the_site_has_seen_as_much() {
        assert_eq!(next(None, None).unwrap(), NOW);
        assert_eq!(next(Some(5), None).unwrap(), NOW);
        assert_eq!(next(Some(NOW), Some(5)).unwrap(), NOW + 1);
        assert_eq!(next(Some(NOW), Some(NOW + 10 * YEAR)).unwrap(), NOW + 10 * YEAR + 1);
    }

    #[test]
    fn an_absurd_serial_is_refused_with_its_topic() {
        for forged in [NOW + 100 * YEAR, u64::MAX] {
            let error = next(Some(NOW), Some(forged)).unwrap_err().to_string();
            assert!(error.starts_with("health holds the serial number"), "{error}");
        }
    }
}
