//! Sums up samples by the minute, and packs the minutes when the cap takes their samples.

use std::ops::Range;
use std::rc::Rc;

use spillwatch_messages::block::{Block, Origin, Row};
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

    /// A minute is packed as if it were a sample: its first row in the slice, its count, then all its figures.
    pub fn pack(self, slice_row: u64) -> impl Iterator<Item = Vec<u8>> {
        let mut blocks = Vec::<Block>::new();
        for ((first_row, minute), index) in self.minutes.into_iter().zip(0..) {
            let Minute { time, time_quality, samples, maintenance, min, mean, max } = minute;
            let figures =
                [min, mean, max].concat().into_iter().map(|figure| figure.unwrap_or(f32::NAN));
            let readings = Vec::from_iter(
                [(first_row - slice_row) as f32, samples as f32].into_iter().chain(figures),
            );
            let origin = Origin {
                boot_ms: slice_row.cast_signed(),
                time_quality,
                maintenance,
                ..Origin::default()
            };
            let clock_ms = time.as_millisecond().cast_unsigned();
            let row =
                Row { origin, row: index.into(), sequence: index, clock_ms, readings: &readings };
            if !blocks.last_mut().is_some_and(|block| block.extend(row)) {
                blocks.push(Block::of(row));
            }
        }
        blocks.into_iter().map(|block| block.pack())
    }
}

fn unpack(row: Row<'_>, channels: usize) -> Option<(u64, Minute)> {
    let (&[first_row, samples], figures) = row.readings.split_first_chunk()?;
    let mut figures = figures
        .chunks(channels)
        .map(|all| all.iter().map(|&it| it.is_finite().then_some(it)).collect());
    let (min, mean, max) = (figures.next()?, figures.next()?, figures.next()?);
    let Origin { boot_ms: slice_row, time_quality, maintenance, .. } = row.origin;
    let time = timestamp(row.clock_ms.cast_signed());
    let minute =
        Minute { time, time_quality, samples: samples as u32, maintenance, min, mean, max };
    Some((slice_row.cast_unsigned() + first_row as u64, minute))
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
                let packed =
                    block.rows().filter_map(|row| unpack(row, contents.layout.channels.len()));
                for minute in packed.filter(|(first_row, _)| rows.contains(first_row)) {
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
