//! Runs whose baseline was removed, joined with plain water into one continuous stream.

use std::ops::Range;

/// One reading of each channel in every row. NaN is a gap.
type Rows = Vec<Vec<f32>>;

/// Rows of water in which a run washes out, and as many again that lead up to the next.
const WATER_ROWS: usize = 600;
/// The time constant with which the step at a join fades. After a run, that is its wash-out.
const FADE_ROWS: f32 = 40.0;

/// A stream in the making.
pub struct Splice {
    water: Rows,
    stream: Rows,
}

impl Splice {
    /// Begins with so many rows of `water`, which must not be empty. Water drifts away from zero,
    /// so it is played backwards, and arrives where a run begins.
    pub fn new(water: &[Vec<f32>], rows: usize) -> Self {
        let there_and_back = water.iter().chain(water.iter().rev()).cycle().cloned();
        let mut stream: Rows = there_and_back.clone().take(rows).collect();
        stream.reverse();
        Splice { water: there_and_back.take(WATER_ROWS).collect(), stream }
    }

    /// Adds a run exactly as it is, then its wash-out. Gives the rows of the run.
    pub fn add(&mut self, run: impl IntoIterator<Item = Vec<f32>>) -> Range<u64> {
        let start = self.stream.len() as u64;
        self.stream.extend(run);
        let rows = start..self.stream.len() as u64;
        self.stream.extend(self.faded(&self.water));
        self.stream.extend(self.faded(&self.water.iter().rev().cloned().collect::<Rows>()));
        rows
    }

    /// The same with no step at the start of the run, which must not be empty.
    pub fn blend(&mut self, run: &[Vec<f32>]) -> Range<u64> {
        self.add(self.faded(run))
    }

    /// The stream, still with no baseline.
    pub fn into_rows(self) -> Rows {
        self.stream
    }

    /// `part`, bent so that it starts where the stream ends.
    fn faded(&self, part: &[Vec<f32>]) -> Rows {
        let step = |channel: usize| {
            let present = |row: &Vec<f32>| Some(row[channel]).filter(|reading| !reading.is_nan());
            let first = part.iter().find_map(present)?;
            Some(self.stream.iter().rev().find_map(present)? - first)
        };
        let steps: Vec<f32> = (0..part[0].len()).map(|c| step(c).unwrap_or(0.0)).collect();
        let fade = |(age, row): (usize, &Vec<f32>)| {
            let left = (-(age as f32) / FADE_ROWS).exp();
            row.iter().zip(&steps).map(|(reading, step)| reading + left * step).collect()
        };
        part.iter().enumerate().map(fade).collect()
    }
}
