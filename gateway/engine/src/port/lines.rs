//! A board that prints one line of comma-separated readings for each sample.

use std::time::Duration;

use crate::node::Node;
use crate::store::Layout;
use crate::{Now, Shared};

const LONGEST_LINE: usize = 512;
/// After this long with nothing, the first byte on a port that has just opened starts a line.
const PAUSE: Duration = Duration::from_millis(200);
/// Counting each line as this much waste stops a board at about 100 lines a second.
const WASTE_A_LINE: usize = 20;
/// A boot message or a header is a few lines. This many in a row mean that the settings are wrong.
const MOST_MISFITS: u32 = 20;

/// What boards print for no reading, besides `nan` and `inf`.
const GAPS: [&str; 8] = ["", "-", "ovf", "err", "null", "none", "na", "n/a"];

pub(super) struct Lines {
    layout: Layout,
    period_ms: u64,
    /// The board says nothing of its boots, so each run of the gateway, or of this port, counts as one.
    boot: u32,
    line: Vec<u8>,
    /// The start of the present line was missed, or it is too long.
    spoilt: bool,
    opened_at: Option<Duration>,
    next_ticks: u64,
    misfits: u32,
}

impl Lines {
    pub fn new(channels: &[String], period: Option<Duration>, boot: u32) -> Self {
        let (layout, period_ms) =
            (Layout::without_units(channels, false), period.map_or(1, |p| p.as_millis() as u64));
        Self {
            layout,
            period_ms,
            boot,
            line: Vec::new(),
            spoilt: false,
            opened_at: None,
            next_ticks: 0,
            misfits: 0,
        }
    }

    pub fn opened(&mut self, now: Now) {
        self.line.clear();
        self.opened_at = Some(now.uptime);
    }

    /// Gives the number of bytes that were wasted.
    pub fn receive(&mut self, bytes: &[u8], node: &mut Node, shared: &mut Shared) -> usize {
        if let Some(opened_at) = self.opened_at.take() {
            self.spoilt = shared.now.uptime < opened_at + PAUSE;
        }
        let mut waste = 0;
        for &byte in bytes {
            if byte == b'\n' || byte == b'\r' {
                if !std::mem::take(&mut self.spoilt) && !self.line.is_empty() {
                    waste += self.take_line(node, shared);
                }
                waste += usize::from(self.line.is_empty());
                self.line.clear();
            } else if self.line.len() < LONGEST_LINE {
                self.line.push(byte);
            } else {
                self.spoilt = true;
                waste += 1;
            }
        }
        waste
    }

    fn take_line(&mut self, node: &mut Node, shared: &mut Shared) -> usize {
        let Some(readings) = parse(&String::from_utf8_lossy(&self.line), &self.layout) else {
            self.misfits += 1;
            if self.misfits == MOST_MISFITS {
                let line = String::from_utf8_lossy(&self.line[..self.line.len().min(80)]);
                node.trouble(
                    "bad_lines",
                    format!(
                        "Lines like {line:?} are not readings of {}.",
                        self.layout.names().join(", ")
                    ),
                    shared,
                );
            }
            return self.line.len().max(WASTE_A_LINE);
        };
        self.misfits = 0;
        let (uptime_ms, zero_wall_ms) =
            (shared.now.uptime_ms(), shared.now.wall_ms - shared.now.uptime_ms());
        let ticks = self.next_ticks.max(uptime_ms.cast_unsigned());
        self.next_ticks = ticks + self.period_ms;
        if node.boot() != Some(self.boot) {
            node.set_layout(self.layout.clone(), shared);
            node.start_boot(self.boot, zero_wall_ms, ticks, shared);
        }
        node.align(zero_wall_ms, false, shared);
        node.take(node.next_sequence(), ticks, &readings, shared);
        WASTE_A_LINE
    }
}

/// Boot messages have numbers and commas too, so every cell must be a reading, and any label a channel's name.
fn parse(line: &str, layout: &Layout) -> Option<Vec<f32>> {
    let (line, expected) = (line.trim(), layout.channels.len());
    let cells =
        if line.split(',').count() == expected + 1 { line.strip_suffix(',')? } else { line }
            .split(',');
    let mut readings = vec![None; expected];
    for (position, cell) in cells.enumerate() {
        let named = |label: &str| {
            layout.channels.iter().position(|it| it.name.eq_ignore_ascii_case(label.trim()))
        };
        let (place, text) = match cell.rsplit_once([':', '=']) {
            Some((label, text)) => (named(label)?, text.trim()),
            None => (position, cell.trim()),
        };
        let is_gap = || GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(text));
        let reading = text.parse::<f32>().ok().or_else(|| is_gap().then_some(f32::NAN))?;
        *readings.get_mut(place).filter(|slot| slot.is_none())? =
            Some(if reading.is_finite() { reading } else { f32::NAN });
    }
    readings.into_iter().collect()
}
