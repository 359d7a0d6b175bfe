//! Changes the running gateway's configuration: by a reload of the local file, or by the steps of a trial.

use std::rc::Rc;

use anyhow::ensure;
use spillwatch_engine::{Event, Replaced, TrialStep};

use super::Gateway;
use crate::config::{Config, Source};
use crate::plan::Plan;
use crate::{lorawan, modem};

impl Gateway {
    /// A file that is refused changes nothing. Gives what had to be restarted.
    pub(super) fn reload(&mut self, drop_pushed: bool) -> Result<Vec<String>, String> {
        let plan = self.read_local(drop_pushed).map_err(|error| format!("{error:#}"));
        let plan = plan
            .inspect_err(|problem| self.engine.refuse_local(self.clock.now(), problem.clone()))?;
        self.engine.end_trial(self.clock.now());
        (self.good, self.candidate) = (Rc::new(plan), None);
        self.keep_good();
        let Replaced { nodes, broker, modem, radio } = self.switch_to(self.good.clone());
        let links = [(broker, "MQTT"), (modem, "the modem"), (radio, "the radio")];
        let links = links.into_iter().filter(|(is_new, _)| *is_new).map(|(_, name)| name.into());
        tracing::info!("The configuration has been reloaded.");
        Ok(nodes.into_iter().chain(links).collect())
    }

    pub(super) fn take_step(&mut self, step: TrialStep) {
        let (now, data_dir) = (self.clock.now(), self.good.config.data_dir.clone());
        let describe = |error: anyhow::Error| format!("{error:#}");
        match (step, self.candidate.clone()) {
            (TrialStep::Vet { serial, change }, _) => {
                self.good.config.layers.sweep(&data_dir);
                let plan = self.good.changed_by(serial, change, &self.engine.health(now).nodes);
                let verdict = plan.map(|(plan, remark)| {
                    self.candidate = Some(Rc::new(plan));
                    remark
                });
                self.engine.handle(now, Event::Vetted(verdict.map_err(describe)));
            }
            (TrialStep::Start, Some(candidate)) => drop(self.switch_to(candidate)),
            (TrialStep::Keep, Some(candidate)) => {
                let kept = candidate.config.layers.keep(&data_dir).map(|()| self.good = candidate);
                self.engine.handle(now, Event::Kept(kept.map_err(describe)));
            }
            (TrialStep::Revert, _) | (_, None) => {
                self.candidate = None;
                self.keep_good();
                self.switch_to(self.good.clone());
            }
        }
    }

    /// The gateway runs without it, so a failure is only a warning.
    pub(super) fn keep_good(&self) {
        if let Err(error) = self.good.config.layers.keep(&self.good.config.data_dir) {
            tracing::warn!("The configuration cannot be kept as the last good one: {error:#}.");
        }
    }

    pub(super) fn follow_new_folders(&mut self) {
        self.inputs.all.resize_with(self.plan.sources.len(), || None);
        for (index, source) in self.plan.sources.iter().enumerate() {
            if matches!(source, Source::Folder(_)) && self.inputs.all[index].is_none() {
                self.inputs.open(index, source, self.engine.log_position(index));
            }
        }
    }

    fn read_local(&self, drop_pushed: bool) -> anyhow::Result<Plan> {
        let running = &self.good.config;
        let local = Config::read(&running.path)?;
        ensure!(
            local.site == running.site && local.data_dir == running.data_dir,
            "{}: a change of `site` or `data_dir` needs a restart",
            running.path.display()
        );
        Plan::of(if drop_pushed { local } else { local.under(&running.layers)? })
    }

    fn switch_to(&mut self, plan: Rc<Plan>) -> Replaced {
        let old = std::mem::replace(&mut self.plan, plan.clone());
        let replaced = plan.replaces(&old);
        let mut running = Vec::from_iter(old.settings.nodes.iter().zip(self.inputs.all.drain(..)));
        self.inputs.all.extend(plan.settings.nodes.iter().map(|node| {
            let (_, input) = running.iter_mut().find(|(it, _)| it.name == node.name)?;
            input.take().filter(|_| !replaced.nodes.contains(&node.name))
        }));
        if replaced.radio {
            self.radio = plan.radio.clone().map(lorawan::Worker::start);
        }
        if replaced.modem {
            let old =
                std::mem::replace(&mut self.modem, plan.modem.clone().map(modem::Worker::start));
            if let Some(unwanted) = old.filter(|_| self.modem.is_none()) {
                tokio::spawn(unwanted.switch_off());
            }
        }
        if plan.timer != old.timer {
            plan.start_timer();
        }
        self.clock.sync_file.clone_from(&plan.config.clock.sync_file);
        self.engine.reconfigure(self.clock.now(), plan.settings.clone(), &replaced);
        self.follow_new_folders();
        replaced
    }
}
