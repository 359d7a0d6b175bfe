//! The cellular link: when the modem is on, and what it is told to do. A driver performs one order at a time.

mod call;
mod health;
mod settings;
mod texts;
mod usage;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use spillwatch_messages::{Economy, Id};
use spillwatch_modem::{Failure, Fault, Network, Order, Outcome, Task};

use crate::clock::{Clock, Reading, backed_off};
use crate::delivery::Delivery;
use crate::node::Node;
use crate::store::{Revision, State};
use crate::{Action, Now, Shared};
use call::{Call, Schedule};
pub use settings::{Allowance, CellularSettings, SmsSettings};
use texts::Texts;
use usage::{Spent, Usage};

const DAY_MS: u64 = 24 * 3_600_000;
const LONGEST_START_MS: u64 = 45_000;

pub(crate) struct Cellular {
    pub settings: CellularSettings,
    pub economy: Economy,
    /// How much sooner a connection may be made, because the gateway is awake anyway.
    pub early: Duration,
    memory: Memory,
    clock: Clock,
    call: Option<Call>,
    /// What the driver is doing, and by when it must have answered.
    task: Option<(Task, u64)>,
    /// At the start, nothing is known.
    may_be_on: bool,
    /// A modem that was still starting then passed for one that is off.
    look_again_ms: Option<u64>,
    charged_to_ms: u64,
    wake_ms: Option<u64>,
    network: Option<Network>,
    problem: Option<String>,
    pub needs_commit: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    clock: Reading,
    schedule: Schedule,
    usage: Usage,
    texts: Texts,
    refused_pin: Option<u32>,
}

impl Cellular {
    pub fn restore(settings: CellularSettings, shared: &mut Shared) -> Self {
        let saved: Option<Memory> = shared.store.state(State::Cellular);
        let (is_new, memory) = (saved.is_none(), saved.unwrap_or_default());
        let clock = Clock::restore(&memory.clock, shared);
        let mut cellular = Self {
            settings,
            economy: Economy::Normal,
            early: Duration::ZERO,
            look_again_ms: Some(clock.ms(shared.now) + LONGEST_START_MS),
            charged_to_ms: clock.ms(shared.now),
            clock,
            memory,
            call: None,
            task: None,
            may_be_on: true,
            wake_ms: None,
            network: None,
            problem: None,
            needs_commit: false,
        };
        if is_new {
            let undelivered = shared.store.undelivered_incidents();
            undelivered.iter().for_each(|(_, revision)| cellular.offer(revision, shared));
        }
        cellular
    }

    pub fn offer(&mut self, revision: &Revision, shared: &Shared) {
        let now = self.clock.ms(shared.now);
        if revision.is_pressing() {
            self.alert(&revision.message, now);
        }
        if let Some(sms) = &self.settings.sms {
            self.memory.texts.offer(revision, sms, now);
        }
    }

    /// Some link has delivered news of this incident.
    pub fn heard(&mut self, incident: Id) {
        self.memory.texts.heard(incident);
    }

    /// The numbers that have not had a text of this incident, if there are numbers.
    pub fn untold(&self, incident: Id) -> Option<Vec<String>> {
        let to = self.settings.sms.as_ref()?.to.iter();
        Some(to.filter(|number| !self.memory.texts.has_told(number, incident)).cloned().collect())
    }

    /// It has been switched on for a purpose.
    pub fn is_in_use(&self) -> bool {
        self.call.is_some() || matches!(self.task, Some((Task::Text { .. }, _)))
    }

    pub fn is_busy(&self) -> bool {
        self.call.is_some() || self.task.is_some()
    }

    /// When it next tries to deliver an alert.
    pub fn next_duty(&self, now: Now, has_uplink: bool) -> Option<Duration> {
        let now = self.clock.ms(now);
        let text = self.settings.sms.as_ref().and_then(|sms| self.memory.texts.next(sms, now));
        let call = self.next_try_ms(now).filter(|_| has_uplink && self.memory.schedule.alert_waits);
        text.map(|(at, _)| at).into_iter().chain(call).min().map(|at| self.clock.uptime_at(at))
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.wake_ms.map(|at| self.clock.uptime_at(at))
    }

