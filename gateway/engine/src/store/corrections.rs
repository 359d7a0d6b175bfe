//! Moves the times of rows that were stored before the clock was set, without rewriting them.

use std::io;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use spillwatch_messages::TimeQuality;

use super::{Files, record};

const FILE: &str = "corrections";
const CORRECTION: u8 = b'C';

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Correction {
    pub rows: Range<u64>,
    pub shift_ms: i64,
    pub quality: TimeQuality,
}

pub(crate) struct Corrections {
    all: Vec<(String, Correction)>,
    written: usize,
}

impl Corrections {
    /// Without the file, times are as they were stored, and say that they are unsure.
    pub(super) fn read(files: &dyn Files) -> Self {
        let all: Vec<_> = record::parse(&files.read(FILE).unwrap_or_default())
            .filter_map(|(_, bytes)| record::decode(&bytes))
            .collect();
        Self { written: all.len(), all }
    }

    pub fn add(&mut self, node: &str, correction: Correction) {
        self.all.push((node.into(), correction));
    }

    /// How far to move the row's time. It also sets the quality that the time then has.
    pub fn shift_ms(&self, node: &str, row: u64, quality: &mut TimeQuality) -> i64 {
        let applying = self
            .all
            .iter()
            .filter(|(owner, correction)| owner == node && correction.rows.contains(&row));
        applying.fold(0, |shift_ms, (_, correction)| {
            *quality = correction.quality;
            shift_ms + correction.shift_ms
        })
    }

    pub(super) fn write(&mut self, files: &mut dyn Files) -> io::Result<()> {
        while let Some(correction) = self.all.get(self.written) {
            files.append(FILE, &record::frame(CORRECTION, &record::encode(correction)))?;
            self.written += 1;
            files.sync()?;
        }
        Ok(())
    }
}
