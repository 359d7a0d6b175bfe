//! Whether a node is well, and what it says in the gateway's health.

use std::time::Duration;

use spillwatch_detect::Condition;
use spillwatch_messages::{ChannelHealth, NodeHealth, timestamp};

use super::Node;
use crate::store::Store;
use crate::{Now, Shared};

const SILENT_AFTER: Duration = Duration::from_mins(5);
const SILENT_AFTER_PERIODS: u32 = 3;

impl Node {
    /// Says why no samples are coming. The next sample clears it.
    pub fn trouble(&mut self, code: &'static str, text: String, shared: &mut Shared) {
        if self.problem.as_ref() != Some(&text) {
            self.problem = Some(text.clone());
            shared.notice(Some(self.name()), code, text);
        }
    }

    pub(super) fn heard(&mut self, shared: &mut Shared) {
        self.heard_at = shared.now.uptime;
        if self.problem.take().is_some() {
            shared.notice(Some(self.name()), "node_back", "Samples are coming again.".into());
        }
    }

    pub fn deadline(&self) -> Option<Duration> {
        let patience =
            SILENT_AFTER.max(Duration::from_millis(self.saved.period_ms) * SILENT_AFTER_PERIODS);
        self.problem.is_none().then(|| self.heard_at + patience)
    }

    pub fn tick(&mut self, shared: &mut Shared) {
        if self.deadline().is_some_and(|at| at <= shared.now.uptime) {
            self.fall_silent(shared);
        }
    }

    pub(super) fn fall_silent(&mut self, shared: &mut Shared) {
        self.trouble("node_silent", "No samples are coming.".into(), shared);
    }

    pub fn was_heard_since(&self, uptime: Duration) -> bool {
        !self.latest.is_empty() && self.heard_at > uptime
    }

    /// A sample should have come since then.
    pub fn is_overdue(&self, since: Duration, now: Now) -> bool {
        since + Duration::from_millis(self.saved.period_ms) * SILENT_AFTER_PERIODS <= now.uptime
    }

    /// Maintenance is a stretch of the sample clock, so it holds through restarts and clock steps.
    pub fn set_maintenance(&mut self, length: Duration, shared: &mut Shared) {
        if self.boot().is_none() {
            return;
        }
        let now_ms = self.saved.timeline.clock_at(shared.now).max(0).cast_unsigned();
        let running = self.saved.maintenance.contains(&now_ms);
        let text = match length.as_secs() {
            0 if !running => return,
            0 => "Maintenance has been ended.".into(),
            _ => format!("Maintenance: no alerts for {}.", humantime::format_duration(length)),
        };
        let start = if running { self.saved.maintenance.start } else { now_ms };
        self.saved.maintenance = start..now_ms + length.as_millis() as u64;
        self.unsaved = true;
        shared.announce(Some(self.name()), "maintenance", text);
    }

    pub fn is_in_maintenance(&self, now: Now) -> bool {
        self.saved.maintenance.contains(&self.saved.timeline.clock_at(now).cast_unsigned())
    }

    /// No samples are coming, or the probe has a fault.
    pub fn is_in_trouble(&self) -> bool {
        self.problem.is_some() || self.open_incidents().any(|incident| incident.fault.is_some())
    }

    pub fn health(&self, now: Now, store: &Store) -> NodeHealth {
        let timeline = &self.saved.timeline;
        let in_maintenance = self.is_in_maintenance(now);
        let condition =
            |condition| if in_maintenance { Condition::Maintenance } else { condition }.to_string();
        let baseline =
            self.detector.as_ref().map(|detector| detector.baseline()).unwrap_or_default();
        let finite = |values: &[f32], index: usize| {
            values.get(index).copied().filter(|value| value.is_finite())
        };
        let channels = self.saved.layout.iter().flat_map(|layout| &layout.channels).enumerate();
        NodeHealth {
            name: self.name().into(),
            kind: self.settings.kind.name().into(),
            problem: self.problem.clone(),
            condition: self.detector.as_ref().map(|detector| condition(detector.condition())),
            simulated: self.is_simulated(),
            board: self.saved.board.map(|board| format!("{board:08x}")),
            firmware: self.saved.firmware.clone(),
            board_health: self.saved.board_health.clone(),
            model: self.model().map(|model| model.id()),
            model_refused: self.misfit.clone(),
            samples: self.saved.rows,
            lost: self.saved.lost,
            dropped: store.dropped_samples(self.name()),
            last_sample: timeline.last_ms.map(|clock_ms| timestamp(timeline.wall_ms(clock_ms))),
            channels: Vec::from_iter(channels.map(|(index, channel)| ChannelHealth {
                name: channel.name.clone(),
                unit: channel.unit.clone(),
                reading: finite(&self.latest, index),
                baseline: finite(&baseline, index),
            })),
        }
    }
}
