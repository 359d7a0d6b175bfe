//! The link's own clock. It stands still while the gateway is off, unless a node can say how long that was, so no
//! budget is ever refilled by a wrong wall clock.

use super::Link;
use crate::Now;
use crate::node::{Node, Sighting};

impl Link {
    pub(super) fn clock_ms(&self, now: Now) -> u64 {
        self.clock_lead_ms + now.uptime_ms().cast_unsigned()
    }

    /// A twentieth is left out, in case the node's clock runs fast.
    pub(super) fn credit_time_off(&mut self, nodes: &[Node], now: Now) {
        let Some((ended_ms, then)) = &self.last_run else { return };
        if let Some(elapsed_ms) = nodes.iter().find_map(|node| node.sighting(now)?.since(then)) {
            let credit_ms =
                (ended_ms + elapsed_ms - elapsed_ms / 20).saturating_sub(self.clock_ms(now));
            self.clock_lead_ms += credit_ms;
            self.memory.queue.credit(credit_ms);
            self.last_run = None;
        }
    }

    /// What a node's clock reads now. Until one is heard, the last run's sighting is carried forward.
    pub(super) fn sighting(&self, nodes: &[Node], now: Now) -> Option<Sighting> {
        let carried = || {
            self.last_run
                .as_ref()
                .map(|(ended_ms, then)| then.later_by(self.clock_ms(now) - ended_ms))
        };
        nodes.iter().find_map(|node| node.sighting(now)).or_else(carried)
    }
}
