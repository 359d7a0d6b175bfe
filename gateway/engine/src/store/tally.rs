//! Sums up samples by the minute, and packs the minutes when the cap takes their samples.

use std::ops::Range;
use std::rc::Rc;

use spillwatch_messages::block::{Block, Row};
use spillwatch_messages::{Minute, timestamp};

use super::slice::Tier;
use super::{Layout, Shelf};

const MINUTE_MS: i64 = 60_000;

/// The minute that a sample falls in, counted from 1970.
pub(crate) fn minute_of(row: Row<'_>) -> i64 {
    row.wall_ms().div_euclid(MINUTE_MS)
}

#[derive(Default)]
pub(super) struct Tally {
    /// Each with its first row.
    minutes: Vec<(u64, Minute)>,
    /// The sum and the count of each channel, in the last minute.
    sums: Vec<(f64, u32)>,
}

impl Tally {
    pub fn add(&mut self, row: Row<'_>) {
        let (time, time_quality) = (timestamp(minute_of(row) * MINUTE_MS), row.origin.time_quality);
        let (_, minute) = match self.minutes.last_mut() {
            Some(last) if last.1.time == time => last,
            _ => {
                let none = || vec![None; row.readings.len()];
                self.sums = vec![(0.0, 0); row.readings.len()];
                let (min, mean, max) = (none(), none(), none());
                let minute =
                    Minute { time, time_quality, samples: 0, maintenance: false, min, mean, max };
                self.minutes.push_mut((row.row, minute))
            }
        };
        minute.samples += 1;
        minute.maintenance |= row.origin.maintenance;
        minute.time_quality = minute.time_quality.max(time_quality);
        for (channel, (&reading, (sum, count))) in
            row.readings.iter().zip(&mut self.sums).enumerate()
        {
            if reading.is_finite() {
                *sum += f64::from(reading);
                *count += 1;
                minute.mean[channel] = Some((*sum / f64::from(*count)) as f32);
                minute.min[channel] =
                    Some(minute.min[channel].map_or(reading, |min| min.min(reading)));
                minute.max[channel] =
                    Some(minute.max[channel].map_or(reading, |max| max.max(reading)));
            }
        }
    }

    /// Each minute also has its first row in the slice.
    pub fn pack(self, slice_row: u64) -> impl Iterator<Item = Vec<u8>> {
        let mut blocks = Vec::new();
        for (first_row, minute) in self.minutes {
            minute.add_to(&mut blocks, slice_row.cast_signed(), &[(first_row - slice_row) as f32]);
        }
        blocks.into_iter().map(|block| block.pack())
    }
}

fn unpack(row: Row<'_>) -> Option<(u64, Minute)> {
    Some((row.origin.boot_ms.cast_unsigned() + row.readings[0] as u64, Minute::of(row, 1)?))
}

impl Shelf {
    /// The minutes of these rows: packed ones where the cap has taken the samples, and fresh ones for the rest.
    pub(crate) fn minutes(
        &self,
        node: &str,
        rows: Range<u64>,
    ) -> Option<(Rc<Layout>, Vec<Minute>)> {
        let (mut layout, mut minutes, mut tally) = (None, Vec::new(), Tally::default());
        for contents in self.contents(node, &[Tier::Minutes], rows.clone()).flatten() {
            for block in contents.blocks.iter().flat_map(|(_, packed)| Block::unpack(packed)) {
                for minute in block
                    .rows()
                    .filter_map(unpack)
                    .filter(|(first_row, _)| rows.contains(first_row))
                {
                    minutes.push(minute);
                    layout = Some(contents.layout.clone());
                }
            }
        }
        for contents in self.contents(node, &[Tier::Full], rows.clone()).flatten() {
            for block in self.unpack(node, &contents, &rows) {
                block.rows().filter(|row| rows.contains(&row.row)).for_each(|row| tally.add(row));
                layout = Some(contents.layout.clone());
            }
        }
        Some((
            layout?,
            minutes.into_iter().chain(tally.minutes).map(|(_, minute)| minute).collect(),
        ))
    }
}
