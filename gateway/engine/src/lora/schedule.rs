//! Which frame is next, and when the budget lets it leave.

use spillwatch_lorawan::{JOIN_REQUEST_BYTES, OVERHEAD, airtime_us};
use spillwatch_messages::lorawan::Alert;

use super::budget::{DAY, Purpose};
use super::{FIRST_SPREADING_FACTOR, Link, Waiting};

/// With no alerts, nothing else would show that the network has forgotten the session.
pub(super) const CHECK_AFTER_MS: u64 = DAY;

/// No repeat may take this airtime from the very first frame of an incident.
const HELD_FOR_NEWS_US: u32 = 3_000_000;
/// A frame that answers a downlink invites another, so such frames are kept this far apart.
const REPLY_AFTER_MS: u64 = 15_000;
const SPARE_FOR_JOINS: u32 = 3;
const MISSES_IN_A_BURST: u32 = 3;

/// In order of priority.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Job {
    Alerts(Purpose),
    Join,
    /// An empty frame, for a link check or for MAC answers that had no room beside a payload.
    Service {
        link_check: bool,
    },
    Heartbeat,
}

impl Job {
    pub fn purpose(self) -> Purpose {
        match self {
            Job::Alerts(purpose) => purpose,
            Job::Join => Purpose::Join,
            Job::Service { .. } | Job::Heartbeat => Purpose::Routine,
        }
    }
}

impl Link {
    /// The most pressing job that can be done now, or else the time at which one can.
    pub(super) fn next_job(&self, now: u64) -> Result<Job, u64> {
        let (session, memory) = (self.ledger.session.as_ref(), &self.memory);
        let alerts = |purpose| {
            let waiting =
                memory.queue.waiting.iter().filter(|it| it.purpose(self.seems_dead()) == purpose);
            (Job::Alerts(purpose), waiting.map(|it| it.due_ms).min(), OVERHEAD + Alert::BYTES)
        };
        let should_join = self.should_join();
        let owed = session.map(|session| session.owed).unwrap_or_default();
        let owes_answers = (owed.mask_answers > 0 || (owed.timing_answer && !self.has_replied))
            && self.room(Job::Heartbeat) == Alert::BYTES;
        let reply_ms = (self.routine_ms + REPLY_AFTER_MS)
            .max(self.ledger.budget.downlink_at(0, self.settings.fair_use));
        let heartbeat_ms = memory.heartbeat_ms.map_or(0, |last| last + self.heartbeat_every_ms());
        let jobs = [
            alerts(Purpose::Alarm),
            (Job::Join, should_join.then_some(self.ledger.join_ms), JOIN_REQUEST_BYTES),
            alerts(Purpose::FollowUp),
            (
                Job::Service { link_check: true },
                (!should_join).then_some(memory.check_ms),
                OVERHEAD + 1,
            ),
            (
                Job::Service { link_check: false },
                owes_answers.then_some(reply_ms),
                OVERHEAD + Alert::BYTES,
            ),
            (
                Job::Heartbeat,
                Some(if self.owes_report { heartbeat_ms.min(reply_ms) } else { heartbeat_ms }),
                OVERHEAD + Alert::BYTES,
            ),
        ];
        let mut earliest = u64::MAX;
        for (job, due, bytes) in
            jobs.into_iter().filter(|(job, ..)| session.is_some() || *job == Job::Join)
        {
            let Some(due) = due else { continue };
            let needs_answer = matches!(job, Job::Join | Job::Service { link_check: true });
            let answer_at = if needs_answer { self.downlink_at(job.purpose()) } else { 0 };
            let disk_at = if matches!(job, Job::Alerts(_)) { 0 } else { self.unwritable_until_ms };
            let at = due
                .max(answer_at)
                .max(disk_at)
                .max(self.airtime_at(job, job.purpose(), bytes))
                .max(self.paused_until_ms);
            if at <= now {
                return Ok(job);
            }
            earliest = earliest.min(at);
        }
        Err(earliest)
    }

    /// The alerts for one frame: those that are due, then others, as far as the frame and the budget allow.
    pub(super) fn batch(&self, purpose: Purpose, now: u64) -> Vec<&Waiting> {
        let (job, mut waiting) = (Job::Alerts(purpose), Vec::from_iter(&self.memory.queue.waiting));
        // One that is not due comes along only if an acknowledgement may settle it.
        let is_confirmed = self.may_confirm(purpose, now)
            && waiting.iter().any(|it| it.is_first && it.due_ms <= now);
        waiting.retain(|it| it.due_ms <= now || (is_confirmed && !self.seems_dead()));
        waiting.sort_by_key(|it| {
            (it.due_ms > now || it.purpose(self.seems_dead()) != purpose, it.rank())
        });
        // Company makes a frame longer, so it must not be paid for out of what is held back for alarms.
        let fits = |&count: &usize| {
            self.airtime_at(job, Purpose::FollowUp, OVERHEAD + count * Alert::BYTES) <= now
        };
        waiting.truncate((2..=self.room(job) / Alert::BYTES).take_while(fits).last().unwrap_or(1));
        waiting
    }

