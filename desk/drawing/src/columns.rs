//! Any number of samples in a fixed number of columns. Each keeps its extremes, so no spike is lost.

use std::ops::Range;

use crate::scale::{Scale, Zero};

/// Where samples are sparser than columns, a pause of this many usual ones is a gap.
const GAP_PAUSES: u64 = 3;

pub struct Columns {
    most: u64,
    from_ms: u64,
    to_ms: u64,
    /// Doubles whenever the samples outgrow the columns.
    width_ms: u64,
    /// Those that hold a sample, in order.
    filled: Vec<Column>,
}

pub struct Column {
    index: u64,
    samples: u64,
    /// Of its first sample.
    pub clock_ms: u64,
    /// When the next sample is due at the latest, if that is known. Otherwise gaps are told from the spacing.
    until_ms: Option<u64>,
    pub cells: Vec<Cell>,
}

/// One channel in one column. The extremes are NaN where there is nothing.
#[derive(Clone, Copy)]
pub struct Cell {
    pub readings: [f32; 2],
    pub baseline: [f32; 2],
    /// Some sample had no reading.
    pub missing: bool,
}

impl Cell {
    pub fn of(readings: [f32; 2], baseline: f32) -> Self {
        Self { readings, baseline: [baseline; 2], missing: readings[0].is_nan() }
    }

    fn merge(&mut self, other: Cell) {
        self.readings = widen(self.readings, other.readings);
        self.baseline = widen(self.baseline, other.baseline);
        self.missing |= other.missing;
    }
}

/// The least and greatest of two ranges, either of which may be NaN.
pub fn widen(one: [f32; 2], other: [f32; 2]) -> [f32; 2] {
    [one[0].min(other[0]), one[1].max(other[1])]
}

impl Columns {
    pub fn new(most: u64) -> Self {
        Columns { most, from_ms: 0, to_ms: 0, width_ms: 1, filled: Vec::new() }
    }

    pub fn push(&mut self, clock_ms: u64, readings: &[f32], baseline: &[f32]) {
        let cells = readings.iter().zip(baseline).map(|(&it, &level)| Cell::of([it; 2], level));
        self.push_cells(clock_ms, None, cells);
    }

    /// Whatever comes after `until_ms` follows a gap.
    pub fn push_cells(
        &mut self,
        clock_ms: u64,
        until_ms: Option<u64>,
        cells: impl Iterator<Item = Cell>,
    ) {
        if self.filled.is_empty() {
            self.from_ms = clock_ms;
        }
        self.to_ms = self.to_ms.max(clock_ms);
        let along_ms = self.to_ms - self.from_ms;
        while along_ms / self.width_ms >= self.most {
            self.halve();
        }
        let index = along_ms / self.width_ms;
        match self.filled.last_mut() {
            Some(last) if last.index == index => last.absorb(1, clock_ms, until_ms, cells),
            _ => {
                let cells = cells.collect();
                self.filled.push(Column { index, samples: 1, clock_ms, until_ms, cells });
            }
        }
    }

    fn halve(&mut self) {
        self.width_ms *= 2;
        self.filled.iter_mut().for_each(|column| column.index /= 2);
        self.filled.dedup_by(|later, earlier| {
            let same = later.index == earlier.index;
            if same {
                let cells = later.cells.iter().copied();
                earlier.absorb(later.samples, later.clock_ms, later.until_ms, cells);
            }
            same
        });
    }

    pub fn scale(&self, zero: Zero) -> Scale {
        Scale { from_ms: self.from_ms, to_ms: self.to_ms, zero }
    }

    /// The columns, split wherever the log has no rows for a while.
    pub fn stretches(&self) -> Vec<&[Column]> {
        let pause = |earlier: &Column, later: &Column| later.index - earlier.index;
        let mut pauses: Vec<u64> = self.filled.windows(2).map(|w| pause(&w[0], &w[1])).collect();
        pauses.sort_unstable();
        let usual = pauses.get(pauses.len() / 2).copied().unwrap_or(1);
        let joined = |earlier: &Column, later: &Column| {
            let dense = usual == 1 && earlier.samples.max(later.samples) > GAP_PAUSES;
            let is_usual = pause(earlier, later) <= if dense { 1 } else { GAP_PAUSES * usual };
            earlier.until_ms.map_or(is_usual, |until_ms| later.clock_ms <= until_ms)
        };
        self.filled.chunk_by(joined).collect()
    }

    /// The times at which a channel lacks readings, however briefly.
    pub fn gaps(&self, channel: usize) -> Vec<Range<u64>> {
        let mut gaps = Vec::<Range<u64>>::new();
        let mut open = false;
        for stretch in self.stretches() {
            for (place, column) in stretch.iter().enumerate() {
                match gaps.last_mut() {
                    Some(gap) if open => gap.end = column.clock_ms,
                    _ => {}
                }
                let ends = place + 1 == stretch.len() && column.index < self.last_index();
                let lacking = column.cells[channel].missing || ends;
                gaps.extend((lacking && !open).then_some(column.clock_ms..column.clock_ms));
                open = lacking;
            }
        }
        gaps
    }

    fn last_index(&self) -> u64 {
        self.filled.last().map_or(0, |last| last.index)
    }
}

impl Column {
    fn absorb(
        &mut self,
        samples: u64,
        clock_ms: u64,
        until_ms: Option<u64>,
        cells: impl Iterator<Item = Cell>,
    ) {
        let is_late = self.until_ms.is_some_and(|due_ms| clock_ms > due_ms);
        (self.samples, self.until_ms) = (self.samples + samples, self.until_ms.max(until_ms));
        for (own, cell) in self.cells.iter_mut().zip(cells) {
            own.merge(Cell { missing: cell.missing || is_late, ..cell });
        }
    }
}
