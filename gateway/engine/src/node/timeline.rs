//! A node's sample clock, and its anchor to wall time.
//!
//! The sample clock follows the node's ticks and runs on across its boots. Detection sees nothing else, so no step of
//! the gateway's clock can reach it.

use serde::{Deserialize, Serialize};
use spillwatch_messages::TimeQuality;
use spillwatch_messages::block::{Origin, Row};

use crate::Now;
use crate::store::Correction;

/// Disagreement below this is the line's own delay.
const TOLERANCE_MS: i64 = 2_000;
/// Drift explains this much disagreement, and a twentieth of the time since the last sample.
const DRIFT_MS: i64 = 10_000;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Timeline {
    pub origin: Origin,
    pub last_ms: Option<u64>,
    /// The first row of the unbroken stretch whose times are still unsure.
    unsure_from: u64,
    /// How far a dated log's own times are behind the gateway's clock.
    pub logged_lag_ms: i64,
    /// Absent until the node has been heard since the gateway started.
    #[serde(skip)]
    bearing: Option<Bearing>,
}

/// How the other two clocks stood against the gateway's uptime when the node was last heard.
#[derive(Clone, Copy)]
struct Bearing {
    clock_lead_ms: i64,
    wall_lead_ms: i64,
}

impl Timeline {
    /// What the sample clock would read now.
    pub fn clock_at(&self, now: Now) -> i64 {
        let by_wall = || {
            (now.wall_ms - self.logged_lag_ms - self.origin.wall_offset_ms)
                .max(self.last_ms.unwrap_or(0).cast_signed())
        };
        self.bearing.map_or_else(by_wall, |bearing| now.uptime_ms() + bearing.clock_lead_ms)
    }

    /// Whether these ticks come before the last sample, which only a restart of the node explains.
    pub fn is_past(&self, ticks: u64) -> bool {
        self.last_ms.is_some_and(|last| self.clock_of(ticks) < last)
    }

    /// The node's ticks started from zero at `zero_wall_ms`. Its first sample is `row`, at `first_ticks` or later.
    pub fn start_boot(
        &mut self,
        now: Now,
        boot: u32,
        zero_wall_ms: i64,
        first_ticks: u64,
        row: u64,
    ) {
        let elapsed = self.clock_at(now) - (now.wall_ms - zero_wall_ms);
        match self.last_ms {
            Some(last) => {
                self.origin.boot_ms =
                    elapsed.max((last + 1).wrapping_sub(first_ticks).cast_signed())
            }
            None => (self.origin.boot_ms, self.origin.wall_offset_ms) = (0, zero_wall_ms),
        }
        self.origin.boot = boot;
        // With both ends restarted, only the wall clock says how long the break was.
        if self.bearing.is_none() || self.origin.time_quality == TimeQuality::Logged {
            self.origin.time_quality = TimeQuality::Unsure;
            self.unsure_from = row;
        }
    }

    /// Compares the anchor with the gateway's clock, by which the node's ticks were zero at `zero_wall_ms`.
    /// A source that `may_run_fast`, such as a simulation, is allowed to get ahead.
    pub fn align(
        &mut self,
        now: Now,
        zero_wall_ms: i64,
        next_row: u64,
        may_run_fast: bool,
    ) -> Option<Correction> {
        let clock_ms = self.origin.boot_ms + (now.wall_ms - zero_wall_ms);
        let bearing = Bearing {
            clock_lead_ms: clock_ms - now.uptime_ms(),
            wall_lead_ms: now.wall_ms - now.uptime_ms(),
        };
        let before = self.bearing.replace(bearing);
        self.logged_lag_ms = 0;
        let stepped = before.is_some_and(|before| {
            (bearing.wall_lead_ms - before.wall_lead_ms).abs() > TOLERANCE_MS
        });
        let drift_ms = DRIFT_MS + (clock_ms - self.last_ms.unwrap_or(0).cast_signed()).max(0) / 20;
        let shift_ms = match now.wall_ms - clock_ms - self.origin.wall_offset_ms {
            error if error.abs() <= TOLERANCE_MS || (error < 0 && may_run_fast && !stepped) => 0,
            error => error,
        };
        // A clock that was never set lags, so one that is found far ahead has been set.
        let was_set = now.synchronised || stepped || shift_ms > drift_ms;
        if self.origin.time_quality == TimeQuality::Unsure && was_set {
            self.origin.wall_offset_ms += shift_ms;
            self.origin.time_quality = now.quality();
            let quality =
                if now.synchronised { TimeQuality::Corrected } else { TimeQuality::Unsure };
            let rows = self.unsure_from..next_row;
            return (!rows.is_empty()).then_some(Correction { rows, shift_ms, quality });
        }
        // Otherwise the node's ticks are better than a clock that nobody vouches for.
        if now.synchronised || shift_ms.abs() <= drift_ms {
            self.origin.wall_offset_ms += shift_ms;
        }
        None
    }

    /// Takes a log's own word for the time of its next sample.
    pub fn pin(&mut self, ticks: u64, wall_ms: i64) {
        self.origin.wall_offset_ms = wall_ms - self.clock_of(ticks).cast_signed();
        (self.origin.time_quality, self.bearing) = (TimeQuality::Logged, None);
    }

    /// The sample clock for the next sample.
    pub fn stamp(&self, ticks: u64) -> u64 {
        self.clock_of(ticks).max(self.last_ms.unwrap_or(0))
    }

    /// Moves on to a sample, whether it is new or was found on the shelf.
    pub fn reach(&mut self, row: Row<'_>) {
        if row.origin.boot != self.origin.boot {
            self.unsure_from = row.row;
        }
        (self.origin, self.last_ms) = (row.origin, Some(row.clock_ms));
    }

    pub fn wall_ms(&self, clock_ms: u64) -> i64 {
        self.origin.wall_offset_ms.saturating_add_unsigned(clock_ms)
    }

    fn clock_of(&self, ticks: u64) -> u64 {
        ticks.saturating_add_signed(self.origin.boot_ms)
    }
}
