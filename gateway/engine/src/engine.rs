//! Routes events to the small machines, and decides when to commit.

use std::time::Duration;

use spillwatch_messages::{Body, FORMAT, Health, Id, LinkHealth, Message, timestamp};

use crate::delivery::Delivery;
use crate::node::{LogPosition, Node};
use crate::port::Port;
use crate::post::Post;
use crate::render::render;
use crate::store::{Lane, Revision, Store};
use crate::{Action, Event, Now, Settings, Shared, commands, lora};

pub struct Engine {
    site: String,
    commit_every: Duration,
    commit_at: Option<Duration>,
    nodes: Vec<Node>,
    ports: Vec<Port>,
    delivery: Option<Delivery>,
    lora: Option<lora::Link>,
    /// Why there is no such link, although one is configured.
    lora_off: Option<LinkHealth>,
    shared: Shared,
}

impl Engine {
    /// Goes on from whatever `store` holds. `epoch` must be random.
    pub fn new(now: Now, settings: Settings, mut store: Store, epoch: u32) -> Self {
        store.cap_bytes = settings.cap_bytes;
        let post = Post::new(Id { counter: store.last_counter(), epoch }, settings.uplink.as_ref());
        let mut shared = Shared { now, store, post, actions: Default::default() };
        let ports = settings
            .nodes
            .iter()
            .enumerate()
            .filter_map(|(index, node)| Port::new(index, &node.kind, epoch));
        let nodes =
            settings.nodes.iter().map(|node| Node::restore(node.clone(), &mut shared)).collect();
        let lora = settings.lora.map(|lora| lora::Link::restore(lora, &mut shared));
        let mut engine = Self {
            site: settings.site,
            commit_every: settings.commit_every,
            commit_at: Some(now.uptime),
            ports: ports.collect(),
            nodes,
            delivery: settings.uplink.map(Delivery::new),
            lora_off: lora.as_ref().and_then(|lora| lora.as_ref().err().cloned()),
            lora: lora.and_then(Result::ok),
            shared,
        };
        engine.handle(now, Event::Timer);
        engine
    }

    pub fn handle(&mut self, now: Now, event: Event) {
        self.shared.now = now;
        let Self { nodes, ports, delivery, lora, shared, .. } = self;
        match event {
            Event::Timer => {}
            Event::PortOpened { port } => Port::find(ports, port).opened(shared),
            Event::PortClosed { port, reason } => {
                Port::find(ports, port).closed(&reason, nodes, shared)
            }
            Event::Bytes { port, bytes } => Port::find(ports, port).receive(&bytes, nodes, shared),
            Event::Log { node, batch } => nodes[node].take_log(batch, shared),
            Event::LogTrouble { node, reason } => {
                nodes[node].trouble("log_unreadable", reason, shared)
            }
            Event::LinkUp => delivery.iter_mut().for_each(Delivery::connected),
            Event::LinkDown { reason } => {
                delivery.iter_mut().for_each(|link| link.failed(&reason, shared))
            }
            Event::Delivered => {
                if let Some((incident, revision)) =
                    delivery.as_mut().and_then(|link| link.delivered(shared))
                {
                    lora.iter_mut().for_each(|link| link.withdraw(incident, revision));
                }
            }
            Event::Exchanged(outcome) => {
                if let Some(link) = lora
                    && let Some(command) = link.exchanged(outcome, shared)
                {
                    commands::obey(command, link, nodes, delivery.as_mut(), shared);
                }
            }
            Event::RadioMissing { reason } => {
                if let Some(link) = lora {
                    link.radio_failed(reason, shared);
                }
            }
        }
        ports.iter_mut().for_each(|port| port.tick(nodes, shared));
        nodes.iter_mut().for_each(|node| node.tick(shared));
        self.commit_if_due();
        self.deliver();
        if let Some(link) = &mut self.lora {
            link.tick(&self.nodes, &mut self.shared);
        }
        // Sending can find faults, which are notices to commit and send in their turn.
        self.commit_if_due();
        self.deliver();
    }

    pub fn poll_action(&mut self) -> Option<Action> {
        self.shared.actions.pop_front()
    }

    /// The uptime at which the engine next wants [`Event::Timer`].
    pub fn next_deadline(&self) -> Option<Duration> {
        let ports = self.ports.iter().filter_map(Port::deadline);
        let nodes = self.nodes.iter().filter_map(Node::deadline);
        let links = self
            .delivery
            .iter()
            .map(Delivery::deadline)
            .chain(self.lora.as_ref().and_then(lora::Link::deadline));
        ports.chain(nodes).chain(links).chain(self.commit_at).min()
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
                .collect(),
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

    /// Starts maintenance for `length` on one node or on all. A length of zero ends it.
    pub fn set_maintenance(&mut self, now: Now, name: Option<&str>, length: Duration) {
        self.shared.now = now;
        let chosen =
            self.nodes.iter_mut().filter(|node| name.is_none_or(|name| name == node.name()));
        chosen.for_each(|node| node.set_maintenance(length, &mut self.shared));

        self.commit_at = Some(now.uptime);
        self.handle(now, Event::Timer);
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
            || self.nodes.iter().any(Node::needs_commit)
        {
            self.commit();
        }
    }

    /// Samples, detector states and the messages that they caused go to disk together. Only then do nodes hear of
    /// it, and only then can the messages be sent, so a power cut never gives an incident a second id.
    fn commit(&mut self) {
        let Self { nodes, ports, delivery, lora, shared, .. } = self;
        let link_is_up = delivery.as_ref().is_some_and(Delivery::is_up);
        nodes.iter_mut().for_each(|node| node.save(link_is_up, shared));
        if let Some(link) = lora {
            shared
                .post
                .held_incidents()
                .iter()
                .for_each(|(id, revision)| link.offer(*id, revision, shared));
            link.save(nodes, shared);
        }
        if shared.post.hand_over(&mut shared.store) {
            delivery.iter_mut().for_each(Delivery::hurry);
        }
        let was_storing = shared.store.problem().is_none();
        self.commit_at = None;
        match shared.store.commit() {
            Ok(()) => {
                nodes.iter_mut().for_each(Node::stored);
                ports.iter_mut().for_each(|port| port.acknowledge(nodes, shared));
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
    }

    /// Alerts go first, then health, then the rest of the outbox.
    fn deliver(&mut self) {
        let Some(mut link) = self.delivery.take() else { return };
        link.tick(&mut self.shared);
        while link.is_ready() {
            let next = self.shared.store.next_to_send();
            let alert_waits =
                next.as_ref().is_some_and(|(_, parcel)| parcel.lane() == Lane::Incidents);
            let (id, body, lane) = if !alert_waits && link.health_is_due(self.shared.now) {
                let mut health = self.health(self.shared.now);
                health.links.insert(0, link.health());
                (self.shared.post.next_id(), Some(Body::Health(health)), None)
            } else if let Some((id, parcel)) = next {
                let lane = parcel.lane();
                (id, render(id, parcel, &mut self.shared), Some(lane))
            } else {
                break;
            };
            match body {
                Some(body) => link.publish(
                    &Message { format: FORMAT, site: self.site.clone(), id, body },
                    lane,
                    &mut self.shared,
                ),
                None => lane.into_iter().for_each(|lane| self.shared.store.discard(lane, id)),
            }
        }
        self.delivery = Some(link);
    }
}
