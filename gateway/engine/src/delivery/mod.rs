//! The MQTT link: when to connect, and custody of the one message in flight.
//!
//! With only one in flight, an alert never waits behind more than one other message.

mod listening;

use std::time::Duration;

use jiff::Timestamp;
use spillwatch_messages::{Body, Id, LinkHealth, Message, timestamp};

use crate::store::Lane;
use crate::{Action, Now, Shared, Uplink};
use listening::Proof;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_mins(5);
const LONGEST_RETRY_WITH_ALERT: Duration = Duration::from_secs(20);
/// After a boot, Wi-Fi can take this long. An alert is then tried again at a wake of its own.
const NETWORK_WITHIN: Duration = Duration::from_mins(1);
const WAKE_FOR_ALERT_AFTER: Duration = Duration::from_mins(15);

/// Generous guesses at what TCP, TLS and MQTT add, since only the payloads can be counted.
const BYTES_A_CONNECTION: u64 = 8_000;
const BYTES_A_MESSAGE: u64 = 300;
const PAYLOAD_FOR_A_BYTE: u64 = 12;

pub(crate) const NO_ECHO: &str = "the broker does not send the gateway's health back, so it may be throwing all \
    away. Check its access rules against the site's name";

enum State {
    /// Until the modem has a network.
    Closed,
    Down {
        retry_at: Duration,
    },
    Connecting {
        by: Duration,
    },
    Idle,
    Subscribing {
        by: Duration,
    },
    Sending {
        cargo: Cargo,
        by: Duration,
    },
    AwaitingEcho {
        by: Duration,
    },
}

/// What is in flight, as far as its delivery settles anything.
#[derive(Clone, Copy)]
pub(crate) enum Cargo {
    /// It is made afresh and never queued.
    Health,
    Receipt(Id),
    Queued {
        id: Id,
        lane: Lane,
        incident: Option<(Id, u32)>,
    },
}

pub(crate) struct Delivery {
    pub uplink: Uplink,
    /// The modem says when to connect.
    is_on_demand: bool,
    state: State,
    retry_after: Duration,
    health_at: Duration,
    subscribed: Vec<String>,
    /// When the broker last confirmed a subscription or sent something.
    heard_at: Duration,
    proof: Option<Proof>,
    /// Since the modem last took them into account.
    pub bytes: u64,
    pub problem: Option<String>,
    last_delivery: Option<Timestamp>,
}

impl Delivery {
    pub fn new(uplink: Uplink, is_on_demand: bool) -> Self {
        Self {
            uplink,
            is_on_demand,
            state: if is_on_demand {
                State::Closed
            } else {
                State::Down { retry_at: Duration::ZERO }
            },
            retry_after: FIRST_RETRY,
            health_at: Duration::ZERO,
            subscribed: Vec::new(),
            heard_at: Duration::ZERO,
            proof: None,
            bytes: 0,
            problem: None,
            last_delivery: None,
        }
    }

