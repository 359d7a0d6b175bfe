//! A pushed configuration or model runs on trial. The driver stores it only once it has proved itself, so after a
//! crash or a power cut the last good one is all there is to start from.

use std::time::Duration;

use spillwatch_messages::ConfigHealth;
use spillwatch_messages::push::{Kind, Receipt, State};

use super::{Remote, Stage, Work};
use crate::delivery::{Delivery, NO_ECHO};
use crate::{Action, Change, Now, Shared, TrialStep};

/// It must also run for this share of the trial without crashing.
const PROBATION_SHARE: u32 = 20;
/// The old broker gets this long to hear that a trial begins, and an alert waits this long for a new one.
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) enum Step {
    /// For the driver.
    Waiting,
    Announcing {
        by: Duration,
    },
    Running {
        keep_at: Duration,
        by: Duration,
        alert_by: Option<Duration>,
    },
    Storing,
}

impl Step {
    pub fn deadline(&self, now: Now) -> Option<Duration> {
        match *self {
            Step::Waiting | Step::Storing => None,
            Step::Announcing { by } => Some(by),
            Step::Running { keep_at, by, alert_by } => {
                [keep_at, by].into_iter().chain(alert_by).filter(|&at| at > now.uptime).min()
            }
        }
    }
}

impl Remote {
    pub fn is_on_trial(&self) -> bool {
        matches!(self.step(), Some(Step::Running { .. } | Step::Storing))
    }

    pub fn vetted(&mut self, result: Result<Option<String>, String>, shared: &mut Shared) {
        let Some(Work { receipt, stage: Stage::Trial(step @ Step::Waiting), .. }) = &mut self.work
        else {
            return;
        };
        match (result, shared.store.problem()) {
            (Err(reason), _) => self.refuse(&reason, shared),
            (_, Some(problem)) => {
                self.refuse(&format!("nothing can be stored ({problem})"), shared)
            }
            (Ok(remark), None) => {
                receipt.reason = remark;
                *step = Step::Announcing { by: shared.now.uptime + PATIENCE };
                let receipt = Receipt { state: State::OnTrial, ..receipt.clone() };
                self.answer(receipt, shared);
            }
        }
    }

    pub fn stored(&mut self, result: Result<(), String>, shared: &mut Shared) {
        match result {
            _ if !matches!(self.step(), Some(Step::Storing)) => {}
            Ok(()) => {
                let remark = self.work.as_mut().and_then(|work| work.receipt.reason.take());
                self.finish(State::Applied, remark, shared);
            }
            Err(reason) => self.roll_back(&format!("it cannot be stored ({reason})"), shared),
        }
    }

    /// Ends any trial, because the configuration that it lay over is no more.
    pub fn overtaken(&mut self, shared: &mut Shared) {
        if self.step().is_some() {
            let reason = "the local configuration was reloaded during the trial";
            self.finish(State::RolledBack, Some(reason.into()), shared);
        }
    }

    /// Takes back the last word on pushes that are no longer in force.
    pub fn report_dropped(&mut self, shared: &mut Shared) {
        let is_dropped = |kind: &Kind, _: &mut Receipt| shared.config.serial_of(*kind).is_none();
        for (_, receipt) in Vec::from_iter(self.memory.in_force.extract_if(.., is_dropped)) {
            let reason = Some("it was dropped on the spot".into());
            self.answer(Receipt { state: State::RolledBack, reason, ..receipt }, shared);
        }
    }

    pub(super) fn settle_interrupted_trial(&mut self, config: &ConfigHealth, shared: &mut Shared) {
        let Some(receipt) = self.memory.on_trial.take() else { return };
        let (state, reason) = if config.serial_of(receipt.kind) == receipt.serial {
            (State::Applied, None)
        } else {
            (
                State::RolledBack,
                Some("the gateway crashed, stopped or lost power during the trial".into()),
            )
        };
        self.answer(Receipt { state, reason, ..receipt }, shared);
    }

    pub(super) fn vet(&mut self, change: Change, shared: &mut Shared) {
        self.enter(Stage::Trial(Step::Waiting));
        self.use_serial();
        self.memory.on_trial = self.work.as_ref().map(|work| work.receipt.clone());
        if let Some(serial) = self.memory.on_trial.as_ref().and_then(|receipt| receipt.serial) {
            shared.actions.push_back(Action::Trial(TrialStep::Vet { serial, change }));
        }
    }

    pub(super) fn tend_trial(
        &mut self,
        link: &Delivery,
        is_past_budget: bool,
        shared: &mut Shared,
    ) {
        let (uptime, trial) = (shared.now.uptime, self.settings.trial);
        let Some(Work { stage: Stage::Trial(step), .. }) = &mut self.work else { return };
        let unreached = if link.is_up() { NO_ECHO } else { "there is no connection" };
        let trouble = link.problem.as_deref().unwrap_or(unreached);
        match step {
            Step::Announcing { by } if self.memory.owed.is_empty() || *by <= uptime => {
                let (keep_at, by) = (uptime + trial / PROBATION_SHARE, uptime + trial);
                *step = Step::Running { keep_at, by, alert_by: None };
                shared.actions.push_back(Action::Trial(TrialStep::Start));
            }
            Step::Running { keep_at, .. } if link.is_proven() && *keep_at > uptime => {}
            Step::Running { .. } if link.is_proven() && is_past_budget => {
                self.roll_back("the month's cellular budget is spent under it", shared)
            }
            Step::Running { .. } if link.is_proven() => {
                *step = Step::Storing;
                shared.actions.push_back(Action::Trial(TrialStep::Keep));
            }
            Step::Running { by, .. } if *by <= uptime => {
                self.roll_back(&format!("the broker was not reached: {trouble}"), shared)
            }
            Step::Running { alert_by, .. } if shared.store.backlog().incidents > 0 => {
                let by = *alert_by.get_or_insert(uptime + PATIENCE);
                if by <= uptime {
                    let reason = format!("an alert could not wait for the broker: {trouble}");
                    self.roll_back(&reason, shared);
                }
            }
            _ => {}
        }
    }

    fn roll_back(&mut self, reason: &str, shared: &mut Shared) {
        self.finish(State::RolledBack, Some(reason.into()), shared);
        shared.actions.push_back(Action::Trial(TrialStep::Revert));
    }

    fn step(&self) -> Option<&Step> {
        if let Stage::Trial(step) = &self.work.as_ref()?.stage { Some(step) } else { None }
    }
}
