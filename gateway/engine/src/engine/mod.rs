//! Gives the small machines their turns, and decides when to commit.

mod checks;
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

    fn commit_if_due(&mut self) {
        let uptime = self.shared.now.uptime;
        let unsaved = self.shared.store.has_unsaved()
            || self.lora.as_ref().is_some_and(lora::Link::has_unsaved)
            || self.nodes.iter().any(Node::has_unsaved);
        if unsaved && self.commit_at.is_none() {
            self.commit_at = Some(uptime + self.commit_every);
        }
        // A commit can cause a notice, which takes a second one to reach the outbox.
        while self.shared.post_news()
            || self.commit_at.is_some_and(|at| at <= uptime)
            || self.shared.store.is_full()
            || self.lora.as_ref().is_some_and(lora::Link::needs_commit)
            || self.cellular.as_ref().is_some_and(|cellular| cellular.needs_commit)
            || self.remote.needs_commit
            || self.power.needs_commit
            || self.nodes.iter().any(Node::needs_commit)
        {
            self.commit();
        }
    }

    /// Samples, detector states and the messages that they caused go to disk together. Only then do nodes hear of
    /// it, and only then can the messages be sent, so a power cut never gives an incident a second id.
    fn commit(&mut self) {
        let Self { nodes, ports, delivery, cellular, lora, remote, power, shared, .. } = self;
        let link_is_up = delivery.as_ref().is_some_and(Delivery::is_up);
        nodes.iter_mut().for_each(|node| node.save(link_is_up, shared));
        let incidents = shared.post.held_incidents();
        if let Some(link) = lora {
            incidents.iter().for_each(|(id, revision)| link.offer(*id, revision, shared));
            link.save(nodes, shared);
        }
        if let Some(cellular) = cellular {
            incidents.iter().for_each(|(_, revision)| cellular.offer(revision, shared));
            cellular.save(nodes, shared);
        }
        remote.save(shared);
        incidents.iter().for_each(|(_, revision)| power.offer(revision, shared.now));
        power.save(nodes, shared);
        if shared.post.hand_over(&mut shared.store) {
            delivery.iter_mut().for_each(Delivery::hurry);
        }
        let was_storing = shared.store.problem().is_none();
        self.commit_at = None;
        match shared.store.commit() {
            Ok(()) => {
                nodes.iter_mut().for_each(Node::stored);
                if !was_storing {
                    shared.notice(None, "storing_again", "The store can be written again.".into());
                }
            }
            Err(error) => {
                self.commit_at = Some(shared.now.uptime + self.commit_every);
                if was_storing {
                    let text =
                        format!("Nothing is being stored ({error}). Detection and alerts go on.");
                    shared.notice(None, "not_storing", text);
                }
            }
        }
        ports.iter_mut().for_each(|port| port.committed(nodes, shared));
        power.committed(shared);
    }
}
