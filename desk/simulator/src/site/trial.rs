//! The driver's part in a trial. No TOML is read here: a test says what a push does to the settings.

use std::sync::Arc;

use spillwatch_detect::Model;
use spillwatch_engine::{Change, Event, Replaced, Settings, TrialStep};

use super::{Broker, Gateway, Site};

pub type Edit = fn(&str, &mut Settings) -> Result<(), String>;

#[derive(Default)]
pub struct Trials {
    /// Given the text of each pushed file.
    pub edit: Option<Edit>,
    /// The broker that a pushed file names. It changes places with the site's for as long as that file is in force.
    pub other_broker: Option<Broker>,
    pub started: u32,
    candidate: Option<Settings>,
    is_running: bool,
}

impl Trials {
    /// Says whether the broker has changed.
    pub(super) fn end(&mut self, broker: &mut Broker) -> bool {
        std::mem::take(&mut self.is_running) && self.swap(broker)
    }

    fn swap(&mut self, broker: &mut Broker) -> bool {
        let Some(other) = &mut self.other_broker else { return false };
        broker.disconnect();
        std::mem::swap(other, broker);
        true
    }
}

impl Site {
    pub(super) fn take_step(&mut self, step: TrialStep, gateway: &mut Gateway) {
        let (now, trials) = (self.clocks(gateway.booted), &mut self.trials);
        let mut switch_to = |settings: Settings, broker| {
            gateway.engine.reconfigure(now, settings, &Replaced { broker, ..Replaced::default() })
        };
        match (step, trials.candidate.clone()) {
            (TrialStep::Vet { serial, change }, _) => {
                let settings = trials.candidate.insert(self.settings.clone());
                let verdict = match change {
                    Change::Config { toml } => {
                        settings.config.pushed = Some(serial);
                        trials.edit.map_or(Ok(()), |edit| edit(&toml, settings))
                    }
                    Change::Model { bytes, .. } => Model::from_bytes(&bytes)
                        .map(|model| {
                            settings.config.pushed_model = Some(serial);
                            settings.nodes[0].model = Some(Ok(Arc::new(model)));
                        })
                        .map_err(|error| error.to_string()),
                };
                gateway.events.push_back(Event::Vetted(verdict.map(|()| None)));
            }
            (TrialStep::Start, Some(candidate)) => {
                (trials.started, trials.is_running) = (trials.started + 1, true);
                switch_to(candidate, trials.swap(&mut self.broker));
            }
            (TrialStep::Keep, Some(candidate)) => {
                (self.settings, trials.is_running) = (candidate, false);
                gateway.events.push_back(Event::Kept(Ok(())));
            }
            (TrialStep::Revert, _) | (_, None) => {
                switch_to(self.settings.clone(), trials.end(&mut self.broker))
            }
        }
    }
}
