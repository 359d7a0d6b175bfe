//! Gives the small machines their turns.

mod checks;
mod commit;
mod reconfigure;
mod rest;
mod route;
mod selftest;
mod send;

use std::time::Duration;

use spillwatch_messages::{ConfigHealth, Health, Id, LinkHealth, timestamp};

use crate::cellular::Cellular;
use crate::delivery::Delivery;
use crate::node::{LogPosition, Node};
use crate::port::Port;
use crate::post::Post;
use crate::power::Power;
use crate::remote::Remote;
use crate::store::{Revision, Store};
use crate::{Action, Event, Now, Settings, Shared, lora};
pub use reconfigure::Replaced;
pub use selftest::Check;
use selftest::Test;

pub struct Engine {
    commit_every: Duration,
    commit_at: Option<Duration>,
    /// When what is unsaved has waited for `commit_every`.
    save_at: Option<Duration>,
    quiet_saves: u8,
    nodes: Vec<Node>,
    ports: Vec<Port>,
    /// For `lines` nodes, whose boards do not count their own.
    next_boot: u32,
    delivery: Option<Delivery>,
    cellular: Option<Cellular>,
    lora: Option<lora::Link>,
    /// Why there is no such link, although one is configured.
    lora_off: Option<LinkHealth>,
    remote: Remote,
    power: Power,
    test: Test,
    shared: Shared,
}

impl Engine {
    /// Goes on from whatever `store` holds. `epoch` must be random. `rtc_ms` is from the wake timer, if there is one.
    pub fn new(
        now: Now,
        settings: Settings,
        store: Store,
        epoch: u32,
        rtc_ms: Option<i64>,
    ) -> Self {
        let mut shared = Shared {
            now,
            site: settings.site.clone(),
            config: ConfigHealth::default(),
            post: Post::new(Id { counter: store.last_counter(), epoch }),
            store,
            actions: Default::default(),
            heard: Vec::new(),
            time_off_ms: 0,
            economy: Default::default(),
            battery_percent: None,
        };
        let mut engine = Self {
            commit_every: settings.commit_every,
            commit_at: None,
            save_at: None,
            quiet_saves: 0,
            nodes: Vec::new(),
            ports: Vec::new(),
            next_boot: epoch,
            delivery: None,
            cellular: None,
            lora: None,
            lora_off: None,
            power: Power::restore(settings.power.clone(), rtc_ms, &mut shared),
            test: Test::default(),
            remote: Remote::restore(settings.remote.clone(), &settings.config, &mut shared),
            shared,
        };
        engine.reconfigure(now, settings, &Replaced::default());
        engine
    }

    pub fn handle(&mut self, now: Now, event: Event) {
        self.shared.now = now;
        self.route(event);
        self.tend_power();
        self.begin_due_test();
        let Self { nodes, ports, shared, .. } = self;
        ports.iter_mut().for_each(|port| port.tick(nodes, shared));
        nodes.iter_mut().for_each(|node| node.tick(shared));
        if let Some(link) = &self.delivery {
            let is_past_budget = self.cellular.as_ref().is_some_and(|it| it.is_past_budget(now));
            self.remote.tick(nodes, link, is_past_budget, shared);
        }
        self.commit_if_due();
        self.deliver();
        let Self { nodes, delivery, cellular, lora, remote, test, shared, .. } = self;
        lora.iter_mut().for_each(|link| link.tick(nodes, shared));
        let mut heard = std::mem::take(&mut shared.heard);
        heard.retain(|&(incident, via)| !test.heard(incident, via));
        if let Some(cellular) = cellular {
            heard.into_iter().for_each(|(incident, _)| cellular.heard(incident));
            cellular.tick(nodes, delivery.as_mut(), remote.is_busy() || test.is_running(), shared);
        }
        self.tend_test();
        // Sending can find faults, which are notices to commit and send in their turn.
        self.commit_if_due();
        self.deliver();
        self.consider_sleep();
    }

    pub fn poll_action(&mut self) -> Option<Action> {
        self.shared.actions.pop_front()
    }

    /// The uptime at which the engine next wants [`Event::Timer`].
    pub fn next_deadline(&self) -> Option<Duration> {
        let ports = self.ports.iter().filter_map(Port::deadline);
        let nodes = self.nodes.iter().filter_map(Node::deadline);
        let others = [
            self.delivery.as_ref().and_then(Delivery::deadline),
            self.delivery.as_ref().and(self.remote.deadline(self.shared.now)),
            self.cellular.as_ref().and_then(Cellular::deadline),
            self.lora.as_ref().and_then(lora::Link::deadline),
            self.power.deadline(),
            self.test.deadline(self.shared.now),
            self.commit_at,
            self.save_at,
        ];
        ports.chain(nodes).chain(others.into_iter().flatten()).min()
    }

    /// Puts everything on disk now. The error says why that failed.
    pub fn flush(&mut self, now: Now) -> Result<(), String> {
        self.commit_at = Some(now.uptime);
        self.handle(now, Event::Timer);
        self.shared.store.problem().map_or(Ok(()), |problem| Err(problem.into()))
    }

    pub fn health(&self, now: Now) -> Health {
        Health {
            time: timestamp(now.wall_ms),
            time_quality: now.quality(),
            version: env!("CARGO_PKG_VERSION").into(),
            uptime_s: now.uptime.as_secs(),
            nodes: self.nodes.iter().map(|node| node.health(now, &self.shared.store)).collect(),
            open_incidents: self.nodes.iter().flat_map(Node::open_incidents).collect(),
            store: self.shared.store.health(),
            backlog: self.shared.store.backlog(),
            links: self
                .delivery
                .iter()
                .map(Delivery::health)
                .chain(self.lora.iter().map(|link| link.health(now)))
                .chain(self.lora_off.clone())
                .chain(self.cellular.iter().map(|it| it.health(now, self.shared.post.has_uplink)))
                .collect(),
            power: self.power.health(),
            config: ConfigHealth {
                on_trial: self.remote.is_on_trial(),
                ..self.shared.config.clone()
            },
        }
    }

    /// The latest stored revision of an incident.
    pub fn incident(&self, id: Id) -> Option<Revision> {
        self.shared.store.incident(id)
    }

    /// Where a `follow` node stopped.
    pub fn log_position(&self, node: usize) -> LogPosition {
        self.nodes[node].log_position()
    }

    /// Starts maintenance on the spot, for `length`, on one node or on all. A length of zero ends it.
    pub fn set_maintenance(&mut self, now: Now, name: Option<&str>, length: Duration) {
        self.shared.now = now;
        let chosen =
            self.nodes.iter_mut().filter(|node| name.is_none_or(|name| name == node.name()));
        chosen.for_each(|node| node.set_maintenance(length, &mut self.shared));
        self.power.hold(length, now);
        self.commit_at = Some(now.uptime);
        self.handle(now, Event::Timer);
    }

    /// The estimate starts again from full.
    pub fn swap_battery(&mut self, now: Now) -> Result<(), String> {
        self.handle(now, Event::Timer);
        self.power.swap_battery();
        self.shared.announce(None, "swapped", "The battery is being swapped.".into());
        self.flush(now)
    }

    pub fn swap_bottles(&mut self, now: Now) -> Result<(), String> {
        self.shared.now = now;
        self.power.swap_bottles();
        self.shared.announce(None, "swapped", "The sampler has fresh bottles.".into());
        self.flush(now)
    }
}
