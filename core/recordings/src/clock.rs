//! Turns a log's times, which repeat and step back, into sample time, which does neither.

use serde::{Deserialize, Serialize};

/// One node's sample time. It keeps to the log's own times wherever they advance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    now_ms: Option<u64>,
    /// The log's latest time, and the sample time that it stands for.
    anchor: Option<(i64, u64)>,
    rows_since_anchor: u64,
    /// The log's time before it last stepped back, in case that was a single wrong stamp.
    left_off_at: Option<(i64, u64)>,
    /// The last two advances of the log's time. The shorter is not an outage.
    advances_ms: [Option<u64>; 2],
    step_ms: Option<u64>,
    /// Since the log's time last advanced.
    steps_back: u8,
}

impl Clock {
    /// The sample time of a row that the log dates `written_ms`.
    pub fn tick(&mut self, written_ms: Option<i64>, period_ms: u64) -> u64 {
        let step = self.step_ms.unwrap_or(period_ms);
        let next = self.now_ms.map_or(0, |now| now.saturating_add(step));
        self.rows_since_anchor += 1;
        let now = match (written_ms, self.anchor) {
            (Some(written), Some(anchor)) if written > anchor.0 => {
                self.advance(written, anchor, step)
            }
            (Some(written), anchor) if anchor.is_none_or(|anchor| written < anchor.0) => {
                self.steps_back = self.steps_back.saturating_add(anchor.is_some().into());
                self.left_off_at = anchor;
                self.set_anchor(written, next)
            }
            (Some(_), _) => self.repeat(next),
            (None, _) => next,
        };
        *self.now_ms.insert(now)
    }

    /// The same for a log that has the sample time itself, which stands unless it steps back.
    pub fn keep(&mut self, written_ms: Option<i64>, period_ms: u64) -> u64 {
        let now = match (written_ms, self.anchor) {
            (Some(written), None) => {
                self.set_anchor(written, self.now_ms.unwrap_or(written.max(0) as u64))
            }
            (Some(written), Some((last, at))) if written >= last => {
                let advance = written.abs_diff(last);
                (self.step_ms, self.steps_back) = (Some(advance.clamp(1, period_ms)), 0);
                self.set_anchor(written, at.saturating_add(advance).max(self.now_ms.unwrap_or(0)))
            }
            _ => return self.tick(written_ms, period_ms),
        };
        *self.now_ms.insert(now)
    }

    /// Whether the log's time has stepped back too often in a row for a clock being set.
    pub fn runs_backwards(&self) -> bool {
        self.steps_back >= 3
    }

    fn advance(&mut self, written: i64, anchor: (i64, u64), step: u64) -> u64 {
        let now = self.now_ms.unwrap_or(0);
        let resumed = self.left_off_at.take().filter(|&(left_off, _)| written > left_off);
        let (last, at) = resumed.unwrap_or(anchor);
        let advance = written.abs_diff(last);
        let mut due = at.saturating_add(advance);
        let first = self.advances_ms[0].is_none();
        self.advances_ms = [Some(advance), self.advances_ms[0]];
        let mut measured =
            (self.usual_advance().unwrap_or(advance) / self.rows_since_anchor).max(1);
        if first && self.rows_since_anchor > 1 {
            // These rows were spread by a guess, and may be the last few of their minute.
            measured = measured.min(step);
            due = due.max(now.saturating_add(measured));
        }
        (self.step_ms, self.steps_back) = (Some(measured), 0);
        self.set_anchor(written, due).max(now.saturating_add(1))
    }

    /// Spreads rows with one stamp, as when seconds were dropped, over the time until the next.
    fn repeat(&self, next: u64) -> u64 {
        let (Some(now), Some((_, at)), Some(usual)) =
            (self.now_ms, self.anchor, self.usual_advance())
        else {
            return next;
        };
        let room = at.saturating_add(usual).saturating_sub(now);
        next.min(now.saturating_add((room / 2).max(1)))
    }

    fn usual_advance(&self) -> Option<u64> {
        self.advances_ms.into_iter().flatten().min()
    }

    fn set_anchor(&mut self, written: i64, at: u64) -> u64 {
        (self.anchor, self.rows_since_anchor) = (Some((written, at)), 0);
        at
    }
}
