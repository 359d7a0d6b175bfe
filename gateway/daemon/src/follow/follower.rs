//! Reads whatever is new in a folder's logs, oldest first.

use std::collections::HashSet;
use std::ffi::OsString;

use spillwatch_engine::{Event, LogBatch, LogPosition, LogRow};
use spillwatch_recordings::{Bookmark, Error, Row, Tail};

use super::Folder;
use super::ledger::{CRC, Ledger, Listed};

const ROWS_A_BATCH: usize = 512;
/// So many rows tell one log from another. A growing log is not opened with fewer.
const HEAD_ROWS: u64 = 5;

pub(super) struct Follower<F> {
    node: usize,
    folder: Folder,
    ledger: Ledger,
    /// The log whose rows were stored last. After a power cut the ledger may not have got that far.
    stored_last: Option<u32>,
    open: Option<(Listed, Tail)>,
    zero_wall_ms: i64,
    /// The stamps of files that are no logs, so that each is reported once.
    refused: HashSet<u32>,
    emit: F,
}

/// What a first pass over a file finds.
#[derive(Default)]
struct Survey {
    from_start: bool,
    head: u32,
    rows: u32,
    last_clock_ms: u64,
}

impl<F: FnMut(Event)> Follower<F> {
    pub fn new(node: usize, folder: Folder, position: LogPosition, emit: F) -> Self {
        let ledger: Ledger =
            position.bookmark.and_then(|value| value.deserialized().ok()).unwrap_or_default();
        let stored_last = position.file.filter(|&id| ledger.logs.iter().all(|log| log.id != id));
        Self {
            node,
            folder,
            ledger,
            stored_last,
            open: None,
            zero_wall_ms: 0,
            refused: HashSet::new(),
            emit,
        }
    }

    /// `changed` has the names that are known to have changed. With none, the whole folder is looked at.
    pub fn catch_up(&mut self, changed: &[Option<OsString>]) {
        if let Some((file, tail)) = &self.open
            && !changed.is_empty()
            && changed.iter().all(|name| name.as_deref() == file.path.file_name())
            && tail.holds()
        {
            return self.read_on(true);
        }
        let mut files = match Listed::all(&self.folder) {
            Ok(files) => files,
            Err(error) => return self.trouble(format!("{}: {error}", self.folder.path.display())),
        };
        self.ledger.prune(&files);
        self.refused.retain(|&stamp| files.iter().any(|file| file.stamp == stamp));
        files.retain(|file| !self.refused.contains(&file.stamp));
        let stored = self
            .stored_last
            .take()
            .and_then(|id| files.iter().position(|file| self.id_of(file) == Some(id)));
        for (index, file) in files.iter().enumerate() {
            let growing = index + 1 == files.len();
            let is_open = self
                .open
                .as_ref()
                .is_some_and(|(open, tail)| open.path == file.path && tail.holds());
            if !is_open && !self.turn_to(file, growing) {
                continue;
            }
            if let (Some((_, tail)), false) = (&mut self.open, growing) {
                tail.finish();
            }
            self.read_on(stored.is_none_or(|stored| index >= stored));
            self.open.take_if(|_| !growing);
        }
    }

    /// Says whether the file is now open.
    fn turn_to(&mut self, file: &Listed, growing: bool) -> bool {
        let is_current = self.ledger.logs.last().is_some_and(|log| log.is_in(file));
        // The current log may end in a line that only counts once its writer has moved on.
        if self.ledger.has_read(file) && !is_current {
            return false;
        }
        let mut bookmark = self.ledger.bookmark.clone().filter(|_| is_current);
        let opened = self.survey(file, bookmark.as_ref(), growing).and_then(|survey| {
            let Some(survey) = survey.filter(|survey| survey.from_start || bookmark.is_some())
            else {
                return Ok(None);
            };
            if survey.from_start {
                self.ledger.turn_to(file, survey.head, survey.rows);
                bookmark = None;
            }
            self.zero_wall_ms = file.modified_ms - survey.last_clock_ms.cast_signed();
            self.tail(file, bookmark.as_ref(), growing)
        });
        match opened {
            Ok(Some(tail)) => {
                self.open = Some((file.clone(), tail));
                return true;
            }
            Ok(None) => {}
            Err(error) => {
                self.refused.insert(file.stamp);
                self.trouble(error.to_string());
            }
        }
        false
    }

