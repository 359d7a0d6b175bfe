//! An MQTT broker at the far end of an unreliable link.

use std::time::Duration;

use rand::RngExt;
use rand::rngs::StdRng;
use spillwatch_engine::Event;
use spillwatch_messages::{Body, Incident, Message, Notice};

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
    /// The share of messages that arrive and are never acknowledged.
    pub withheld: f64,
    /// Each message and when it came, repeats included.
    pub received: Vec<(Duration, Message)>,
    pub(super) answer: Option<(Duration, Event)>,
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

    pub(super) fn connect(&mut self, now: Duration) {
        self.reply(now, Event::LinkUp);
    }

    pub(super) fn publish(&mut self, now: Duration, payload: &[u8], chance: &mut StdRng) {
        if self.link == Link::Up {
            self.received.push((
                now,
                serde_json::from_slice(payload).expect("the gateway sends its own JSON"),
            ));
            if chance.random_bool(self.withheld) {
                return;
            }
        }
        self.reply(now + self.delay, Event::Delivered);
    }

    fn reply(&mut self, at: Duration, event: Event) {
        self.answer = match self.link {
            Link::Up => Some((at, event)),
            Link::Down => Some((at, Event::LinkDown { reason: "no route".into() })),
            Link::Swallowing => None,
        };
    }
}
