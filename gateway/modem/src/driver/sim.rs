//! Opens the SIM, and never locks it: that would take someone down the manhole.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::at::{At, PAUSE, PROMPTLY, SIM_START};
use crate::values::is_digits;
use crate::{Failure, Fault};

/// A SIM that has just got power can seem to be missing.
const DETECTION: Duration = Duration::from_secs(3);
const BY_HAND: &str = "enter the right PIN with the SIM in a phone";

pub async fn open(at: &mut At, pin: Option<&str>, pin_is_new: bool) -> Result<(), Failure> {
    let began = Instant::now();
    let mut entered = false;
    loop {
        let reply = at.ask("AT+CPIN?").await?;
        let (fault, reason, patience) = match reply.field(0) {
            Some("READY") => return Ok(()),
            Some("SIM PIN") if !entered => {
                enter(at, pin, pin_is_new).await?;
                entered = true;
                continue;
            }
            Some("SIM PUK") => {
                let reason = "the SIM is blocked: enter its PUK with the SIM in a phone";
                return Err(Fault::Sim.because(reason));
            }
            Some(code) if code.starts_with("PH-") => {
                return Err(Fault::Sim.because("the modem is locked to another SIM or network"));
            }
            _ if reply.refused_as("not inserted") => (Fault::Sim, "there is no SIM", DETECTION),
            _ if reply.refused_as("SIM failure") || reply.refused_as("SIM wrong") => {
                (Fault::Sim, "the SIM cannot be read: reseat or replace it", SIM_START)
            }
            _ => (Fault::Silent, "the SIM does not get ready", SIM_START),
        };
        if began.elapsed() >= patience {
            return Err(fault.because(reason));
        }
        sleep(PAUSE).await;
    }
}

/// The SIM's own counter is the guard, because it outlasts the daemon and its store.
async fn enter(at: &mut At, pin: Option<&str>, pin_is_new: bool) -> Result<(), Failure> {
    let Some(pin) = pin.filter(|pin| is_digits(pin, 4..=8)) else {
        return Err(Fault::Sim.because("the SIM asks for its PIN: set `pin` to its 4 to 8 digits"));
    };
    let tries = at.ask("AT+SPIC").await?.field(0).and_then(|tries| tries.parse::<u8>().ok());
    let objection = match tries {
        Some(3) => None,
        Some(2) if pin_is_new => None,
        Some(2) => Some("the SIM has already refused a PIN: correct `pin`, or"),
        Some(1) => Some("the SIM has one try left, which is not risked:"),
        _ => Some("the SIM does not say how many tries are left: switch its PIN off, or"),
    };
    if let Some(objection) = objection {
        return Err(Fault::Sim.because(format!("{objection} {BY_HAND}")));
    }
    if at.send(&format!("AT+CPIN=\"{pin}\""), PROMPTLY).await?.refusal.is_none() {
        return Ok(());
    }
    let advice = if tries == Some(3) { "correct `pin`" } else { BY_HAND };
    Err(Fault::PinRefused.because(format!("the SIM refused the PIN: {advice}")))
}
