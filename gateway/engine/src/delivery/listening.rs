//! What comes back from the broker: subscriptions, and the proof that a route keeps what it is sent.

use std::time::Duration;

use super::{Delivery, State};
use crate::{Action, Now, Shared, store};

/// A broker sends what it has retained just after confirming the subscription, and nothing says when it has done.
const LINGER: Duration = Duration::from_secs(2);

/// A new configuration or route shows with a health message that it reaches the broker.
pub(super) struct Proof {
    /// The broker must also send it back. It acknowledges even what its access rules make it throw away.
    pub by_echo: bool,
    pub sent: Option<Vec<u8>>,
}

impl Delivery {
    pub fn ask_for_proof(&mut self, by_echo: bool) {
        self.proof = Some(Proof { by_echo, sent: None });
    }

    pub fn is_proven(&self) -> bool {
        self.proof.is_none()
    }

    /// Until the echo has come, the broker is trusted with nothing else.
    pub fn awaits_echo(&self) -> bool {
        self.proof.as_ref().is_some_and(|proof| proof.by_echo)
    }

    /// Says whether the broker had to be asked.
    pub fn listen_to(&mut self, topics: Vec<String>, shared: &mut Shared) -> bool {
        let ended = self.subscribed.iter().filter(|topic| !topics.contains(topic));
        shared.actions.extend(ended.map(|topic| Action::Unsubscribe { topic: topic.clone() }));
        let new = Vec::from_iter(topics.iter().filter(|it| !self.subscribed.contains(it)).cloned());
        self.subscribed = topics;
        if new.is_empty() {
            return false;
        }
        self.state = State::Subscribing { by: self.answer_by(shared.now) };
        shared.actions.push_back(Action::Subscribe { topics: new });
        true
    }

    pub fn subscribed(&mut self, now: Now) {
        if matches!(self.state, State::Subscribing { .. }) {
            (self.state, self.heard_at) = (State::Idle, now.uptime);
            self.count(0);
        }
    }

    pub fn received(&mut self, payload: &[u8], shared: &mut Shared) {
        self.heard_at = shared.now.uptime;
        self.count(payload.len());
        if self.proof.take_if(|proof| proof.sent.as_deref() == Some(payload)).is_some() {
            shared.store.keep_state(store::State::ProvenRoute, &self.uplink.route);
            self.recover();
            if matches!(self.state, State::AwaitingEcho { .. }) {
                self.state = State::Idle;
            }
        }
    }

    /// Until then, a push may still be on its way.
    pub fn lingers_until(&self) -> Duration {
        if self.subscribed.is_empty() { Duration::ZERO } else { self.heard_at + LINGER }
    }
}
