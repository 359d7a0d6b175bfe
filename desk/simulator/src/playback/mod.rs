//! Recordings, played as if a probe were taking them now.

mod splice;
mod survey;

use std::ops::Range;
use std::path::{Path, PathBuf};

use spillwatch_recordings::{Options, Reader};
use spillwatch_wire::{Channel, Channels, GAP};

use crate::{Error, Source};
pub use splice::resting_level;
use survey::Survey;

pub struct Playback {
    names: Vec<String>,
    scales: Vec<i8>,
    period_ms: u32,
    rows: Box<dyn Iterator<Item = Vec<f32>> + Send>,
    spills: Vec<Range<u64>>,
    counts: Vec<i16>,
}

impl Playback {
    /// Streams a raw log. It is read through once first, so that a bad line is reported here.
    pub fn of_log(path: &Path, options: &Options) -> Result<Self, Error> {
        let survey = Survey::of(path, options, |_| {})?;
        let mut reader = Reader::open(path, options)?;
        // A log that has been changed since plays as far as it still reads.
        let rows = std::iter::from_fn(move || Some(reader.next_row().ok()??.readings.to_vec()));
        Self::new(survey, rows, Vec::new())
    }

    /// Sets runs whose baseline was removed into `water`, one after another from `first_row`.
    pub fn of_relative_runs(
        water: &Path,
        first_row: usize,
        runs: &[PathBuf],
        options: &Options,
    ) -> Result<Self, Error> {
        let (survey, rows, spills) = splice::splice(water, first_row, runs, options)?;
        Self::new(survey, rows.into_iter(), spills)
    }

    /// The rows of each run that was set into water.
    pub fn spills(&self) -> &[Range<u64>] {
        &self.spills
    }

    fn new(
        survey: Survey,
        rows: impl Iterator<Item = Vec<f32>> + Send + 'static,
        spills: Vec<Range<u64>>,
    ) -> Result<Self, Error> {
        let finest_scale = |(name, &largest): (&String, &f32)| {
            (-Channel::MAX_SCALE..=Channel::MAX_SCALE)
                .find(|&scale| count(largest, scale) <= i16::MAX.into())
                .ok_or_else(|| Error::TooLarge { channel: name.clone(), reading: largest })
        };
        let scales = survey.names.iter().zip(&survey.largest).map(finest_scale);
        Ok(Self {
            scales: scales.collect::<Result<_, _>>()?,
            counts: vec![GAP; survey.names.len()],
            names: survey.names,
            period_ms: survey.period_ms,
            rows: Box::new(rows),
            spills,
        })
    }
}

impl Source for Playback {
    fn channels(&self) -> Channels<'_> {
        let channels = self.names.iter().zip(&self.scales);
        channels.map(|(name, &scale)| Channel { name, unit: "", scale }).collect()
    }

    fn period_ms(&self) -> u32 {
        self.period_ms
    }

    fn next_counts(&mut self) -> Option<&[i16]> {
        let row = self.rows.next()?;
        for ((slot, reading), &scale) in self.counts.iter_mut().zip(row).zip(&self.scales) {
            *slot = if reading.is_nan() { GAP } else { count(reading, scale) as i16 };
        }
        Some(&self.counts)
    }
}

fn count(reading: f32, scale: i8) -> f64 {
    (f64::from(reading) / 10f64.powi(scale.into())).round()
}