    /// `is_held` keeps a connection open although nothing is left to send.
    pub fn tick(
        &mut self,
        nodes: &[Node],
        mut link: Option<&mut Delivery>,
        is_held: bool,
        shared: &mut Shared,
    ) {
        let credit_ms = self.clock.credit_time_off(nodes, shared.now).unwrap_or(0);
        self.charged_to_ms += credit_ms;
        let running = self.task.iter_mut().map(|(_, by_ms)| by_ms).chain(&mut self.look_again_ms);
        running.for_each(|at| *at += credit_ms);
        let now = self.clock.ms(shared.now);
        self.may_be_on |= self.look_again_ms.take_if(|at| *at <= now).is_some();
        self.charge(link.as_deref_mut(), now);
        if self.task.as_ref().is_some_and(|(_, by_ms)| *by_ms <= now) {
            shared.actions.push_back(Action::AbandonModemOrder);
            let failure = Failure { fault: Fault::Silent, reason: "its driver hung".into() };
            self.answered(Outcome::Failed(failure), link.as_deref_mut(), shared);
        }
        let hang_up_ms = link.as_deref_mut().and_then(|link| self.tend_call(link, is_held, shared));
        let next_ms = if self.task.is_none() { self.start_task(link, now, shared) } else { None };
        let answer_ms = self.task.as_ref().map(|(_, by_ms)| *by_ms);
        self.wake_ms =
            [hang_up_ms, next_ms, answer_ms, self.look_again_ms].into_iter().flatten().min();
    }

    pub fn answered(&mut self, outcome: Outcome, link: Option<&mut Delivery>, shared: &mut Shared) {
        let Some((task, _)) = self.task.take() else { return };
        let now = self.clock.ms(shared.now);
        self.needs_commit |= !matches!(outcome, Outcome::Attached(_));
        if matches!(outcome, Outcome::Attached(_) | Outcome::Texted) {
            (self.problem, self.memory.refused_pin) = (None, None);
        }
        match (task, outcome) {
            (task, Outcome::Failed(Failure { fault, reason })) => {
                if fault == Fault::PinRefused {
                    self.memory.refused_pin = self.settings.pin_checksum;
                }
                if self.problem.as_ref() != Some(&reason) {
                    shared.notice(None, "modem_failed", format!("The modem has failed: {reason}."));
                    self.problem = Some(reason);
                }
                match task {
                    Task::Attach(_) => self.attach_failed(fault, shared),
                    Task::Text { number, .. } => {
                        self.memory.texts.failed(&number, fault == Fault::Unconfirmed, now)
                    }
                    Task::PowerOff => {}
                }
            }
            (_, Outcome::Attached(network)) => {
                self.network = Some(network);
                link.into_iter().for_each(|link| self.attached(link, shared));
            }
            (Task::Text { number, text }, _) => {
                self.memory.texts.delivered(&number);
                shared.announce(None, "sms_sent", format!("Sent by SMS to {number}: {text}."));
            }
            _ => {}
        }
    }

    /// The driver is a new one, and knows nothing of the last order.
    pub fn forget_task(&mut self) {
        (self.task, self.may_be_on, self.problem) = (None, true, None);
    }

    pub fn save(&mut self, nodes: &[Node], shared: &mut Shared) {
        self.memory.clock = self.clock.read(nodes, shared.now);
        self.needs_commit = false;
        shared.store.keep_state(State::Cellular, &self.memory);
    }

    /// Gives the time at which there will be one, if there is none now. A text goes before any connection.
    fn start_task(
        &mut self,
        link: Option<&mut Delivery>,
        now: u64,
        shared: &mut Shared,
    ) -> Option<u64> {
        let text = self.settings.sms.as_ref().and_then(|sms| self.memory.texts.next(sms, now));
        let (text_ms, call_ms) = (text.map(|(at, _)| at), link.as_ref().and(self.next_try_ms(now)));
        let task = match (text, link) {
            (Some((at, number)), _) if at <= now => {
                self.needs_commit = true;
                let text = self.memory.texts.compose(&shared.site, number, now)?;
                Task::Text { number: number.clone(), text }
            }
            (_, Some(link)) if call_ms.is_some_and(|at| at <= now) => self.dial(link, shared),
            _ if self.may_be_on && self.call.is_none() => Task::PowerOff,
            _ => return text_ms.into_iter().chain(call_ms).min(),
        };
        self.may_be_on = task != Task::PowerOff;
        self.task = Some((task.clone(), now + (Order::LONGEST * 2).as_millis() as u64));
        let pin_is_new = self
            .memory
            .refused_pin
            .is_some_and(|refused| Some(refused) != self.settings.pin_checksum);
        shared.actions.push_back(Action::Modem(Order { task, pin_is_new }));
        None
    }

    /// The time that alerts take is left out, or an outage during one would use up the month and strand the gateway.
    fn charge(&mut self, link: Option<&mut Delivery>, now: u64) {
        let elapsed_ms = now - std::mem::replace(&mut self.charged_to_ms, now);
        let Some(call) = &mut self.call else { return };
        let spent = Spent {
            ms: if self.memory.schedule.alert_waits { 0 } else { elapsed_ms },
            bytes: link.map_or(0, |link| std::mem::take(&mut link.bytes)),
        };
        call.spent.add(spent);
        self.memory.usage.add(now, spent);
    }
}
