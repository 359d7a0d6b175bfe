//! One spell of the modem being on for MQTT: when it starts, what is tried when it fails, and when it ends.

use serde::{Deserialize, Serialize};
use spillwatch_messages::{Economy, Incident, Phase};
use spillwatch_modem::{Fault, Remedy, Task};

use super::{Cellular, DAY_MS, Spent, backed_off};
use crate::delivery::Delivery;
use crate::store::Lane;
use crate::{Now, Shared};

/// Each failure in a row takes the next of these, and a call ends after the last.
const LADDER: [Remedy; 4] = [Remedy::None, Remedy::None, Remedy::RadioReset, Remedy::PowerCycle];
const POWER_CYCLE_EVERY_MS: u64 = 3_600_000;
const RETRY_MS: u64 = 2_000;
/// The pause after a failed call doubles from the first to the second, or without an alert to the schedule's own.
const PAUSES_WITH_ALERT_MS: (u64, u64) = (60_000, 30 * 60_000);
const FIRST_PAUSE_MS: u64 = 5 * 60_000;
/// A name usually follows its alarm within this, which is cheaper than starting the modem again.
const WAIT_FOR_NAME_MS: u64 = 90_000;
/// The rest of the month's budget is for health, notices and pushes, so that a backlog cannot strand the gateway.
const BACKLOG_SHARE: f64 = 0.8;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Schedule {
    pub alert_waits: bool,
    /// When the last call that reached the broker ended. With none, a call is due.
    last_call_ms: Option<u64>,
    paused_until_ms: u64,
    failed_calls: u32,
    /// The place on the ladder.
    rung: usize,
    power_cycled_ms: Option<u64>,
    /// The configuration of the last call. Another is reported at once.
    config: u32,
    #[serde(skip)]
    name_by_ms: u64,
}

pub(super) struct Call {
    pub spent: Spent,
    stage: Stage,
    has_delivered: bool,
}

#[derive(PartialEq)]
enum Stage {
    Pausing { until_ms: u64 },
    Attaching,
    Online,
}

impl Cellular {
    /// Neither the schedule nor a pause holds back the next call.
    pub fn connect_now(&mut self) {
        let schedule = &mut self.memory.schedule;
        (schedule.last_call_ms, schedule.paused_until_ms, schedule.failed_calls) = (None, 0, 0);
    }

    pub fn note_config(&mut self, checksum: u32) {
        if std::mem::replace(&mut self.memory.schedule.config, checksum) != checksum {
            self.connect_now();
        }
    }

    /// Starts afresh, since the way to the broker has changed. A new APN holds only after a radio reset.
    pub fn redial(&mut self, resets_radio: bool) {
        self.call = None;
        self.connect_now();
        let reset = LADDER.iter().position(|&remedy| remedy == Remedy::RadioReset);
        self.memory.schedule.rung = reset.filter(|_| resets_radio).unwrap_or(0);
    }

    pub fn delivered(&mut self) {
        self.call.iter_mut().for_each(|call| call.has_delivered = true);
        (self.memory.schedule.rung, self.memory.schedule.failed_calls) = (0, 0);
    }

    pub fn allows(&self, lane: Lane, now: Now) -> bool {
        let share = if lane == Lane::Notices { 1.0 } else { BACKLOG_SHARE };
        lane == Lane::Incidents
            || (self.has_time_and_bytes() && self.month_share(self.clock.ms(now)) < share)
    }

    pub fn is_past_budget(&self, now: Now) -> bool {
        self.month_share(self.clock.ms(now)) >= 1.0
    }

    /// The gateway powers off, so a call that is still under way has failed.
    pub fn give_up(&mut self, link: &mut Delivery, shared: &mut Shared) {
        link.close(shared);
        self.hang_up(true, shared);
    }

    /// It may yet get through without a pause.
    pub fn is_trying(&self) -> bool {
        let is_hopeful = self.call.as_ref().is_some_and(|call| !call.has_delivered);
        is_hopeful || matches!(self.task, Some((Task::Text { .. } | Task::Attach(_), _)))
    }

    pub(super) fn is_online(&self) -> bool {
        self.call.as_ref().is_some_and(|call| call.stage == Stage::Online)
    }

    pub(super) fn alert(&mut self, incident: &Incident, now: u64) {
        let schedule = &mut self.memory.schedule;
        (schedule.alert_waits, schedule.paused_until_ms, schedule.failed_calls) = (true, 0, 0);
        let is_unnamed = incident.phase == Phase::Raised && incident.substance.is_some();
        schedule.name_by_ms = if is_unnamed { now + WAIT_FOR_NAME_MS } else { 0 };
    }

    pub(super) fn next_try_ms(&self, now: u64) -> Option<u64> {
        let schedule = &self.memory.schedule;
        match &self.call {
            Some(Call { stage: Stage::Pausing { until_ms }, .. }) => Some(*until_ms),
            Some(_) => None,
            None if schedule.alert_waits => Some(schedule.paused_until_ms),
            None if self.month_share(now) >= 1.0 => Some((now / DAY_MS + 1) * DAY_MS),
            None => {
                let early_ms = (self.early.as_millis() as u64).min(self.every_ms() / 2);
                let due_ms =
                    schedule.last_call_ms.map_or(0, |last| last + self.every_ms() - early_ms);
                Some(due_ms.max(schedule.paused_until_ms))
            }
        }
    }

