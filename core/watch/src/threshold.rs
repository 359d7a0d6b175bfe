//! How far from its baseline is too far, for one channel at this site.
//!
//! A spread describes the usual sample. It says little about the bubble or the rag that comes once
//! in some hours. So the threshold starts high, sinks while the channel shows no such thing, and
//! is pushed up again by each disturbance that passes without an alarm.

use libm::sqrtf;
use serde_indexed::{DeserializeIndexed, SerializeIndexed};

use crate::strength::{larger, smaller};

/// The threshold is never less than this many spreads.
const LEAST: f32 = 7.0;
/// At its highest, it takes this many spreads on all channels at once.
const MOST_ON_ALL: f32 = 9.0;
/// It sinks to about a third in this time.
const SINK_MS: f32 = 72.0 * 3_600_000.0;
/// It stands this far above a disturbance that has passed, which may come on several channels.
const MARGIN: f32 = 2.5;

#[derive(Clone, Debug, Default, SerializeIndexed, DeserializeIndexed)]
#[serde_indexed(auto_index)]
pub(crate) struct Threshold {
    pub spreads: f32,
    most: f32,
    /// The height of the disturbance in progress.
    disturbance: f32,
}

impl Threshold {
    pub fn new(channels: usize) -> Self {
        let most = MOST_ON_ALL * sqrtf(channels as f32);
        Threshold { spreads: most, most, ..Threshold::default() }
    }

    /// Takes in a sample that has raised no alarm, so many spreads out of the ordinary.
    pub fn learn(&mut self, excess: f32, calm: bool, period_ms: f32) {
        self.disturbance = larger(self.disturbance, excess);
        if calm {
            let sunk = self.spreads * (1.0 - period_ms / SINK_MS);
            self.spreads =
                larger(LEAST, smaller(larger(sunk, MARGIN * self.disturbance), self.most));
            self.disturbance = 0.0;
        }
    }

    /// The disturbance in progress is a spill, and says nothing about ordinary water.
    pub fn forget_disturbance(&mut self) {
        self.disturbance = 0.0;
    }
}
