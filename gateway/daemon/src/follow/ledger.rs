//! Which logs have been read, and how far. It is stored with the rows.

use serde::{Deserialize, Serialize};
use spillwatch_recordings::Bookmark;

use super::listing::Listed;
use super::survey::{Head, Survey};

/// So many logs that have left the folder are remembered, in case they come back.
const MOST_ABSENT: usize = 32;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// The last one is being read, and has the bookmark.
    pub logs: Vec<Log>,
    pub bookmark: Option<Bookmark>,
    /// In the order in which the engine is given them.
    pub channels: Vec<String>,
}

/// A log is known by its first rows, so one that is rotated, copied or saved again is not read twice, and a name that
/// is used again is not skipped.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Log {
    pub id: u32,
    pub head: u32,
    pub name: u32,
    pub inode: u64,
    /// Of the file when it was last read to its end.
    pub stamp: Option<u32>,
    pub rows: u32,
    /// The fingerprint of the last rows that were read.
    pub trail: u32,
}

impl Log {
    pub fn is_in(&self, file: &Listed) -> bool {
        self.name == file.name || self.inode == file.inode
    }
}

/// The id that a file gets as a new log.
pub(super) fn first_id(file: &Listed, head: Head) -> u32 {
    if head.is_unique { head.print } else { head.print ^ file.name }
}

impl Ledger {
    pub fn has_read(&self, file: &Listed) -> bool {
        self.logs.iter().any(|log| log.stamp == Some(file.stamp))
    }

    pub fn prune(&mut self, files: &[Listed]) {
        let is_absent = |log: &Log| !files.iter().any(|file| log.is_in(file));
        let spare =
            self.logs.iter().filter(|log| is_absent(log)).count().saturating_sub(MOST_ABSENT);
        self.logs.extract_if(.., |log| is_absent(log)).take(spare).for_each(drop);
    }

    pub fn find(&self, file: &Listed, head: Head) -> Option<usize> {
        self.logs
            .iter()
            .position(|log| log.head == head.print && (head.is_unique || log.is_in(file)))
    }

    /// Makes the log in this file the one being read, unless it has no new row. Says whether it did.
    pub fn turn_to(&mut self, file: &Listed, head: Head, survey: &Survey) -> bool {
        let known = self.find(file, head);
        let (id, rows) = match known.map(|index| &self.logs[index]) {
            None => (first_id(file, head), 0),
            Some(log) => {
                let sightings = survey
                    .sightings
                    .iter()
                    .filter(|(trail, _)| *trail == log.trail)
                    .map(|&(_, rows)| rows);
                match sightings
                    .min_by_key(|rows| rows.abs_diff(log.rows))
                    .filter(|_| head.is_unique)
                {
                    // Someone has deleted or added rows, so those to come have other numbers.
                    Some(rows) if rows != log.rows => (log.id.wrapping_add(1), rows),
                    // It starts like the last log of its name and is shorter, so its writer has begun again.
                    None if !head.is_unique && survey.rows < log.rows => {
                        (log.id.wrapping_add(1), 0)
                    }
                    _ => (log.id, log.rows),
                }
            }
        };
        if survey.rows <= rows {
            return false;
        }
        let trail = known.map_or(0, |index| self.logs.remove(index).trail);
        self.logs.push(Log {
            id,
            head: head.print,
            name: file.name,
            inode: file.inode,
            stamp: None,
            rows,
            trail,
        });
        self.bookmark = None;
        true
    }

    /// Where each of the ledger's channels is among these. `None` if they are other channels.
    pub fn places(&self, channels: &[String]) -> Option<Vec<usize>> {
        let place =
            |wanted: &String| channels.iter().position(|name| name.eq_ignore_ascii_case(wanted));
        self.channels
            .iter()
            .map(place)
            .collect::<Option<Vec<_>>>()
            .filter(|places| places.len() == channels.len())
    }
}
