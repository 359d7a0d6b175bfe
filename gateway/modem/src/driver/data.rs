//! The data connection: context 1, which the modem's USB network interface uses.

use super::Setup;
use super::at::{At, EVENTUALLY};
use super::radio::{self, Function};
use crate::{Failure, Fault};

/// Leaves alone a connection that is up on the right APN.
pub async fn configure(at: &mut At, setup: &Setup) -> Result<(), Failure> {
    if let Some(apn) = &setup.apn
        && !has_apn(at, apn).await?
    {
        // LTE chooses its APN as it registers, so it has to register again.
        radio::set(at, Function::Flight).await?;
        at.require(&format!("AT+CGDCONT=1,\"IP\",\"{apn}\"")).await?;
        set_login(at, setup).await?;
        return radio::set(at, Function::Full).await;
    }
    if is_active(at).await? { Ok(()) } else { set_login(at, setup).await }
}

pub async fn connect(at: &mut At) -> Result<(), Failure> {
    if !is_active(at).await? {
        let reply = at.send("AT+CGACT=1,1", EVENTUALLY).await?;
        // LTE may have got there first, and then refuses to do it again.
        if !is_active(at).await? {
            reply.accepted("the network refuses data: check the APN and the login")?;
        }
    }
    let is_address = |field: &&str| field.contains(|digit| matches!(digit, '1'..='9'));
    if at.ask("AT+CGPADDR=1").await?.rows().any(|row| row.iter().skip(1).any(is_address)) {
        return Ok(());
    }
    Err(Fault::Network.because("the network gives the modem no address"))
}

async fn set_login(at: &mut At, setup: &Setup) -> Result<(), Failure> {
    match &setup.login {
        // PAP. SIMCom puts the password first, against the standard.
        Some((user, password)) => {
            at.require(&format!("AT+CGAUTH=1,1,\"{password}\",\"{user}\"")).await
        }
        // The modem would remember an earlier login.
        None if setup.apn.is_some() => at.ask("AT+CGAUTH=1,0").await.map(drop),
        None => Ok(()),
    }
}

async fn has_apn(at: &mut At, apn: &str) -> Result<bool, Failure> {
    let is_ours =
        |row: Vec<&str>| matches!(row[..], ["1", _, name, ..] if name.eq_ignore_ascii_case(apn));
    Ok(at.ask("AT+CGDCONT?").await?.rows().any(is_ours))
}

async fn is_active(at: &mut At) -> Result<bool, Failure> {
    Ok(at.ask("AT+CGACT?").await?.rows().any(|row| row == ["1", "1"]))
}
