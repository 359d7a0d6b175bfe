//! The crate as its users see it. The fixtures have the shapes of real logs and made-up values.

#![allow(clippy::unwrap_used, reason = "a failed set-up step should fail the test")]

mod following;
mod layouts;
mod refusals;
mod spreadsheets;
mod times;
mod writing;

use proptest::test_runner::{Config, RngSeed};
use spillwatch_recordings::{Error, Options, Reader, Row};
use tempfile::NamedTempFile;

/// A [`Row`] that outlives its reader and, with `None` for a gap, can be compared.
#[derive(Clone, Debug, PartialEq)]
struct Kept {
    number: u64,
    time: Option<String>,
    clock_ms: u64,
    readings: Vec<Option<f32>>,
    label: Option<String>,
    node: Option<String>,
    flags: (bool, bool),
}

impl From<Row<'_>> for Kept {
    fn from(row: Row<'_>) -> Self {
        Self {
            number: row.number,
            time: row.time.map(|time| time.to_string()),
            clock_ms: row.clock_ms,
            readings: row
                .readings
                .iter()
                .map(|&value| (!value.is_nan()).then_some(value))
                .collect(),
            label: row.label.map(String::from),
            node: row.node.map(String::from),
            flags: (row.simulated, row.maintenance),
        }
    }
}

#[derive(Debug, PartialEq)]
struct Log {
    channels: Vec<String>,
    rows: Vec<Kept>,
}

impl Log {
    fn column(&self, channel: usize) -> Vec<Option<f32>> {
        self.rows.iter().map(|row| row.readings[channel]).collect()
    }

    fn clock(&self) -> Vec<u64> {
        self.rows.iter().map(|row| row.clock_ms).collect()
    }

    fn times(&self) -> Vec<&str> {
        self.rows.iter().map(|row| row.time.as_deref().unwrap_or("none")).collect()
    }
}

fn saved(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn read_with(bytes: impl AsRef<[u8]>, options: &Options) -> Result<Log, Error> {
    let file = saved(bytes);
    let mut reader = Reader::open(file.path(), options)?;
    let mut rows = Vec::new();
    while let Some(row) = reader.next_row()? {
        rows.push(row.into());
    }
    Ok(Log { channels: reader.channels().to_vec(), rows })
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Log {
    read_with(bytes, &Options::default()).unwrap()
}

fn only(channels: &[&str]) -> Options {
    Options { channels: channels.iter().map(|&name| name.into()).collect(), ..Options::default() }
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

fn vendor_log(rows: u32) -> String {
    let header = "Timestamp;Temp;Hum;OFFCHIP_GOLD_200Hz_IN-PHASE_0000;OFFCHIP_GOLD_200Hz_QUADRATURE_0000;\
        DISTANCE;FILTERED_ANALYTE;ANALYTE;CONFIDENCE DEGREE;CONCENTRATION;ANALYTE;CONFIDENCE DEGREE;\r\n";
    let row = |row: u32| {
        let seconds = 2.5 + 1.25 * f64::from(row);
        format!(
            "{seconds};----;----;{}.0;-{}.0;7.5;TRACKING;TRACKING;-;1;BRINE;-;\r\n",
            3000 + row,
            1500 + row
        )
    };
    std::iter::once(header.to_owned()).chain((0..rows).map(row)).collect()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