    pub(super) fn dial(&mut self, link: &mut Delivery, shared: &mut Shared) -> Task {
        let now = self.clock.ms(shared.now);
        let call = self.call.get_or_insert_with(|| {
            link.report();
            Call { spent: Spent::default(), stage: Stage::Attaching, has_delivered: false }
        });
        call.stage = Stage::Attaching;
        Task::Attach(match LADDER[self.memory.schedule.rung % LADDER.len()] {
            Remedy::PowerCycle if !self.may_power_cycle(now) => Remedy::RadioReset,
            Remedy::PowerCycle => {
                self.memory.schedule.power_cycled_ms = Some(now);
                let text = "Nothing gets through the modem, so its power is cycled.";
                shared.notice(None, "modem_power_cycled", text.into());
                Remedy::PowerCycle
            }
            remedy => remedy,
        })
    }

    pub(super) fn attached(&mut self, link: &mut Delivery, shared: &mut Shared) {
        if let Some(call) = self.call.as_mut().filter(|call| call.stage == Stage::Attaching) {
            call.stage = Stage::Online;
            link.open(shared);
        }
    }

    /// Searching for a network again at once would only cost charge.
    pub(super) fn attach_failed(&mut self, fault: Fault, shared: &mut Shared) {
        let try_power = fault == Fault::Silent && self.may_power_cycle(self.clock.ms(shared.now));
        if try_power {
            self.memory.schedule.rung = LADDER.len() - 2;
        }
        self.climb(try_power, shared);
    }

    /// Gives the time at which the call will end, if it is only waiting.
    pub(super) fn tend_call(
        &mut self,
        link: &mut Delivery,
        is_held: bool,
        shared: &mut Shared,
    ) -> Option<u64> {
        self.memory.schedule.alert_waits &= shared.store.backlog().incidents > 0;
        if self.is_online() && link.is_closed() {
            self.climb(true, shared);
        }
        if !self.is_online() || !link.is_ready() || is_held {
            return None;
        }
        let now = self.clock.ms(shared.now);
        let linger_ms = link.lingers_until().saturating_sub(shared.now.uptime).as_millis();
        let end_ms = self.memory.schedule.name_by_ms.max(now + linger_ms as u64);
        if end_ms > now {
            return Some(end_ms);
        }
        link.close(shared);
        self.hang_up(false, shared);
        None
    }

    pub(super) fn month_share(&self, now: u64) -> f64 {
        self.memory.usage.month(now).share_of(self.settings.month)
    }

    fn climb(&mut self, may_retry: bool, shared: &mut Shared) {
        let (until_ms, has_budget) =
            (self.clock.ms(shared.now) + RETRY_MS, self.has_time_and_bytes());
        let schedule = &mut self.memory.schedule;
        schedule.rung = (schedule.rung + 1) % LADDER.len();
        match &mut self.call {
            Some(call)
                if may_retry && schedule.rung > 0 && (has_budget || schedule.alert_waits) =>
            {
                call.stage = Stage::Pausing { until_ms }
            }
            _ => self.hang_up(true, shared),
        }
    }

    fn hang_up(&mut self, has_failed: bool, shared: &mut Shared) {
        let Some(call) = self.call.take() else { return };
        let (now, every_ms) = (self.clock.ms(shared.now), self.every_ms());
        let schedule = &mut self.memory.schedule;
        if call.has_delivered || !has_failed {
            schedule.last_call_ms = Some(now);
        }
        if has_failed {
            let pauses = if schedule.alert_waits {
                PAUSES_WITH_ALERT_MS
            } else {
                (FIRST_PAUSE_MS, every_ms)
            };
            schedule.paused_until_ms = now + backed_off(pauses, schedule.failed_calls);
            schedule.failed_calls += 1;
        }
        if self.month_share(now) >= BACKLOG_SHARE {
            let text = "Most of the month's cellular budget is spent, so the backlog waits.";
            shared.notice(None, "budget_spent", text.into());
        }
        self.needs_commit = true;
    }

    fn has_time_and_bytes(&self) -> bool {
        self.call.as_ref().is_some_and(|call| call.spent.share_of(self.settings.connection) < 1.0)
    }

    fn may_power_cycle(&self, now: u64) -> bool {
        self.memory.schedule.power_cycled_ms.is_none_or(|at| at + POWER_CYCLE_EVERY_MS <= now)
    }

    fn every_ms(&self) -> u64 {
        let every_ms = self.settings.connect_every.as_millis() as u64;
        match self.economy {
            Economy::Normal => every_ms,
            Economy::Saving => 2 * every_ms,
            Economy::AlertsOnly | Economy::Empty => (2 * every_ms).max(DAY_MS),
        }
    }
}
