//! Carries letters from the outbox. Each outlet has its own thread, so a dead one holds up no other.

mod email;
mod http;
mod ping;
mod republish;
mod webhook;

use std::time::Duration;

use anyhow::Result;
use jiff::tz::TimeZone;

pub use ping::Pinger;

use crate::config::Config;
use crate::ledger::{Letter, REPUBLISH};
use crate::shared::{Part, Shared};

const TIMEOUT: Duration = Duration::from_secs(15);
const LOOK_EVERY: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

pub trait Outlet: Send {
    /// How many letters it takes at once.
    fn batch(&self) -> u32 {
        1
    }

    /// On success, the far end has them all.
    fn deliver(&mut self, letters: &[Letter], zone: &TimeZone) -> Result<()>;
}

/// Each with the name that its letters wait under. Every address is an outlet, so one that bounces holds up no other.
pub fn all(config: &mut Config) -> Result<Vec<(String, Box<dyn Outlet>)>> {
    let mut all: Vec<(String, Box<dyn Outlet>)> = Vec::new();
    for (name, settings) in &config.webhooks {
        let webhook = webhook::Webhook::new(&format!("webhooks.{name}"), settings)?;
        all.push((format!("webhook {name}"), Box::new(webhook)));
    }
    for (settings, to) in config.email.iter().flat_map(|it| it.to.iter().map(move |to| (it, to))) {
        if !all.iter().any(|(name, _)| *name == to.email.to_string()) {
            all.push((to.email.to_string(), Box::new(email::Email::new(settings, to)?)));
        }
    }
    if let Some(mqtt) = config.mqtt.take() {
        all.push((REPUBLISH.into(), Box::new(republish::Republisher::new(mqtt))));
    }
    Ok(all)
}

pub fn run(name: &str, mut outlet: Box<dyn Outlet>, shared: &Shared) {
    let (part, mut pause) = (Part::Outlet(name.into()), Duration::ZERO);
    loop {
        let letters =
            shared.write(|ledger| ledger.next_letters(name, outlet.batch())).unwrap_or_default();
        if letters.is_empty() {
            shared.wait_for_a_write(LOOK_EVERY);
            continue;
        }
        match outlet.deliver(&letters, &shared.zone) {
            Ok(()) => {
                shared.recover(&part);
                pause = Duration::ZERO;
                // Otherwise a full disk would send the same letter without end.
                while shared.write(|ledger| ledger.delivered(&letters)).is_err() {
                    std::thread::sleep(LOOK_EVERY);
                }
            }
            Err(error) => {
                shared.fail(part.clone(), &error);
                let _ = shared.write(|ledger| ledger.failed(&letters));
                std::thread::sleep(pause);
                pause = (2 * pause).clamp(LOOK_EVERY / 4, LONGEST_PAUSE);
            }
        }
    }
}
