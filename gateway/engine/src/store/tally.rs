//! Sums up samples by the minute.

use spillwatch_messages::block::Row;
use spillwatch_messages::{Minute, timestamp};

const MINUTE_MS: i64 = 60_000;

/// The minute that a sample falls in, counted from 1970.
pub(crate) fn minute_of(row: Row<'_>) -> i64 {
    row.wall_ms().div_euclid(MINUTE_MS)
}

#[derive(Default)]
pub(crate) struct Tally {
    minutes: Vec<Minute>,
    /// The sum and the count of each channel, in the last minute.
    sums: Vec<(f64, u32)>,
}

impl Tally {
    pub fn add(&mut self, row: Row<'_>) {
        let (time, time_quality) = (timestamp(minute_of(row) * MINUTE_MS), row.origin.time_quality);
        let minute = match self.minutes.last_mut() {
            Some(minute) if minute.time == time => minute,
            _ => {
                let none = || vec![None; row.readings.len()];
                self.sums = vec![(0.0, 0); row.readings.len()];
                let (min, mean, max) = (none(), none(), none());
                self.minutes.push_mut(Minute {
                    time,
                    time_quality,
                    samples: 0,
                    maintenance: false,
                    min,
                    mean,
                    max,
                })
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

    pub fn finish(self) -> Vec<Minute> {
        self.minutes
    }
}
