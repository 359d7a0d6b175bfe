//! An MQTT broker at the far end of an unreliable link.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use rand::RngExt;
use rand::rngs::StdRng;
use spillwatch_engine::Event;
use spillwatch_messages::{Body, Incident, Message, Notice};

const LARGEST_PACKET: usize = (1 << 20) + 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Link {
    #[default]
    Up,
    Down,
    /// Nothing gets through, and nothing says so.
    Swallowing,
}

#[derive(Default)]
pub struct Broker {
    pub link: Link,
    /// How long each acknowledgement takes.
    pub delay: Duration,
    pub handshake: Duration,
    /// The share of messages that arrive and are never acknowledged.
    pub withheld: f64,
    /// Each message and when it came, repeats included.
    pub received: Vec<(Duration, Message)>,
    /// Its access rules throw away what it is sent, and it acknowledges that all the same.
    pub is_discarding: bool,
    /// The size of each message that it has sent to the gateway.
    pub downloads: Vec<usize>,
    /// The modem passes nothing, whatever the link beyond it does.
    pub(super) is_cut_off: bool,
    pub(super) answer: Option<(Duration, Event)>,
    pub(super) unsent: VecDeque<Event>,
    retained: BTreeMap<String, Vec<u8>>,
    subscribed: Vec<String>,
}

impl Broker {
    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.received.iter().map(|(_, message)| &message.body)
    }

    pub fn incidents(&self) -> impl Iterator<Item = &Incident> {
        self.bodies().filter_map(|body| {
            if let Body::Incident(incident) = body { Some(incident) } else { None }
        })
    }

    pub fn notices(&self) -> impl Iterator<Item = &Notice> {
        self.bodies()
            .filter_map(|body| if let Body::Notice(notice) = body { Some(notice) } else { None })
    }

    /// Publishes a retained message, as an operator does.
    pub fn push(&mut self, topic: &str, payload: &[u8]) {
        self.retained.insert(topic.into(), payload.into());
        self.forward(topic, payload);
    }

    pub(super) fn disconnect(&mut self) {
        (self.answer, self.unsent, self.subscribed) = Default::default();
    }

    pub(super) fn subscribe(&mut self, now: Duration, topics: Vec<String>) {
        self.reply(now, Event::Subscribed { granted: true });
        for topic in topics {
            self.subscribed.push(topic.clone());
            if let Some(payload) = self.retained.get(&topic).cloned() {
                self.forward(&topic, &payload);
            }
        }
    }

    pub(super) fn unsubscribe(&mut self, topic: &str) {
        self.subscribed.retain(|it| it != topic);
    }

    pub(super) fn connect(&mut self, now: Duration) {
        self.reply(now + self.handshake, Event::LinkUp);
    }

    pub(super) fn publish(
        &mut self,
        now: Duration,
        topic: &str,
        payload: &[u8],
        chance: &mut StdRng,
    ) {
        if self.reach() == Link::Up && !self.is_discarding {
            self.forward(topic, payload);
            self.received.push((
                now,
                Message::from_bytes(payload).expect("the gateway sends its own messages"),
            ));
            if chance.random_bool(self.withheld) {
                return;
            }
        }
        self.reply(now + self.delay, Event::Delivered);
    }

    fn forward(&mut self, topic: &str, payload: &[u8]) {
        if self.reach() != Link::Up || !self.subscribed.iter().any(|it| it == topic) {
            return;
        }
        if payload.len() > LARGEST_PACKET {
            let reason = "too large".into();
            self.unsent
                .extend([Event::Oversized { bytes: payload.len() }, Event::LinkDown { reason }]);
        } else {
            self.downloads.push(payload.len());
            self.unsent.push_back(Event::Received { topic: topic.into(), payload: payload.into() });
        }
    }

    fn reach(&self) -> Link {
        if self.is_cut_off { Link::Swallowing } else { self.link }
    }

    fn reply(&mut self, at: Duration, event: Event) {
        self.answer = match self.reach() {
            Link::Up => Some((at, event)),
            Link::Down => Some((at, Event::LinkDown { reason: "no route".into() })),
            Link::Swallowing => None,
        };
    }
}
