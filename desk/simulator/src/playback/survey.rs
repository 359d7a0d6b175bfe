//! What a node must know about a log before it plays the first row.

use std::path::Path;

use spillwatch_recordings::{Options, Reader};
use spillwatch_wire::MAX_CHANNELS;

use crate::Error;
use crate::probe::PERIOD;

/// The period is the median of this many intervals from the start of the log.
const INTERVALS: usize = 1001;

pub(super) struct Survey {
    pub names: Vec<String>,
    /// The size of each channel's largest reading, whatever its sign.
    pub largest: Vec<f32>,
    pub period_ms: u32,
}

impl Survey {
    /// Reads the log through, showing each row to `visit`.
    pub fn of(
        path: &Path,
        options: &Options,
        mut visit: impl FnMut(&[f32]),
    ) -> Result<Self, Error> {
        let unplayable = |cause: String| Error::Unplayable { path: path.into(), cause };
        let mut reader = Reader::open(path, options)?;
        let names = reader.channels().to_vec();
        if names.len() > MAX_CHANNELS {
            return Err(unplayable(format!(
                "it has {} channels and a node has {MAX_CHANNELS}: choose some with --channels",
                names.len()
            )));
        }
        let mut survey = Self { largest: vec![0.0; names.len()], names, period_ms: 0 };
        let (mut first_node, mut last_clock, mut intervals) = (None, None, Vec::new());
        while let Some(row) = reader.next_row()? {
            if first_node.get_or_insert_with(|| row.node.map(str::to_owned)).as_deref() != row.node
            {
                let cause = format!("line {} is from a second node: export one node", row.line);
                return Err(unplayable(cause));
            }
            let interval = row.clock_ms - last_clock.replace(row.clock_ms).unwrap_or(row.clock_ms);
            if interval > 0 && intervals.len() < INTERVALS {
                intervals.push(interval);
            }
            survey.include(row.readings);
            visit(row.readings);
        }
        if last_clock.is_none() {
            return Err(unplayable("it has no rows".into()));
        }
        intervals.sort_unstable();
        let period = intervals.get(intervals.len() / 2).map_or(PERIOD.as_millis() as u64, |ms| *ms);
        survey.period_ms = u32::try_from(period)
            .map_err(|_| unplayable("its rows are more than 49 days apart".into()))?;
        Ok(survey)
    }

    pub fn include(&mut self, readings: &[f32]) {
        for (largest, reading) in self.largest.iter_mut().zip(readings) {
            *largest = largest.max(reading.abs());
        }
    }
}
