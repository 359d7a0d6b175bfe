//! Sends an SMS in text mode. None is ever read.

use std::time::Duration;

use tokio::time::timeout;

use super::at::{At, CANCEL, EVENTUALLY};
use crate::{Failure, Fault};

const LONGEST_TEXT: usize = 160;
const PROMPT: Duration = Duration::from_secs(5);
const SUBMIT: char = '\x1a';

/// Keeps strangers' words off the port. Should one come anyway, its header says how much to skip.
pub async fn refuse_delivery(at: &mut At) -> Result<(), Failure> {
    at.ask("AT+CNMI=2,0,0,0,0").await?;
    at.ask("AT+CSDH=1").await.map(drop)
}

pub async fn send(at: &mut At, number: &str, text: &str) -> Result<(), Failure> {
    at.require("AT+CMGF=1").await?;
    at.require("AT+CSCS=\"GSM\"").await?;
    // Seven bits a character, and a day to deliver it, whatever the SIM has stored.
    at.ask("AT+CSMP=17,167,0,0").await?;

    let offer = at.send(&format!("AT+CMGS=\"{number}\""), PROMPT).await;
    if !offer.as_ref().is_ok_and(|reply| reply.prompted) {
        // If the prompt was only lost, the modem would take the next commands for the text.
        let _ = timeout(PROMPT, at.write(CANCEL)).await;
        offer?.accepted("the modem refuses the SMS")?;
        return Err(Fault::Silent.because("the modem did not ask for the text of the SMS"));
    }

    match at.exchange(&format!("{}{SUBMIT}", plain(text)), "+CMGS", EVENTUALLY).await {
        Ok(reply) if reply.field(0).is_some() => Ok(()),
        // After a timeout, it may be only the network's receipt that was lost.
        Ok(reply) if reply.refusal.is_some() && !reply.refused_as("timeout") => {
            reply.accepted("the network refuses the SMS")
        }
        _ => Err(Fault::Unconfirmed.because("the modem did not confirm the SMS")),
    }
}

/// Only characters that have the same code in ASCII and the GSM alphabet, and mean nothing to the modem.
fn plain(text: &str) -> String {
    let replace = |character: char| match character {
        '"' | '\'' | '`' => None,
        '[' | '{' => Some('('),
        ']' | '}' => Some(')'),
        '_' | '–' | '—' => Some('-'),
        'µ' | 'μ' => Some('u'),
        '!' | '#' | '%'..='?' | 'A'..='Z' | 'a'..='z' => Some(character),
        _ if character.is_whitespace() || character.is_control() => Some(' '),
        _ => Some('?'),
    };
    text.chars().filter_map(replace).take(LONGEST_TEXT).collect()
}
