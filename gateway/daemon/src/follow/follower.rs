//! Reads whatever is new in a folder's logs, oldest first.
//!
//! A line without its end never counts. A writer that lost power in mid-number leaves just such a line.

use std::collections::HashMap;
use std::ffi::OsString;

use spillwatch_engine::{Event, LogBatch, LogPosition, LogRow};
use spillwatch_recordings::{Bookmark, Error, Tail};

use super::Folder;
use super::ledger::{Ledger, first_id};
use super::listing::Listed;
use super::survey::{Survey, extend_trail, read_rows};

const ROWS_A_BATCH: usize = 512;
/// A table with other channels is taken for a stray until it has this many rows, or is seen to grow.
const ROWS_OF_A_LOG: u32 = 100;

pub(super) struct Follower<F> {
    node: usize,
    folder: Folder,
    ledger: Ledger,
    /// The log whose rows were stored last. After a power cut the ledger may not have got that far.
    stored_last: Option<u32>,
    open: Option<(Listed, Tail)>,
    zero_wall_ms: i64,
    /// By name: the stamp and the rows that a file had when it was passed over.
    passed_over: HashMap<u32, (u32, u32)>,
    emit: F,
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
            passed_over: HashMap::new(),
            emit,
        }
    }

    /// `changed` has the names that are known to have changed. With none, the whole folder is looked at.
    pub fn catch_up(&mut self, changed: &[Option<OsString>]) {
        let only_the_open_file = |name: &Option<OsString>| {
            self.open.as_ref().is_some_and(|(file, tail)| {
                name.as_deref() == file.path.file_name() && tail.holds()
            })
        };
        if !changed.is_empty() && changed.iter().all(only_the_open_file) {
            return self.read_on(true);
        }
        let mut files = match Listed::all(&self.folder) {
            Ok(files) => files,
            Err(error) => return self.trouble(format!("{}: {error}", self.folder.path.display())),
        };
        self.ledger.prune(&files);
        self.passed_over.retain(|&name, _| files.iter().any(|file| file.name == name));
        let was_passed_over =
            |file: &Listed| self.passed_over.get(&file.name).is_some_and(|it| it.0 == file.stamp);
        files.retain(|file| !self.ledger.has_read(file) && !was_passed_over(file));
        let stored = self
            .stored_last
            .take()
            .and_then(|id| files.iter().position(|file| self.id_of(file) == Some(id)));
        for (index, file) in files.iter().enumerate() {
            let is_open = self
                .open
                .as_ref()
                .is_some_and(|(open, tail)| open.path == file.path && tail.holds());
            if is_open || self.turn_to(file) {
                self.read_on(stored.is_none_or(|stored| index >= stored));
            }
        }
    }

    /// Says whether the file has new rows, and is now open.
    fn turn_to(&mut self, file: &Listed) -> bool {
        let rows_before = self.passed_over.insert(file.name, (file.stamp, 0)).map(|(_, rows)| rows);
        match self.try_to_open(file, rows_before) {
            Ok(Some(tail)) => {
                self.passed_over.remove(&file.name);
                self.open = Some((file.clone(), tail));
                return true;
            }
            Ok(None) => {}
            Err(error) => self.trouble(error.to_string()),
        }
        false
    }

    fn try_to_open(
        &mut self,
        file: &Listed,
        rows_before: Option<u32>,
    ) -> Result<Option<Tail>, Error> {
        let is_current = self.ledger.logs.last().is_some_and(|log| log.is_in(file));
        let bookmark = self.ledger.bookmark.clone().filter(|_| is_current);
        let Some(tail) = self.tail(file, bookmark.as_ref())? else { return Ok(None) };
        let is_foreign =
            !self.ledger.logs.is_empty() && self.ledger.places(tail.channels()).is_none();
        let survey =
            Survey::of(tail, &Vec::from_iter(self.ledger.logs.iter().map(|log| log.trail)));
        self.passed_over.insert(file.name, (file.stamp, survey.rows));
        let path = file.path.display();
        if let Some(head) = survey.head {
            let has_grown = rows_before.is_some_and(|rows| (1..survey.rows).contains(&rows));
            if is_foreign && survey.rows < ROWS_OF_A_LOG && !has_grown {
                self.trouble(format!("{path} has other channels, and is skipped unless it grows."));
                return Ok(None);
            }
            if !self.ledger.turn_to(file, head, &survey) {
                let original = self.ledger.find(file, head).map(|index| &self.ledger.logs[index]);
                if original.is_some_and(|log| !log.is_in(file)) {
                    tracing::info!("{path} is a copy of a log that has been read, and is skipped.");
                }
                return Ok(None);
            }
        } else if survey.rows == 0 {
            return Ok(None);
        }
        self.open = None;
        self.zero_wall_ms = file.modified_ms - survey.last_clock_ms.cast_signed();
        self.tail(file, bookmark.as_ref().filter(|_| survey.head.is_none()))
    }

    /// Reads the open file to its end. Rows that are already stored are only counted.
    fn read_on(&mut self, are_new: bool) {
        let Some((file, mut tail)) = self.open.take() else { return };
        let before = Listed::of(file.path.clone()).unwrap_or(file);
        let places = self.ledger.places(tail.channels()).unwrap_or_else(|| {
            self.ledger.channels = tail.channels().into();
            (0..tail.channels().len()).collect()
        });
        let (mut at_end, mut first_error) = (false, None);
        while let (false, Some(log)) = (at_end, self.ledger.logs.last_mut()) {
            let (mut rows, mut simulated) = (Vec::new(), false);
            at_end = read_rows(&mut tail, &mut first_error, |row| {
                if row.number >= log.rows.into() {
                    (log.rows, log.trail, simulated) =
                        (row.number as u32 + 1, extend_trail(log.trail, &row), row.simulated);
                    let wall_ms = row.time.map(|time| time.as_millisecond());
                    let readings = places.iter().map(|&place| row.readings[place]).collect();
                    rows.push(LogRow {
                        number: row.number as u32,
                        ticks: row.clock_ms,
                        wall_ms,
                        readings,
                    });
                }
                rows.len() < ROWS_A_BATCH
            });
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
            let (channels, zero_wall_ms) = (self.ledger.channels.clone(), self.zero_wall_ms);
            let batch = LogBatch { file, channels, simulated, zero_wall_ms, rows, bookmark };
            (self.emit)(Event::Log { node: self.node, batch });
        }
        if let Some(error) = first_error {
            self.trouble(error.to_string());
        }
        self.open = Some((before, tail));
    }

    fn id_of(&self, file: &Listed) -> Option<u32> {
        Some(first_id(file, Survey::of(self.tail(file, None).ok()??, &[]).head?))
    }

    fn tail(&self, file: &Listed, bookmark: Option<&Bookmark>) -> Result<Option<Tail>, Error> {
        Tail::open(&file.path, &self.folder.options, bookmark)
    }

    fn trouble(&mut self, reason: String) {
        (self.emit)(Event::LogTrouble { node: self.node, reason });
    }
}
