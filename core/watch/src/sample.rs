//! Samples, and how their place and number are told.

use serde::{Deserialize, Serialize};
use serde_indexed::{DeserializeIndexed, SerializeIndexed};

/// One reading of every channel of a probe.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    /// Counts up, from anywhere.
    pub row: u64,
    /// Sample time, which never goes back. Only differences matter.
    pub clock_ms: u64,
    /// NaN is a gap.
    pub readings: &'a [f32],
    /// Someone is working on the probe, so the readings say nothing about the water.
    pub maintenance: bool,
}

impl Sample<'_> {
    pub fn mark(&self) -> Mark {
        Mark { row: self.row, clock_ms: self.clock_ms }
    }
}

/// Where a sample stands in its stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub row: u64,
    pub clock_ms: u64,
}

impl Mark {
    pub fn ms_since(self, earlier: Mark) -> u64 {
        self.clock_ms.saturating_sub(earlier.clock_ms)
    }
}

/// A wait that suits any sample period: it takes both so many samples and so much time. Where
/// samples are rare, three of them and an hour will do.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub samples: u32,
    pub seconds: u32,
}

/// For how many samples in a row something has been true, and since when.
#[derive(Clone, Copy, Debug, Default, SerializeIndexed, DeserializeIndexed)]
#[serde_indexed(auto_index)]
pub struct Streak {
    samples: u32,
    first_row: u64,
    first_ms: u64,
}

impl Streak {
    pub fn note(&mut self, holds: bool, now: Mark) {
        if !holds {
            *self = Streak::default();
        } else if self.samples == 0 {
            *self = Streak { samples: 1, first_row: now.row, first_ms: now.clock_ms };
        } else {
            self.samples = self.samples.saturating_add(1);
        }
    }

    pub fn samples(&self) -> u32 {
        self.samples
    }

    pub fn start(&self) -> Option<Mark> {
        (self.samples > 0).then_some(Mark { row: self.first_row, clock_ms: self.first_ms })
    }

    pub fn has_lasted(&self, span: Span, now: Mark) -> bool {
        let ms = now.clock_ms.saturating_sub(self.first_ms);
        (self.samples >= span.samples && ms >= u64::from(span.seconds) * 1000)
            || (self.samples >= 3 && ms >= 3_600_000)
    }
}
