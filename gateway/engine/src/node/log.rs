//! Rows from a followed folder of logs.

use spillwatch_detect::MAX_CHANNELS;

use super::Node;
use crate::store::Layout;
use crate::{LogBatch, Shared};

/// Where a `follow` node stopped.
#[derive(Clone, Debug)]
pub struct LogPosition {
    pub bookmark: Option<ciborium::Value>,
    /// The file of the last stored row. After a power cut it can be later than the bookmark's.
    pub file: Option<u32>,
}

impl Node {
    pub fn take_log(&mut self, batch: LogBatch, shared: &mut Shared) {
        if !(1..=MAX_CHANNELS).contains(&batch.channels.len()) {
            let count = batch.channels.len();
            let text = format!(
                "The log has {count} channels. Choose up to {MAX_CHANNELS} with the `channels` key."
            );
            return self.trouble("log_unreadable", text, shared);
        }
        if let Some(first) = batch.rows.first() {
            self.set_layout(Layout::without_units(&batch.channels, batch.simulated), shared);
            let stated_zero = first.wall_ms.map(|wall_ms| wall_ms - first.ticks.cast_signed());
            if self.boot() != Some(batch.file) {
                // The break between two dated logs is what their own times say.
                let zero = stated_zero.map(|zero| zero + self.saved.timeline.logged_lag_ms);
                self.start_boot(
                    batch.file,
                    zero.unwrap_or(batch.zero_wall_ms),
                    first.ticks,
                    shared,
                );
            }
            match stated_zero {
                Some(zero) => self.saved.timeline.logged_lag_ms = batch.zero_wall_ms - zero,
                None => self.align(batch.zero_wall_ms, true, shared),
            }
        }
        let next = self.next_sequence();
        for row in batch.rows.iter().filter(|row| row.number >= next) {
            if let Some(wall_ms) = row.wall_ms {
                self.saved.timeline.pin(row.ticks, wall_ms);
            }
            self.take(row.number, row.ticks, &row.readings, shared);
        }
        self.saved.bookmark = Some(batch.bookmark);
        // Rows on the shelf stand in for a bookmark that is not yet saved.
        self.unsaved |= self.unsaved_rows == 0;
    }

    pub fn log_position(&self) -> LogPosition {
        LogPosition { bookmark: self.saved.bookmark.clone(), file: self.boot() }
    }
}
