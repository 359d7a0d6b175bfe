//! Counts all that the store no longer has.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use spillwatch_messages::Backlog;

use super::slice::Tier;
use super::{Lane, Store, outbox};

pub(super) const LOSSES: &str = "losses";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Losses {
    pub messages: Backlog,
    /// By node: rows that could not be written, or cannot be read. They are in order and do not touch.
    holes: BTreeMap<String, Vec<Range<u64>>>,
}

impl Store {
    /// What the cap took is told by the files that are left, so no power cut can make this count wrong.
    pub(crate) fn dropped_samples(&self, node: &str) -> u64 {
        let floor = self.first_row(node, Tier::Full).unwrap_or(0);
        let kept: u64 = self.shelf.tier(node, Tier::Kept).map(|(_, slice)| slice.rows).sum();
        let holes = self.losses.holes.get(node).into_iter().flatten();
        floor.saturating_sub(kept)
            + holes.map(|hole| hole.end.saturating_sub(hole.start.max(floor))).sum::<u64>()
    }

    /// Looks for rows that should be on the shelf and are not, and reports those that it did not know of.
    pub(crate) fn look_for_holes(&mut self, node: &str, rows: Range<u64>) {
        let before = self.dropped_samples(node);
        let mut next = rows.start.max(self.first_row(node, Tier::Full).unwrap_or(0));
        let contents = self.shelf.contents(node, &[Tier::Full], next..rows.end).flatten();
        let spans =
            Vec::from_iter(contents.flat_map(|contents| contents.blocks).map(|(span, _)| span));
        for span in spans.into_iter().chain(std::iter::once(rows.end..u64::MAX)) {
            self.add_hole(node, next..span.start.min(rows.end));
            next = next.max(span.end);
        }
        let lost = self.dropped_samples(node) - before;
        if lost > 0 {
            self.news.push((
                "samples_damaged",
                format!("{lost} stored samples of {node} can no longer be read."),
            ));
        }
    }

    pub(super) fn add_hole(&mut self, node: &str, mut hole: Range<u64>) {
        if hole.is_empty() {
            return;
        }
        let holes = self.losses.holes.entry(node.into()).or_default();
        let touching = holes.partition_point(|it| it.end < hole.start)
            ..holes.partition_point(|it| it.start <= hole.end);
        for merged in holes.drain(touching.clone()) {
            hole = hole.start.min(merged.start)..hole.end.max(merged.end);
        }
        holes.insert(touching.start, hole);
        self.index.put(LOSSES.into(), &self.losses);
    }

    pub(super) fn count_dropped(&mut self, lane: Lane) {
        *outbox::count(&mut self.losses.messages, lane) += 1;
        self.index.put(LOSSES.into(), &self.losses);
    }

    pub(super) fn first_row(&self, node: &str, tier: Tier) -> Option<u64> {
        self.shelf.tier(node, tier).next().map(|(key, _)| key.first_row)
    }
}
