//! What a node means for a gateway that sleeps.

use std::time::Duration;

use super::Node;
use crate::{Now, Shared};

/// A USB adapter can turn up some seconds after the daemon.
const ANSWER_WITHIN: Duration = Duration::from_secs(10);
/// A sample arrives up to this long after its time, since the probe is read in between.
const READING_MS: i64 = 1_500;
/// The node's watch and the gateway's have seen different pasts, so one can trip a little before the other.
const AFTER_TRIP: Duration = Duration::from_mins(1);
/// The smallest backlog that any of the firmware has.
const UNKNOWN_BACKLOG: Duration = Duration::from_mins(30);

impl Node {
    /// Why the gateway should stay up for it, and until when.
    pub fn would_stay(&self, now: Now) -> Option<(&'static str, Option<Duration>)> {
        let timeline = &self.saved.timeline;
        let lag_ms = timeline.last_ms.map(|last| timeline.clock_at(now) - last.cast_signed());
        let is_recent = |lag_ms| lag_ms <= self.saved.period_ms.cast_signed() + READING_MS;
        let is_caught_up = self.port.is_some() && lag_ms.is_some_and(is_recent);
        let waits = [
            ("a node has samples to give", (!is_caught_up).then(|| self.heard_at + ANSWER_WITHIN)),
            ("a node has tripped", self.tripped_at.map(|at| at + AFTER_TRIP)),
        ];
        let is_unnamed =
            |it: spillwatch_messages::Incident| it.substance.is_some() && it.named.is_none();
        let is_naming =
            self.model().is_some() && self.port.is_some() && self.open_incidents().any(is_unnamed);
        let waiting =
            waits.into_iter().find(|(_, until)| until.is_some_and(|until| until > now.uptime));
        waiting.or(is_naming.then_some(("a spill is being named", None)))
    }

    /// The rest of its backlog is for the boot, and it calls for help at seven eighths.
    pub fn holds_for(&self) -> Duration {
        let span = |(capacity, period_ms): (u32, u32)| {
            // It may have been given a shorter period since it said hello.
            Duration::from_millis(period_ms.into())
                .min(self.settings.period.unwrap_or(Duration::MAX))
                * capacity
        };
        self.saved.backlog.map_or(UNKNOWN_BACKLOG, span) / 4 * 3
    }

    /// No wake is long enough for a node to be found silent in the usual way, so that is remembered.
    pub fn bid_goodnight(&mut self, shared: &mut Shared) {
        if self.port.is_none() && self.problem.is_none() {
            self.fall_silent(shared);
        }
        (self.saved.problem_at_sleep, self.unsaved) = (self.problem.clone(), true);
    }
}
