//! Tries each part of an installation, and each link with an alert that is marked as a test.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use spillwatch_messages::{Id, Incident, timestamp};

use super::Engine;
use crate::store::{Parcel, Revision};
use crate::{Event, Now, Via};

const LONGEST: Duration = Duration::from_mins(5);
/// A node or a link that has a problem gets this long to get over it.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub passed: bool,
    /// What was found, and for a failure what to do.
    pub detail: String,
}

#[derive(Default)]
pub(super) struct Test {
    run: Option<Run>,
    report: Option<Vec<Check>>,
}

pub(super) struct Run {
    pub alert: Id,
    pub began: Duration,
    pub heard_by: Vec<Via>,
    /// Of a delayed test on a gateway that sleeps. The error says why it stayed on.
    pub slept: Option<Result<(), String>>,
}

impl Test {
    pub fn is_running(&self) -> bool {
        self.run.is_some()
    }

    /// Says whether it was the test's alert, which every link must carry itself.
    pub fn heard(&mut self, incident: Id, via: Via) -> bool {
        let run = self.run.as_mut().filter(|run| run.alert == incident);
        run.map(|run| run.heard_by.push(via)).is_some()
    }

    pub fn deadline(&self, now: Now) -> Option<Duration> {
        let began = self.run.as_ref()?.began;
        [began + PATIENCE, began + LONGEST].into_iter().find(|&at| at > now.uptime)
    }
}

impl Engine {
    pub fn start_selftest(&mut self, now: Now, delay: Option<Duration>) {
        self.shared.now = now;
        match delay {
            Some(delay) => self.power.plan_test(delay, now),
            None => self.begin_test(None),
        }
        self.handle(now, Event::Timer);
    }

    /// `None` until the last test that was started has ended.
    pub fn selftest_report(&self) -> Option<&[Check]> {
        self.test.report.as_deref()
    }

    pub(super) fn begin_due_test(&mut self) {
        if let Some(has_slept) = self.power.take_due_test(self.shared.now) {
            let reason = self.power.health().awake_because.unwrap_or_default();
            self.begin_test(
                self.power.settings.sleep.map(|_| has_slept.then_some(()).ok_or(reason)),
            );
        }
    }

    pub(super) fn tend_test(&mut self) {
        let Some(run) = &self.test.run else { return };
        let (elapsed, mut checks) = (self.shared.now.uptime - run.began, Vec::new());
        let is_calling = self.cellular.as_ref().is_some_and(|cellular| cellular.is_trying());
        let is_sending = self.lora.as_ref().is_some_and(|link| link.has_radio())
            && !run.heard_by.contains(&Via::Lorawan);
        for (check, is_hopeless) in self.checks(run) {
            let is_settled =
                check.passed || (is_hopeless && elapsed >= PATIENCE && !is_calling && !is_sending);
            if !is_settled && elapsed < LONGEST {
                return;
            }
            checks.push(check);
        }
        let failed = checks.iter().filter(|check| !check.passed).count();
        let line = |it: &Check| {
            format!("{} {}: {}", if it.passed { "pass" } else { "FAIL" }, it.name, it.detail)
        };
        let lines = Vec::from_iter(checks.iter().map(line)).join(". ");
        let code = if failed == 0 { "selftest_passed" } else { "selftest_failed" };
        self.shared.announce(None, code, format!("{lines}."));
        self.end_test();
        self.test.report = Some(checks);
    }

    fn begin_test(&mut self, slept: Option<Result<(), String>>) {
        self.end_test();
        let (now, alert) = (self.shared.now, self.shared.post.next_id());
        let node = self.nodes.first().map_or("", |node| node.name());
        let message = Incident::test(alert, node, timestamp(now.wall_ms), now.quality());
        let revision = Revision {
            message,
            row: u64::MAX,
            sample: (0, 0),
            onset_row: 0,
            age_ms: 0,
            samples: 0..0,
        };
        self.shared.post.send(Parcel::Incident(Box::new(revision)));
        let run = Run { alert, began: now.uptime, heard_by: Vec::new(), slept };
        (self.test, self.power.needs_commit) = (Test { run: Some(run), report: None }, true);
    }

    /// A test that has failed is not worth a day of retries.
    fn end_test(&mut self) {
        if let Some(Run { alert, .. }) = self.test.run.take() {
            self.lora.iter_mut().for_each(|link| link.withdraw(alert, 1));
            self.cellular.iter_mut().for_each(|cellular| cellular.heard(alert));
            self.shared.store.dequeue_incident(alert);
        }
    }
}
