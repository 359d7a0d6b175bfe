//! The MQTT link: when to connect, and custody of the one message in flight.
//!
//! With only one in flight, an alert never waits behind more than one other message.

use std::time::Duration;

use jiff::Timestamp;
use spillwatch_messages::{Body, Id, LinkHealth, Message, timestamp};

use crate::store::Lane;
use crate::{Action, Now, Shared, Uplink};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_mins(5);
const LONGEST_RETRY_WITH_ALERT: Duration = Duration::from_secs(20);
/// A link can swallow traffic while TCP stays open.
const ANSWER_WITHIN: Duration = Duration::from_mins(2);

enum State {
    Down {
        retry_at: Duration,
    },
    Connecting {
        by: Duration,
    },
    Idle,
    /// Health has no lane: it is made afresh and never queued.
    Sending {
        id: Id,
        lane: Option<Lane>,
        incident: Option<(Id, u32)>,
        by: Duration,
    },
}

pub(crate) struct Delivery {
    uplink: Uplink,
    state: State,
    retry_after: Duration,
    health_at: Duration,
    problem: Option<String>,
    last_delivery: Option<Timestamp>,
}

impl Delivery {
    pub fn new(uplink: Uplink) -> Self {
        let state = State::Down { retry_at: Duration::ZERO };
        Self {
            uplink,
            state,
            retry_after: FIRST_RETRY,
            health_at: Duration::ZERO,
            problem: None,
            last_delivery: None,
        }
    }

    pub fn is_up(&self) -> bool {
        matches!(self.state, State::Idle | State::Sending { .. })
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.state, State::Idle)
    }

    pub fn health_is_due(&self, now: Now) -> bool {
        self.health_at <= now.uptime
    }

    pub fn deadline(&self) -> Duration {
        match self.state {
            State::Down { retry_at: at }
            | State::Connecting { by: at }
            | State::Sending { by: at, .. } => at,
            State::Idle => self.health_at,
        }
    }

    pub fn tick(&mut self, shared: &mut Shared) {
        if self.deadline() > shared.now.uptime {
            return;
        }
        match self.state {
            State::Down { .. } => {
                self.state = State::Connecting { by: shared.now.uptime + ANSWER_WITHIN };
                shared.actions.push_back(Action::Connect);
            }
            State::Connecting { .. } | State::Sending { .. } => {
                self.failed("the broker does not answer", shared)
            }
            State::Idle => {}
        }
    }

    /// A new alert does not sit out the wait that earlier failures have built up.
    pub fn hurry(&mut self) {
        self.retry_after = FIRST_RETRY;
        if let State::Down { retry_at } = &mut self.state {
            *retry_at = Duration::ZERO;
        }
    }

    pub fn connected(&mut self) {
        if matches!(self.state, State::Connecting { .. }) {
            self.state = State::Idle;
            if self.problem.take().is_some() {
                tracing::info!("The uplink is back.");
            }
        }
    }

    pub fn failed(&mut self, reason: &str, shared: &mut Shared) {
        if self.problem.as_deref() != Some(reason) {
            tracing::warn!("The uplink is down: {reason}.");
            self.problem = Some(reason.into());
        }
        let longest = if shared.store.backlog().incidents > 0 {
            LONGEST_RETRY_WITH_ALERT
        } else {
            LONGEST_RETRY
        };
        self.state = State::Down { retry_at: shared.now.uptime + self.retry_after.min(longest) };
        self.retry_after = (self.retry_after * 2).min(longest);
        shared.actions.push_back(Action::Disconnect);
    }

    pub fn publish(&mut self, message: &Message, lane: Option<Lane>, shared: &mut Shared) {
        let incident = if let Body::Incident(it) = &message.body {
            Some((it.incident, it.revision))
        } else {
            None
        };
        self.state = State::Sending {
            id: message.id,
            lane,
            incident,
            by: shared.now.uptime + ANSWER_WITHIN,
        };
        let topic = message.topic(&self.uplink.topic_prefix);
        shared.actions.push_back(Action::Publish {
            topic,
            payload: message.to_json(),
            retain: lane.is_none(),
        });
    }

    /// Gives the incident and the revision, if the message was about one.
    pub fn delivered(&mut self, shared: &mut Shared) -> Option<(Id, u32)> {
        let State::Sending { id, lane, incident, .. } = self.state else { return None };
        match lane {
            Some(lane) => shared.store.dequeue(lane, id),
            None => self.health_at = shared.now.uptime + self.uplink.health_every,
        }
        self.state = State::Idle;
        self.retry_after = FIRST_RETRY;
        self.last_delivery = Some(timestamp(shared.now.wall_ms));
        incident
    }

    pub fn health(&self) -> LinkHealth {
        let (problem, last_delivery) = (self.problem.clone(), self.last_delivery);
        LinkHealth { name: "mqtt".into(), up: self.is_up(), problem, last_delivery, detail: None }
    }
}