    /// Unanswered frames may mean a worse link or only a burst of loss. So an alarm's last tries, and frames that test the link, go
    /// slower and slower, while the rest keep the rate that last worked.
    pub(super) fn spreading_factor(&self, job: Job) -> u8 {
        let (known, allowed) = (self.memory.spreading_factor, &self.settings.spreading_factors);
        let probes = match job {
            Job::Alerts(Purpose::Alarm) => {
                self.alarm_tries() >= if self.seems_dead() { 1 } else { MISSES_IN_A_BURST + 1 }
            }
            Job::Join | Job::Service { link_check: true } => true,
            _ => false,
        };
        let wanted = match (self.memory.misses / MISSES_IN_A_BURST).min(12) as u8 {
            steps @ 1.. if probes => (known + steps).max(FIRST_SPREADING_FACTOR + steps - 1),
            _ => known,
        };
        wanted.clamp(*allowed.start(), *allowed.end())
    }

    /// For the payload and any MAC answers.
    pub(super) fn room(&self, job: Job) -> usize {
        self.settings.plan.largest_payload(self.spreading_factor(job))
    }

    pub(super) fn airtime_at(&self, job: Job, purpose: Purpose, frame_bytes: usize) -> u64 {
        let airtime_us = airtime_us(self.spreading_factor(job), frame_bytes);
        let is_news = job == Job::Join
            || (job == Job::Alerts(Purpose::Alarm)
                && purpose == Purpose::Alarm
                && self.alarm_tries() == 0);
        let held_back_us = if is_news { 0 } else { HELD_FOR_NEWS_US };
        self.ledger.budget.airtime_at(purpose, airtime_us, held_back_us, self.settings.fair_use)
    }

    /// How often the newest alarm has been tried.
    fn alarm_tries(&self) -> u32 {
        let alarms = self
            .memory
            .queue
            .waiting
            .iter()
            .filter(|it| it.purpose(self.seems_dead()) == Purpose::Alarm);
        alarms.map(|it| it.tries).min().unwrap_or(0)
    }

    fn should_join(&self) -> bool {
        self.settings.activation.credentials().is_some()
            && (self.ledger.session.is_none() || self.seems_dead())
    }

    /// A join can end a session that still worked, so it is only begun with answers to spare for trying again, and
    /// the last of the allowance goes to those tries, or to joining while an alarm waits.
    pub(super) fn downlink_at(&self, purpose: Purpose) -> u64 {
        let alarm_waits = || {
            self.memory
                .queue
                .waiting
                .iter()
                .any(|it| it.is_first && it.is_young(self.memory.clock_ms))
        };
        let spare = match purpose {
            Purpose::Join if self.ledger.session.is_some() && self.ledger.joins == 0 => {
                SPARE_FOR_JOINS
            }
            Purpose::Join if self.ledger.joins <= SPARE_FOR_JOINS || alarm_waits() => 0,
            Purpose::Alarm => 1,
            Purpose::Join | Purpose::FollowUp | Purpose::Routine => SPARE_FOR_JOINS,
        };
        self.ledger.budget.downlink_at(spare, self.settings.fair_use)
    }

    /// Where answers are rationed, a burst of loss must not use them up on one alarm, so two tries go unconfirmed, and once the
    /// session is in doubt they go to joining.
    pub(super) fn may_confirm(&self, purpose: Purpose, now: u64) -> bool {
        let is_in_burst = purpose == Purpose::Alarm
            && (MISSES_IN_A_BURST..MISSES_IN_A_BURST + 2).contains(&self.alarm_tries());
        !(self.settings.fair_use && (is_in_burst || self.should_join()))
            && self.downlink_at(purpose) <= now
    }

    pub(super) fn heartbeat_every_ms(&self) -> u64 {
        let wanted = self
            .memory
            .heartbeat_every_ms
            .unwrap_or(self.settings.heartbeat_every.as_millis() as u64);
        let wanted = wanted - (self.early.as_millis() as u64).min(wanted / 2);
        let allowed = fair_heartbeat_ms(self.spreading_factor(Job::Heartbeat));
        if self.settings.fair_use { wanted.max(allowed) } else { wanted }
    }
}

/// The least time between heartbeats under fair use: evenly spread over the day, with room left for one link check.
pub fn fair_heartbeat_ms(spreading_factor: u8) -> u64 {
    let a_day = Purpose::Routine.share_us() / airtime_us(spreading_factor, OVERHEAD + Alert::BYTES);
    DAY / u64::from(a_day - 1)
}
