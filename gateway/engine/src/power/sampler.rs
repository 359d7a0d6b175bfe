//! Has an auto-sampler take a bottle of whatever is not named harmless in time. It needs no link.

use serde::{Deserialize, Serialize};
use spillwatch_messages::{Id, Phase};

use super::SamplerSettings;
use crate::store::Revision;
use crate::{Action, Shared};

/// Water that passed longer ago than this is no longer there to be taken.
const GONE_AFTER_MS: i64 = 5 * 60_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Sampler {
    /// Stored before each pulse, so no restart can overfill a bottle.
    pub taken: u32,
    last_ms: Option<u64>,
    /// Each incident that waits for its name, and until when.
    waiting: Vec<(Id, u64)>,
}

impl Sampler {
    pub fn offer(&mut self, revision: &Revision, settings: &SamplerSettings, now: u64) {
        let message = &revision.message;
        let ended_ago_ms = revision.age_ms - 1000 * message.duration_s.cast_signed();
        if !message.urgent || (message.phase == Phase::Closed && ended_ago_ms > GONE_AFTER_MS) {
            self.waiting.retain(|(incident, _)| *incident != message.incident);
        } else if message.revision == 1 && message.fault.is_none() {
            self.waiting.push((message.incident, now + settings.wait.as_millis() as u64));
        }
    }

    pub fn next_ms(&self) -> Option<u64> {
        self.waiting.iter().map(|&(_, at)| at).min()
    }

    /// Says whether it pulses.
    pub fn tick(&mut self, settings: &SamplerSettings, now: u64, shared: &mut Shared) -> bool {
        let before = self.taken;
        for (incident, _) in Vec::from_iter(self.waiting.extract_if(.., |(_, at)| *at <= now)) {
            let is_cooling =
                self.last_ms.is_some_and(|last| now < last + settings.cool_down.as_millis() as u64);
            let (code, text) = if is_cooling {
                (
                    "bottle_skipped",
                    format!("Incident {incident} gets no bottle: one was taken just before."),
                )
            } else if self.taken >= settings.bottles {
                ("bottle_skipped", format!("Incident {incident} gets no bottle: all are used."))
            } else {
                (self.taken, self.last_ms) = (self.taken + 1, Some(now));
                shared.actions.push_back(Action::PulseSampler(settings.pulse));
                let (taken, all) = (self.taken, settings.bottles);
                (
                    "bottle_taken",
                    format!("Bottle {taken} of {all} is taken for incident {incident}."),
                )
            };
            shared.announce(None, code, text);
        }
        self.taken > before
    }

    pub fn failed(&mut self, reason: &str, shared: &mut Shared) {
        let text = format!("Bottle {} was not taken after all: {reason}.", self.taken);
        (self.taken, self.last_ms) = (self.taken.saturating_sub(1), None);
        shared.announce(None, "sampler_failed", text);
    }
}
