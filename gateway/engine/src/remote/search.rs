//! Finds the stored samples of a time range and queues them. It reads one slice at a time, so no alert waits for it.

use std::ops::Range;
use std::time::Duration;

use jiff::Timestamp;
use spillwatch_messages::push::LONGEST_SAMPLE_RANGE;

use crate::Shared;
use crate::node::{Node, send_samples};

const PAUSE: Duration = Duration::from_millis(1);

pub(super) struct Search {
    wall_ms: Range<i64>,
    /// The nodes that are left, last first, and the row that the last has reached.
    nodes: Vec<String>,
    row: u64,
    found: u64,
    pub next_at: Duration,
}

impl Search {
    pub fn new(
        node: Option<String>,
        times: Range<Timestamp>,
        nodes: &[Node],
        shared: &Shared,
    ) -> Result<Self, String> {
        if times.is_empty() || times.end.duration_since(times.start) > LONGEST_SAMPLE_RANGE {
            return Err(format!(
                "the range must run forward, for {LONGEST_SAMPLE_RANGE:#} at most"
            ));
        }
        let mut names = Vec::from_iter(nodes.iter().rev().map(|node| node.name().to_owned()));
        if let Some(node) = node {
            if !names.contains(&node) {
                return Err(format!("there is no node `{node}`, only {}", names.join(", ")));
            }
            names = vec![node];
        }
        let wall_ms = times.start.as_millisecond()..times.end.as_millisecond();
        Ok(Self { wall_ms, nodes: names, row: 0, found: 0, next_at: shared.now.uptime + PAUSE })
    }

    /// At the end, says what was found.
    pub fn step(&mut self, shared: &mut Shared) -> Option<String> {
        if self.next_at > shared.now.uptime {
            return None;
        }
        self.next_at = shared.now.uptime + PAUSE;
        let Some(node) = self.nodes.last() else {
            return Some(format!("{} samples are queued", self.found));
        };
        let shelf = &shared.store.shelf;
        let next_slice = shelf.slice_after(node, self.row);
        let mut runs = Vec::<Range<u64>>::new();
        for (_, block) in shelf.blocks(node, self.row..next_slice.unwrap_or(u64::MAX)).flatten() {
            for row in block.rows().filter(|row| self.wall_ms.contains(&row.wall_ms())) {
                match runs.last_mut() {
                    Some(run) if run.end == row.row => run.end += 1,
                    _ => runs.push(row.row..row.row + 1),
                }
                self.found += 1;
            }
        }
        runs.into_iter().for_each(|rows| send_samples(node, rows, None, &mut shared.post));
        self.row = next_slice.unwrap_or(0);
        if next_slice.is_none() {
            self.nodes.pop();
        }
        None
    }
}
