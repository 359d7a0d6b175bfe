//! Rows of readings, and the robust statistics that training takes of them.

use std::ops::Range;

/// Longer gaps could hide a turn of the signal.
const LONGEST_BRIDGED_GAP: usize = 5;

/// Rows of readings, one for each channel.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    width: usize,
    values: Vec<f32>,
}

impl Series {
    pub(crate) fn new(width: usize) -> Series {
        Series { width, values: Vec::new() }
    }

    pub(crate) fn push(&mut self, row: impl IntoIterator<Item = f32>) {
        self.values.extend(row);
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width)
    }

    pub(crate) fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }

    pub(crate) fn values(&self) -> &[f32] {
        &self.values
    }

    fn column(&self, channel: usize, rows: Range<usize>) -> impl Iterator<Item = f32> {
        rows.map(move |row| self.values[row * self.width + channel])
    }

    pub(crate) fn followed_by(mut self, rest: &Series) -> Series {
        self.values.extend(&rest.values);
        self
    }

    pub(crate) fn slice(&self, rows: Range<usize>) -> Series {
        let values = self.values[rows.start * self.width..rows.end * self.width].to_vec();
        Series { width: self.width, values }
    }

    /// The rows from `first` on, less `level`.
    pub(crate) fn deviations(&self, first: usize, level: &[f32]) -> Series {
        let mut deviations = Series::new(self.width);
        for row in self.rows().skip(first) {
            deviations.push(row.iter().zip(level).map(|(reading, level)| reading - level));
        }
        deviations
    }

    /// Bridges short gaps with a straight line, and drops the rows of longer ones.
    pub(crate) fn without_gaps(mut self) -> Series {
        let width = self.width;
        for channel in 0..width {
            let mut last: Option<(usize, f32)> = None;
            for row in 0..self.len() {
                let value = self.values[row * width + channel];
                if value.is_nan() {
                    continue;
                }
                if let Some((before, from)) = last.replace((row, value))
                    && row - before <= LONGEST_BRIDGED_GAP + 1
                {
                    for gap in before + 1..row {
                        let share = (gap - before) as f32 / (row - before) as f32;
                        self.values[gap * width + channel] = from + share * (value - from);
                    }
                }
            }
        }
        let complete = self.rows().filter(|row| row.iter().all(|value| value.is_finite()));
        Series { width, values: complete.flatten().copied().collect() }
    }

    /// Each row replaced by the median of itself and its two neighbours.
    pub(crate) fn without_spikes(&self) -> Series {
        if self.len() < 3 {
            return self.clone();
        }
        let mut smooth = Series::new(self.width);
        for row in 0..self.len() {
            let middle = row.clamp(1, self.len() - 2);
            let (a, b, c) = (self.row(middle - 1), self.row(middle), self.row(middle + 1));
            smooth.push((0..self.width).map(|i| a[i].min(b[i]).max(a[i].max(b[i]).min(c[i]))));
        }
        smooth
    }

    /// Each channel's median over some rows.
    pub(crate) fn level(&self, rows: Range<usize>) -> Vec<f32> {
        (0..self.width).map(|channel| median(self.column(channel, rows.clone()))).collect()
    }

    /// Each channel's standard deviation from one sample to the next, whatever its trend.
    pub(crate) fn noise(&self) -> Vec<f32> {
        // The median size of the second difference of normal noise, in standard deviations.
        const MEDIAN_BEND: f32 = 1.652;
        let of_channel = |channel| {
            let readings: Vec<f32> = self.column(channel, 0..self.len()).collect();
            let bend = median(readings.windows(3).map(|w| (w[0] - 2.0 * w[1] + w[2]).abs()));
            // A coarse sensor reads the same most of the time, and flickers by one step.
            let flickers = readings.windows(3).filter(|w| w[0] == w[2] && w[0] != w[1]);
            let step = flickers.map(|w| (w[1] - w[0]).abs()).reduce(f32::min).unwrap_or(0.0);
            (bend / MEDIAN_BEND).max(step / 12f32.sqrt())
        };
        (0..self.width).map(of_channel).collect()
    }

    /// How far each channel gets from `level`.
    pub(crate) fn reach(&self, level: &[f32]) -> Vec<f32> {
        let of_channel = |(channel, level): (usize, &f32)| {
            self.column(channel, 0..self.len())
                .fold(0.0, |far, value| (value - level).abs().max(far))
        };
        level.iter().enumerate().map(of_channel).collect()
    }
}

/// The value that has this share of the values below it.
pub(crate) fn quantile(values: impl Iterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    let place = ((share * values.len() as f32) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(place, f32::total_cmp).1)
}

/// The upper median, or zero of nothing.
pub(crate) fn median(values: impl Iterator<Item = f32>) -> f32 {
    quantile(values, 0.5).unwrap_or(0.0)
}

pub(crate) fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) =
        values.fold((0.0, 0), |(sum, count), value| (sum + f64::from(value), count + 1));
    (sum / f64::from(count.max(1))) as f32
}