    /// Reads the open file to its end. Rows that are already stored are only counted.
    fn read_on(&mut self, are_new: bool) {
        let Some((file, mut tail)) = self.open.take() else { return };
        let before = Listed::of(file.path.clone()).unwrap_or(file);
        let (mut at_end, mut first_error) = (false, None);
        while let (false, Some(log)) = (at_end, self.ledger.logs.last_mut()) {
            let (mut rows, mut simulated) = (Vec::new(), false);
            at_end = read_rows(&mut tail, &mut first_error, |row| {
                simulated = row.simulated;
                if row.number >= log.rows.into() {
                    let (number, wall_ms) =
                        (row.number as u32, row.time.map(|time| time.as_millisecond()));
                    rows.push(LogRow {
                        number,
                        ticks: row.clock_ms,
                        wall_ms,
                        readings: row.readings.to_vec(),
                    });
                }
                rows.len() < ROWS_A_BATCH
            });
            log.rows = rows.last().map_or(log.rows, |row| row.number + 1);
            (log.name, log.inode, log.stamp) =
                (before.name, before.inode, at_end.then_some(before.stamp));
            let file = log.id;
            self.ledger.bookmark = Some(tail.bookmark());
            let Some(last) = rows.last().filter(|_| are_new) else { continue };
            if let (true, Ok(after)) = (at_end, Listed::of(before.path.clone())) {
                self.zero_wall_ms = after.modified_ms - last.ticks.cast_signed();
            }
            let bookmark = ciborium::Value::serialized(&self.ledger)
                .expect("a ledger holds nothing that CBOR cannot");
            let (channels, zero_wall_ms) = (tail.channels().to_vec(), self.zero_wall_ms);
            let batch = LogBatch { file, channels, simulated, zero_wall_ms, rows, bookmark };
            (self.emit)(Event::Log { node: self.node, batch });
        }
        if let Some(error) = first_error {
            self.trouble(error.to_string());
        }
        self.open = Some((before, tail));
    }

    fn id_of(&self, file: &Listed) -> Option<u32> {
        Some(file.id(self.survey(file, None, true).ok()??.head))
    }

    fn survey(
        &self,
        file: &Listed,
        bookmark: Option<&Bookmark>,
        growing: bool,
    ) -> Result<Option<Survey>, Error> {
        let Some(mut tail) = self.tail(file, bookmark, growing)? else { return Ok(None) };
        let (mut survey, mut head) = (Survey::default(), CRC.digest());
        read_rows(&mut tail, &mut None, |row| {
            if row.number < HEAD_ROWS {
                survey.from_start = true;
                head.update(&row.time.unwrap_or_default().as_second().to_le_bytes());
                row.readings.iter().for_each(|reading| head.update(&reading.to_le_bytes()));
            }
            (survey.rows, survey.last_clock_ms) = (row.number as u32 + 1, row.clock_ms);
            true
        });
        Ok(Some(Survey { head: head.finalize(), ..survey }))
    }

    fn tail(
        &self,
        file: &Listed,
        bookmark: Option<&Bookmark>,
        growing: bool,
    ) -> Result<Option<Tail>, Error> {
        if growing {
            Tail::open(&file.path, &self.folder.options, bookmark)
        } else {
            Tail::open_finished(&file.path, &self.folder.options, bookmark).map(Some)
        }
    }

    fn trouble(&mut self, reason: String) {
        (self.emit)(Event::LogTrouble { node: self.node, reason });
    }
}

/// Gives rows to `take` until it says no more, stepping over bad lines. Says whether it reached the end.
fn read_rows(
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
