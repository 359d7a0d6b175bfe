//! How many days of samples fit under a cap.

use std::time::Duration;

use spillwatch_messages::block::Block;

use super::Shelf;
use super::cap::slice_bytes;
use super::on_disk;
use super::slice::Tier;

const DAY: Duration = Duration::from_hours(24);
/// For a few counts of noise, as on the simulated probe.
const BYTES_A_READING: f64 = 0.59;
const BYTES_A_BLOCK: f64 = 48.0;
const BYTES_A_COLUMN: f64 = 5.0;
/// Fewer stored samples than this say too little about a node.
const FEWEST_MEASURED: u64 = 5000;

/// What a node is likely to store in a day, before any of it has been seen.
pub fn assumed_bytes_a_day(channels: usize, period: Duration, commit_every: Duration) -> f64 {
    let samples = DAY.div_duration_f64(period);
    let blocks =
        DAY.div_duration_f64(commit_every).clamp(samples / Block::MAX_ROWS as f64, samples);
    channels as f64 * (samples * BYTES_A_READING + blocks * BYTES_A_COLUMN) + blocks * BYTES_A_BLOCK
}

/// `reserved` is what the table and the journal may take.
pub fn days_that_fit(cap_bytes: u64, reserved: u64, bytes_a_day: f64) -> f64 {
    let slice = slice_bytes(cap_bytes);
    let filled = slice as f64 / on_disk(slice + 1) as f64;
    cap_bytes.saturating_sub(reserved + slice) as f64 * filled / bytes_a_day
}

impl Shelf {
    /// What the node has lately stored in a day, going by its newest slices.
    pub fn bytes_a_day(&self, node: &str) -> Option<f64> {
        let newest: Vec<_> = self.tier(node, Tier::Full).rev().take(4).collect();
        let (mut samples, mut steps_ms, mut steps) = (0, 0, 0);
        for (_, block) in self.blocks(node, newest.last()?.0.first_row..u64::MAX).flatten() {
            samples += block.clocks_ms.len() as u64;
            steps_ms += block.clocks_ms.last()? - block.clocks_ms[0];
            steps += block.clocks_ms.len() as u64 - 1;
        }
        let bytes: u64 = newest.iter().map(|(_, slice)| slice.bytes()).sum();
        let samples_a_day = DAY.as_millis() as f64 * steps as f64 / steps_ms as f64;
        (samples >= FEWEST_MEASURED && steps_ms > 0)
            .then(|| bytes as f64 / samples as f64 * samples_a_day)
    }
}
