//! Waits for the gateways' receipts, and explains those that do not come.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use spillwatch_daemon::Mqtt;
use spillwatch_messages::Health;
use spillwatch_messages::push::{self, Kind, Order, Receipt};
use toml::{Table, Value};

use super::outcome::{Outcome, State};
use super::retained::{Held, Retained};
use crate::progress;

pub struct Answers<'a> {
    retained: Retained<'a>,
    /// By the topic of their receipts.
    pushes: BTreeMap<String, Awaited<'a>>,
}

struct Awaited<'a> {
    site: &'a str,
    kind: Kind,
    held: Held,
    receipt: Option<Receipt>,
}

impl<'a> Answers<'a> {
    pub fn new(
        retained: Retained<'a>,
        pushes: impl Iterator<Item = (&'a str, Kind, Held)>,
    ) -> Self {
        let awaited = |(site, kind, held)| {
            let mut awaited = Awaited { site, kind, held, receipt: None };
            awaited.update(&retained);
            (retained.receipt_topic(site, kind), awaited)
        };
        let pushes = pushes.map(awaited).collect();
        Self { retained, pushes }
    }

    /// A site for which the broker holds none has its outcome at once.
    pub fn to_held_pushes(
        mqtt: &'a Mqtt,
        sites: &[&'a str],
        outcomes: &mut Vec<Outcome>,
    ) -> anyhow::Result<Self> {
        let retained = Retained::fetch(mqtt, sites, &Kind::ALL)?;
        let mut pushes = Vec::new();
        for &site in sites {
            let before = pushes.len();
            let held = |kind| Some((site, kind, retained.push(site, kind)?));
            pushes.extend(Kind::ALL.into_iter().filter_map(held));
            if pushes.len() == before {
                outcomes
                    .push(Outcome::new(site, State::NoPush).because(news(retained.health(site))));
            }
        }
        Ok(Self::new(retained, pushes.into_iter()))
    }

    /// Each push gets an outcome, even if the connection is lost.
    pub fn gather(mut self, wait: Duration, outcomes: &mut Vec<Outcome>) -> anyhow::Result<()> {
        let waited = progress::during("Waiting for answers", || self.wait(Instant::now() + wait));
        outcomes.extend(self.pushes.values().map(|push| push.outcome(&self.retained)));
        waited
    }

    fn wait(&mut self, by: Instant) -> anyhow::Result<()> {
        let mut open = self.pushes.values().filter(|push| !push.is_settled()).count();
        while open > 0
            && let Some(topic) = self.retained.next_change(by)?
        {
            if let Some(push) = self.pushes.get_mut(&topic).filter(|push| !push.is_settled()) {
                push.update(&self.retained);
                open -= usize::from(push.is_settled());
            }
        }
        Ok(())
    }
}

impl Awaited<'_> {
    fn update(&mut self, retained: &Retained) {
        let latest = retained.receipt(self.site, self.kind);
        self.receipt = latest.filter(|it| it.push == self.held.digest).or(self.receipt.take());
    }

    fn is_settled(&self) -> bool {
        self.receipt.as_ref().is_some_and(|receipt| receipt.state != push::State::OnTrial)
    }

    fn outcome(&self, retained: &Retained) -> Outcome {
        let (state, reason) = match &self.receipt {
            Some(receipt) => (receipt.state.into(), receipt.reason.clone()),
            None => (State::Waiting, Some(news(retained.health(self.site)))),
        };
        let elsewhere = match self.held.push.as_ref().map(|push| &push.order) {
            Some(Order::Config { toml }) if !self.is_settled() => new_home(toml, retained.mqtt),
            _ => None,
        };
        let elsewhere = elsewhere.map(|home| {
            format!("it moves the gateway, so if it holds, the final answer goes to {home}")
        });
        Outcome {
            kind: Some(self.kind.to_string()),
            serial: self.held.serial(),
            reason: reason.into_iter().chain(elsewhere).reduce(|one, two| format!("{one}; {two}")),
            ..Outcome::new(self.site, state)
        }
    }
}

/// What a site's health says about when to expect an answer.
fn news(health: Option<Health>) -> String {
    let Some(health) = health else {
        return "never heard from. Is the site's name spelt right?".into();
    };
    if !health.config.takes_pushes {
        return "it takes no pushes, since its file has no remote.keys".into();
    }
    let seconds = Timestamp::now().duration_since(health.time).as_secs();
    let ago = humantime::format_duration(Duration::from_secs(seconds.try_into().unwrap_or(0)));
    format!("last heard {:.0}, {ago} ago", health.time)
}

/// The broker and prefix that these settings name, where they differ from those in use.
fn new_home(toml: &str, here: &Mqtt) -> Option<String> {
    let settings: Table = toml.parse().ok()?;
    let text = |key| settings.get("mqtt")?.get(key).and_then(Value::as_str);
    let is_here = |url: &str| url.to_owned().try_into().is_ok_and(|it| here.broker.eq(&it));
    let broker = text("broker").filter(|url| !is_here(url));
    let prefix = text("topic_prefix").filter(|prefix| *prefix != here.topic_prefix);
    match (broker, prefix) {
        (Some(broker), Some(prefix)) => Some(format!("{broker}, under the prefix {prefix}")),
        (Some(broker), None) => Some(broker.into()),
        (None, prefix) => prefix.map(|prefix| format!("the prefix {prefix}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_another_broker_or_prefix_is_a_move() {
        let here: Mqtt = toml::from_str("broker = 'mqtts://localhost:8883'").unwrap();
        for (toml, home) in [
            ("mqtt = { broker = 'LOCALHOST', topic_prefix = 'spillwatch' }", None),
            ("mqtt.broker = 'localhost:1'", Some("localhost:1")),
            ("mqtt.topic_prefix = 'sewer'", Some("the prefix sewer")),
            ("detection.sensitivity = 2", None),
        ] {
            assert_eq!(new_home(toml, &here).as_deref(), home);
        }
    }
}
