//! The LoRaWAN link: what is sent, when, and at which rate. A driver performs one exchange at a time.

mod budget;
mod health;
mod ledger;
mod outcome;
mod queue;
mod schedule;
mod send;
mod settings;

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use spillwatch_lorawan::Outcome;
use spillwatch_messages::{Id, LinkHealth};

use crate::clock::Clock;
use crate::node::{Node, Sighting};
use crate::store::{Revision, State};
use crate::{Action, Now, Shared};
use budget::Budget;
use ledger::{Counters, Ledger};
use queue::{Queue, Waiting};
use schedule::Job;
pub use schedule::fair_heartbeat_ms;
pub use settings::{Activation, LoraSettings};

/// Where a manhole is likely to be heard, and within every region's dwell time.
const FIRST_SPREADING_FACTOR: u8 = 10;
/// After so many unanswered frames in a row, the network is away or has forgotten the session: the first on a link that
/// usually answers at once, and up to the second on one that often does not.
const MISSES_OF_A_DEAD_LINK: (f32, f32) = (4.0, 8.0);
const NAME: &str = "lorawan";
const PAUSE_AFTER_CRASH_MS: u64 = 10_000;
/// At the start, a node gets this long to say how long the gateway was off.
const WAIT_FOR_NODES_MS: u64 = 2_000;
const WORTH_WAITING_MS: u64 = 25_000;
const RETRY_DISK_MS: u64 = 60_000;

pub(crate) struct Link {
    /// How much sooner a heartbeat may leave, because the gateway is awake anyway.
    pub early: Duration,
    margin_db: Option<i16>,
    settings: LoraSettings,
    ledger: Ledger,
    memory: Memory,
    clock: Clock,
    flight: Option<Flight>,
    wake_ms: u64,
    paused_until_ms: u64,
    /// Until then, only alerts try to write the ledger.
    unwritable_until_ms: u64,
    /// When the last heartbeat or empty frame left.
    routine_ms: u64,
    owes_report: bool,
    /// An empty frame has left since the last downlink.
    has_replied: bool,
    radio_faults: u32,
    problem: Option<String>,
    unsaved: bool,
    /// An answer is dear, so what it settles is committed at once.
    was_answered: bool,
    chance: fastrand::Rng,
}

/// What is committed with the incidents.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    queue: Queue,
    /// The last message counter that was offered to the queue.
    offered_to: u64,
    /// The fastest that the last answer showed to have a margin.
    spreading_factor: u8,
    /// Frames in a row that asked for an answer and got none.
    misses: u32,
    /// How many misses come before an answer, on a moving average.
    usual_misses: f32,

    check_ms: u64,
    heartbeat_ms: Option<u64>,
    heartbeat_every_ms: Option<u64>,
    /// Any node is. A change of it is reported.
    in_maintenance: bool,
    last_answer: Option<Timestamp>,
    clock_ms: u64,
    sighting: Option<Sighting>,
    spare_counters: Option<Counters>,
}

/// The exchange that is under way.
struct Flight {
    job: Job,
    spreading_factor: u8,
    /// Each incident, its revision, and whether it was due or only came along.
    alerts: Vec<(Id, u32, bool)>,
    wants_answer: bool,
    /// The budget as it was, in case the radio never sends.
    before: Budget,
    by_ms: u64,
}

impl Link {
    /// The error, which is also a notice, says why no frame could be sent safely.
    pub fn restore(settings: LoraSettings, shared: &mut Shared) -> Result<Self, LinkHealth> {
        let fresh = || Memory { spreading_factor: FIRST_SPREADING_FACTOR, ..Memory::default() };
        let memory: Memory = shared.store.state(State::Lora).unwrap_or_else(fresh);
        let Some(ledger) = Ledger::load(&settings, memory.spare_counters, shared) else {
            let text = "LoRaWAN is off: its frame counter is lost. Give it new keys, and delete samples/lorawan.";
            shared.notice(None, "lorawan_unsafe", text.into());
            return Err(LinkHealth {
                name: NAME.into(),
                problem: Some(text.into()),
                ..LinkHealth::default()
            });
        };
        let at_ms = ledger.clock_ms.max(memory.clock_ms);
        let last_run = memory.sighting.clone().map(|sighting| (memory.clock_ms, sighting));
        let mut link = Self {
            clock: Clock::resume(at_ms, last_run, shared),
            // A gateway that keeps crashing must not send at every start.
            paused_until_ms: if ledger.clock_ms > memory.clock_ms {
                ledger.clock_ms + PAUSE_AFTER_CRASH_MS
            } else {
                0
            },
            chance: fastrand::Rng::with_seed(shared.post.epoch().into()),
            early: Duration::ZERO,
            margin_db: None,
            settings,
            ledger,
            memory,
            flight: None,
            wake_ms: 0,
            unwritable_until_ms: 0,
            routine_ms: 0,
            owes_report: false,
            has_replied: false,
            radio_faults: 0,
            problem: None,
            unsaved: false,
            was_answered: false,
        };

        if link.clock.last_run.is_some() && shared.time_off_ms == 0 {
            link.paused_until_ms =
                link.paused_until_ms.max(link.clock.ms(shared.now) + WAIT_FOR_NODES_MS);
        }
        // These outlived the queue in the journal, or were raised before there was a radio.
        for (id, mut revision) in shared.store.undelivered_incidents() {
            revision.age_ms =
                revision.age_ms.max(shared.now.wall_ms - revision.message.onset.as_millisecond());
            link.offer(id, &revision, shared);
        }
        Ok(link)
    }

