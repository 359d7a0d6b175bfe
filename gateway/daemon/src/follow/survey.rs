//! A first pass over a file: which log it is, and how far it goes.

use spillwatch_recordings::{Error, Row, Tail};

use super::listing::CRC;

/// So many rows tell one log from another. A log is not opened with fewer.
const HEAD_ROWS: u64 = 5;
/// First rows with this many different readings do not happen twice.
const DISTINCT_READINGS: usize = 12;

#[derive(Default)]
pub(super) struct Survey {
    /// Absent if the pass began at a bookmark.
    pub head: Option<Head>,
    pub rows: u32,
    pub last_clock_ms: u64,
    /// The fingerprint of the last few rows, at each row that it was asked for.
    pub sightings: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
pub(super) struct Head {
    pub print: u32,
    /// Any file that starts so is this log, whatever its name.
    pub is_unique: bool,
}

impl Survey {
    /// `wanted` are the fingerprints of where known logs were left.
    pub fn of(mut tail: Tail, wanted: &[u32]) -> Self {
        let (mut survey, mut trail, mut readings) = (Self::default(), 0, Vec::new());
        read_rows(&mut tail, &mut None, |row| {
            trail = extend_trail(trail, &row);
            if row.number < HEAD_ROWS {
                readings.extend(row.readings.iter().map(|reading| reading.to_bits()));
                readings.sort_unstable();
                readings.dedup();
                let earlier = survey.head.map_or(0, |head| head.print);
                let is_unique = row.time.is_some() || readings.len() >= DISTINCT_READINGS;
                survey.head =
                    Some(Head { print: earlier.rotate_left(5) ^ fingerprint(&row), is_unique });
            }
            (survey.rows, survey.last_clock_ms) = (row.number as u32 + 1, row.clock_ms);
            if wanted.contains(&trail) {
                survey.sightings.push((trail, survey.rows));
            }
            true
        });
        survey
    }
}

/// A fingerprint of the last four rows, once `row` has joined them.
pub(super) fn extend_trail(trail: u32, row: &Row<'_>) -> u32 {
    trail << 8 ^ fingerprint(row)
}

/// What a spreadsheet leaves of a row when it saves it: the minute, and the readings in any order.
fn fingerprint(row: &Row<'_>) -> u32 {
    let minute = row.time.unwrap_or_default().as_second() / 60;
    let readings = row.readings.iter().map(|reading| CRC.checksum(&reading.to_le_bytes()));
    readings.fold(CRC.checksum(&minute.to_le_bytes()), u32::wrapping_add)
}

/// Gives rows to `take` until it says no more, stepping over bad lines. Says whether it reached the end.
pub(super) fn read_rows(
    tail: &mut Tail,
    first_error: &mut Option<Error>,
    mut take: impl FnMut(Row<'_>) -> bool,
) -> bool {
    let mut failed_at = None;
    loop {
        match tail.next_row().map(|row| row.map(&mut take)) {
            Ok(Some(true)) => {}
            Ok(Some(false)) => return false,
            Ok(None) => return true,
            Err(error) => {
                first_error.get_or_insert(error);
                if failed_at.replace(tail.bookmark()) == failed_at {
                    return true;
                }
            }
        }
    }
}
