//! Calls an outside monitor for as long as an alert could get from a gateway to a person.

use std::time::Duration;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::LOOK_EVERY;
use super::http::{Endpoint, ensure_success};
use crate::config::Ping;
use crate::ledger::waiting;
use crate::shared::{Part, Shared};

const STUCK_AFTER: SignedDuration = SignedDuration::from_mins(15);

pub struct Pinger {
    endpoint: Endpoint,
    every: Duration,
}

impl Pinger {
    pub fn new(settings: &Ping) -> Result<Self> {
        let every = settings.every.map_or(Duration::from_mins(5), |span| span.0);
        Ok(Self { endpoint: Endpoint::new("ping.url", &settings.url)?, every })
    }

    pub fn run(&self, shared: &Shared) {
        loop {
            while !is_well(shared) {
                std::thread::sleep(LOOK_EVERY);
            }
            match ensure_success(self.endpoint.agent.get(&self.endpoint.url).call()) {
                Ok(()) => shared.recover(&Part::Ping),
                Err(error) => shared.fail(Part::Ping, &error),
            }
            std::thread::sleep(self.every);
        }
    }
}

fn is_well(shared: &Shared) -> bool {
    let is_stuck = |since: Timestamp| Timestamp::now().duration_since(since) > STUCK_AFTER;
    shared.deafness().is_none()
        && !shared.has_failed(&Part::Database)
        && waiting(&shared.hold()).is_ok_and(|all| !all.iter().any(|it| is_stuck(it.since)))
}