    /// Says whether the session can go on under these settings.
    pub fn adopt(&mut self, settings: &LoraSettings) -> bool {
        let old = &self.settings;
        let goes_on = old.plan == settings.plan && old.activation == settings.activation;
        if goes_on {
            self.settings = settings.clone();
            self.changed();
        }
        goes_on
    }

    pub fn offer(&mut self, id: Id, revision: &Revision, shared: &mut Shared) {
        let Some(&code) = self.settings.node_codes.get(&revision.message.node) else { return };
        if id.counter <= self.memory.offered_to {
            return;
        }
        let now = self.clock.ms(shared.now);
        self.memory.offered_to = id.counter;
        if self.memory.queue.offer(revision, code, now) {
            shared.notice(
                None,
                "lorawan_overflow",
                "Too many incidents wait for LoRaWAN. The oldest give way.".into(),
            );
        }
        if revision.message.revision == 1 {
            (self.ledger.join_ms, self.ledger.joins) = (now, self.ledger.joins.min(1));
        }
        self.changed();
    }

    /// Another link has delivered this revision.
    pub fn withdraw(&mut self, incident: Id, revision: u32) {
        self.memory.queue.delivered(incident, revision);
        self.changed();
    }

    /// Zero gives the configured pace again.
    pub fn set_heartbeat(&mut self, minutes: u16) {
        self.memory.heartbeat_every_ms = (minutes > 0).then(|| u64::from(minutes) * 60_000);
        self.changed();
    }

    /// Sends a heartbeat as soon as the budget allows, since it has something new to say.
    pub fn report(&mut self) {
        self.owes_report = true;
        self.changed();
    }

    pub fn node_with_code(&self, code: u8) -> Option<String> {
        self.settings.node_codes.iter().find(|(_, it)| **it == code).map(|(name, _)| name.clone())
    }

    pub fn radio_failed(&mut self, reason: String, shared: &mut Shared) {
        self.fail("radio_failed", format!("The LoRaWAN radio has failed: {reason}."), shared);
    }

    pub fn has_radio(&self) -> bool {
        self.problem.is_none()
    }

    /// A frame is under way, or is due so soon that the next wake would be much too late for it.
    pub fn is_busy(&self, now: Now) -> bool {
        self.flight.is_some()
            || (self.has_radio() && self.wake_ms <= self.clock.ms(now) + WORTH_WAITING_MS)
    }

    /// When it next tries a first alert.
    pub fn next_duty(&self) -> Option<Duration> {
        let firsts = self.memory.queue.waiting.iter().filter(|it| it.is_first);
        firsts.map(|it| self.clock.uptime_at(it.due_ms.max(self.wake_ms).min(u64::MAX / 2))).min()
    }

    pub fn deadline(&self) -> Option<Duration> {
        let at = self.flight.as_ref().map_or(self.wake_ms, |flight| flight.by_ms);
        (at < u64::MAX).then(|| self.clock.uptime_at(at))
    }

    pub fn tick(&mut self, nodes: &[Node], shared: &mut Shared) {
        if let Some(credit_ms) = self.clock.credit_time_off(nodes, shared.now) {
            self.memory.queue.credit(credit_ms);
        }
        let in_maintenance = nodes.iter().any(|node| node.is_in_maintenance(shared.now));
        if std::mem::replace(&mut self.memory.in_maintenance, in_maintenance) != in_maintenance {
            self.report();
        }
        let now = self.clock.ms(shared.now);
        if self.flight.as_ref().is_some_and(|flight| flight.by_ms <= now) {
            shared.actions.push_back(Action::ResetRadio);
            self.exchanged(
                Outcome::Failed { reason: "it hung, and has been reset".into(), sent: true },
                shared,
            );
        }
        while self.flight.is_none() && self.wake_ms <= now {
            match self.next_job(now).map(|job| (job, self.prepare(job, now, nodes, shared))) {
                Err(later) => self.wake_ms = later,
                Ok((_, Ok((exchange, flight)))) => {
                    // A credit from now on would make this frame seem older than it is.
                    (self.flight, self.clock.last_run) = (Some(flight), None);
                    shared.actions.push_back(Action::Exchange(Box::new(exchange)));
                }
                Ok((job, Err(error))) => {
                    self.unwritable_until_ms = now + RETRY_DISK_MS;
                    if matches!(job, Job::Alerts(_)) {
                        self.wake_ms = self.unwritable_until_ms;
                    }
                    self.fail(
                        "lorawan_unsafe",
                        format!("LoRaWAN cannot save its counters: {error}."),
                        shared,
                    );
                }
            }
        }
    }

    pub fn needs_commit(&self) -> bool {
        self.was_answered
    }

    pub fn has_unsaved(&self) -> bool {
        self.unsaved
    }

    pub fn save(&mut self, nodes: &[Node], shared: &mut Shared) {
        self.memory.clock_ms = self.clock.ms(shared.now);
        self.memory.spare_counters = self.ledger.spare_counters();
        self.memory.sighting = self.clock.sighting(nodes, shared.now);
        (self.unsaved, self.was_answered) = (false, false);
        shared.store.keep_state(State::Lora, &self.memory);
    }

    fn seems_dead(&self) -> bool {
        let (fewest, most) = MISSES_OF_A_DEAD_LINK;
        self.memory.misses as f32 >= (fewest * (1.0 + self.memory.usual_misses)).min(most).floor()
    }

    fn changed(&mut self) {
        (self.wake_ms, self.unsaved) = (0, true);
    }

    fn fail(&mut self, code: &'static str, text: String, shared: &mut Shared) {
        if self.problem.as_ref() != Some(&text) {
            self.problem = Some(text.clone());
            shared.notice(None, code, text);
        }
    }
}