    pub fn is_up(&self) -> bool {
        !matches!(self.state, State::Closed | State::Down { .. } | State::Connecting { .. })
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.state, State::Idle)
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.state, State::Closed)
    }

    pub fn health_is_due(&self, now: Now) -> bool {
        self.health_at <= now.uptime || self.proof.as_ref().is_some_and(|it| it.sent.is_none())
    }

    /// Sends health as soon as it can.
    pub fn report(&mut self) {
        self.health_at = Duration::ZERO;
    }

    pub fn deadline(&self) -> Option<Duration> {
        match self.state {
            State::Closed => None,
            State::Down { retry_at: at }
            | State::Connecting { by: at }
            | State::Subscribing { by: at }
            | State::AwaitingEcho { by: at }
            | State::Sending { by: at, .. } => Some(at),
            State::Idle => Some(self.health_at),
        }
    }

    /// Why a gateway that has no modem should stay up for this link, and until when.
    pub fn would_stay(&self, now: Now) -> Option<(&'static str, Option<Duration>)> {
        let until = match self.state {
            State::Idle => self.lingers_until(),
            _ if self.is_up() => return Some(("the backlog is being sent", None)),
            _ => NETWORK_WITHIN,
        };
        (until > now.uptime).then_some(("it waits for the broker", Some(until)))
    }

    pub fn next_duty(&self, alert_waits: bool, now: Now) -> Option<Duration> {
        alert_waits.then_some(now.uptime + WAKE_FOR_ALERT_AFTER)
    }

    pub fn tick(&mut self, shared: &mut Shared) {
        if self.deadline().is_none_or(|at| at > shared.now.uptime) {
            return;
        }
        match self.state {
            State::Down { .. } => self.open(shared),
            State::Closed | State::Idle => {}
            State::AwaitingEcho { .. } => self.failed(NO_ECHO, shared),
            // A link can swallow traffic while TCP stays open.
            _ => self.failed("the broker does not answer", shared),
        }
    }

    /// A new alert does not sit out the wait that earlier failures have built up.
    pub fn hurry(&mut self) {
        self.retry_after = FIRST_RETRY;
        if let State::Down { retry_at } = &mut self.state {
            *retry_at = Duration::ZERO;
        }
    }

    pub fn open(&mut self, shared: &mut Shared) {
        self.state = State::Connecting { by: self.answer_by(shared.now) };
        shared.actions.push_back(Action::Connect);
    }

    pub fn close(&mut self, shared: &mut Shared) {
        self.state = State::Closed;
        self.subscribed.clear();
        self.proof.iter_mut().for_each(|proof| proof.sent = None);
        shared.actions.push_back(Action::Disconnect);
    }

    pub fn connected(&mut self) {
        if matches!(self.state, State::Connecting { .. }) {
            self.state = State::Idle;
            self.bytes += BYTES_A_CONNECTION;
            self.recover();
        }
    }

    pub fn failed(&mut self, reason: &str, shared: &mut Shared) {
        if self.problem.as_deref() != Some(reason) {
            tracing::warn!("The uplink is down: {reason}.");
            self.problem = Some(reason.into());
        }
        if !self.is_up() {
            // A handshake that is refused costs as much as one that works.
            self.bytes += BYTES_A_CONNECTION;
        }
        self.close(shared);
        if !self.is_on_demand {
            let alert_waits = shared.store.backlog().incidents > 0;
            let longest = if alert_waits { LONGEST_RETRY_WITH_ALERT } else { LONGEST_RETRY };
            self.state =
                State::Down { retry_at: shared.now.uptime + self.retry_after.min(longest) };
            self.retry_after = (self.retry_after * 2).min(longest);
        }
    }

    pub fn publish(&mut self, message: &Message, cargo: Cargo, shared: &mut Shared) {
        let topic = message.topic(&self.uplink.topic_prefix);
        let payload =
            if self.uplink.json_readings { message.to_json() } else { message.to_packed() };
        if let (Some(proof), Body::Health(_)) = (&mut self.proof, &message.body) {
            proof.sent = Some(payload.clone());
        }
        self.state = State::Sending { cargo, by: self.answer_by(shared.now) };
        self.count(payload.len());
        shared.actions.push_back(Action::Publish { topic, payload, retain: message.is_retained() });
    }

    pub fn delivered(&mut self, shared: &mut Shared) -> Option<Cargo> {
        let State::Sending { cargo, .. } = self.state else { return None };
        match cargo {
            Cargo::Queued { id, lane, .. } => shared.store.dequeue(lane, id),
            Cargo::Health => {
                self.health_at = shared.now.uptime + self.uplink.health_every;
                self.proof.take_if(|proof| proof.sent.is_some() && !proof.by_echo);
            }
            Cargo::Receipt(_) => {}
        }
        if self.awaits_echo() {
            self.state = State::AwaitingEcho { by: self.answer_by(shared.now) };
            return None;
        }
        self.state = State::Idle;
        self.retry_after = FIRST_RETRY;
        self.last_delivery = Some(timestamp(shared.now.wall_ms));
        Some(cargo)
    }

    pub fn health(&self) -> LinkHealth {
        let (problem, last_delivery) = (self.problem.clone(), self.last_delivery);
        LinkHealth {
            name: "mqtt".into(),
            up: self.is_up() && !self.awaits_echo(),
            problem,
            last_delivery,
            ..Default::default()
        }
    }

    fn recover(&mut self) {
        if !self.awaits_echo() && self.problem.take().is_some() {
            tracing::info!("The uplink is back.");
        }
    }

    fn answer_by(&self, now: Now) -> Duration {
        now.uptime + self.uplink.answer_within
    }

    fn count(&mut self, payload_bytes: usize) {
        let payload_bytes = payload_bytes as u64;
        self.bytes += BYTES_A_MESSAGE + payload_bytes + payload_bytes / PAYLOAD_FOR_A_BYTE;
    }
}
