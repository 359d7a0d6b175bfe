//! The radio, and its registration with a network.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::at::{At, EVENTUALLY, Reply};
use crate::values::is_digits;
use crate::{Failure, Fault};

pub const LONGEST_SEARCH: Duration = Duration::from_mins(2);
/// A modem that one network turns away goes on to the next.
const LONGEST_DENIAL: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_secs(1);

/// The levels of `AT+CFUN`.
#[derive(Clone, Copy)]
pub enum Function {
    /// The radio and the SIM are off.
    Minimum = 0,
    Full = 1,
    /// The radio is off, and the SIM stays open.
    Flight = 4,
}

#[derive(Clone, Copy)]
pub enum Purpose {
    Data,
    Sms,
}

pub async fn set(at: &mut At, function: Function) -> Result<(), Failure> {
    let level = (function as u8).to_string();
    if at.ask("AT+CFUN?").await?.field(0) == Some(&level) {
        return Ok(());
    }
    let reply = at.send(&format!("AT+CFUN={level}"), EVENTUALLY).await?;
    reply.accepted("the modem does not switch its radio")
}

/// Waits for service, and returns whether it is a visited network's.
pub async fn register(at: &mut At, purpose: Purpose) -> Result<bool, Failure> {
    // LTE, then data on 2G and 3G, then their voice side, which carries SMS too.
    let queries: &[_] = match purpose {
        Purpose::Data => &["AT+CEREG?", "AT+CGREG?"],
        Purpose::Sms => &["AT+CEREG?", "AT+CGREG?", "AT+CREG?"],
    };
    let began = Instant::now();
    let mut denied_since = None;
    loop {
        let mut denied = false;
        for query in queries {
            match state(&at.ask(query).await?) {
                Some("1") => return Ok(false),
                Some("5") => return Ok(true),
                Some("3") => denied = true,
                _ => {}
            }
        }
        denied_since = denied.then(|| denied_since.unwrap_or_else(Instant::now));
        if denied_since.is_some_and(|since| since.elapsed() >= LONGEST_DENIAL) {
            let reason = "the network denies registration: check the subscription and the APN";
            return Err(Fault::Network.because(reason));
        }
        if began.elapsed() >= LONGEST_SEARCH {
            return Err(Fault::Network.because("no network was found: check the antenna"));
        }
        sleep(POLL).await;
    }
}

/// The answer is `mode,state`. News under the same name begins with the state, and then at most an area code.
fn state(reply: &Reply) -> Option<&str> {
    reply.rows().find_map(|row| row.get(1).copied().filter(|state| is_digits(state, 1..=2)))
}
