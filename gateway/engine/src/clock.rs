//! A link's own clock, for its budgets and schedules. It stands still while the gateway is off, unless its RTC or a
//! node can say how long that was, so no budget is ever refilled by a wrong wall clock.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::node::{Node, Sighting};
use crate::{Now, Shared};

pub(crate) struct Clock {
    /// This clock, less the uptime.
    lead_ms: i64,
    /// When the last run ended, and what a node's clock read then.
    pub last_run: Option<(u64, Sighting)>,
}

/// What is stored of a clock.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Reading {
    ms: u64,
    sighting: Option<Sighting>,
}

impl Clock {
    pub fn restore(reading: &Reading, shared: &Shared) -> Self {
        Self::resume(reading.ms, reading.sighting.clone().map(|it| (reading.ms, it)), shared)
    }

    pub fn read(&self, nodes: &[Node], now: Now) -> Reading {
        Reading { ms: self.ms(now), sighting: self.sighting(nodes, now) }
    }

    pub fn resume(at_ms: u64, last_run: Option<(u64, Sighting)>, shared: &Shared) -> Self {
        let lead_ms = (at_ms + shared.time_off_ms).cast_signed() - shared.now.uptime_ms();
        Self { lead_ms, last_run }
    }

    pub fn ms(&self, now: Now) -> u64 {
        (self.lead_ms + now.uptime_ms()).cast_unsigned()
    }

    pub fn uptime_at(&self, ms: u64) -> Duration {
        Duration::from_millis(ms.saturating_sub_signed(self.lead_ms))
    }

    /// Gives how far it has moved on. A twentieth is left out, in case the node's clock runs fast.
    pub fn credit_time_off(&mut self, nodes: &[Node], now: Now) -> Option<u64> {
        let (ended_ms, then) = self.last_run.as_ref()?;
        let elapsed_ms = nodes.iter().find_map(|node| node.sighting(now)?.since(then))?;
        let credit_ms = (ended_ms + elapsed_ms - elapsed_ms / 20).saturating_sub(self.ms(now));
        self.lead_ms += credit_ms.cast_signed();
        self.last_run = None;
        Some(credit_ms)
    }

    /// What a node's clock reads now. Until one is heard, the last run's sighting is carried forward.
    pub fn sighting(&self, nodes: &[Node], now: Now) -> Option<Sighting> {
        let carried = || {
            self.last_run.as_ref().map(|(ended_ms, then)| then.later_by(self.ms(now) - ended_ms))
        };
        nodes.iter().find_map(|node| node.sighting(now)).or_else(carried)
    }
}

/// A pause that doubles with each failure, from the first to the longest.
pub(crate) fn backed_off((first, longest): (u64, u64), failures: u32) -> u64 {
    (first << failures.min(20)).min(longest)
}
