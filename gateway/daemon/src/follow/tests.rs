use std::cell::RefCell;
use std::fs::{self, File};
use std::io::Write;
use std::ops::Range;
use std::time::{Duration, SystemTime};

use spillwatch_engine::{Event, LogPosition};

use super::{Folder, Follower};

/// A folder of logs whose only channel counts up, and the engine's memory of it.
struct Logs {
    folder: tempfile::TempDir,
    /// Each write is a second after the last, since a file system's own times are coarse.
    clock: SystemTime,
    position: LogPosition,
    troubles: Vec<String>,
}

fn rows(values: Range<u32>) -> String {
    values.map(|value| format!("{value}.5;{value}\r\n")).collect()
}

fn log(values: Range<u32>) -> String {
    format!("Timestamp;EC\r\n{}", rows(values))
}

impl Logs {
    fn new() -> Self {
        let position = LogPosition { bookmark: None, file: None };
        Self {
            folder: tempfile::tempdir().unwrap(),
            clock: SystemTime::now(),
            position,
            troubles: Vec::new(),
        }
    }

    fn append(&mut self, name: &str, text: &str) {
        let mut file =
            File::options().create(true).append(true).open(self.folder.path().join(name)).unwrap();
        file.write_all(text.as_bytes()).unwrap();
        self.clock += Duration::from_secs(1);
        file.set_modified(self.clock).unwrap();
    }

    fn replace(&mut self, name: &str, text: &str) {
        self.append(".new", text);
        self.rename(".new", name);
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.folder.path().join(from), self.folder.path().join(to)).unwrap();
    }

    /// Starts a follower from the stored position, and lets it look after each step. Gives the values that it read.
    fn follow(&mut self, steps: &[&dyn Fn(&mut Self)]) -> Vec<u32> {
        let events = RefCell::new(Vec::new());
        let folder = Folder {
            path: self.folder.path().into(),
            files: "*.csv".into(),
            options: Default::default(),
        };
        let mut follower = Follower::new(0, folder, self.position.clone(), |event| {
            events.borrow_mut().push(event)
        });
        for step in steps {
            step(self);
            follower.catch_up(&[]);
        }
        let mut values = Vec::new();
        for event in events.take() {
            match event {
                Event::Log { batch, .. } => {
                    values.extend(batch.rows.iter().map(|row| row.readings[0] as u32));
                    self.position =
                        LogPosition { bookmark: Some(batch.bookmark), file: Some(batch.file) };
                }
                Event::LogTrouble { reason, .. } => self.troubles.push(reason),
                other => panic!("a follower does not send {other:?}"),
            }
        }
        values
    }
}

/// The same steps give each value once, whether the follower stays up or restarts before every one.
#[track_caller]
fn assert_reads(steps: &[&dyn Fn(&mut Logs)], values: Range<u32>) {
    let (mut steady, mut restarted) = (Logs::new(), Logs::new());
    assert_eq!(steady.follow(steps), Vec::from_iter(values.clone()));
    let in_pieces = steps.iter().flat_map(|step| restarted.follow(&[step, &|_| ()]));
    assert_eq!(Vec::from_iter(in_pieces), Vec::from_iter(values));
    assert_eq!([steady.troubles, restarted.troubles].concat(), [""; 0]);
}

#[test]
fn waits_for_a_half_written_header_and_a_half_written_line() {
    let steps: [&dyn Fn(&mut Logs); 3] = [
        &|logs| logs.append("a.csv", "Timest"),
        &|logs| logs.append("a.csv", &format!("amp;EC\r\n{}10.5;1", rows(0..10))),
        &|logs| logs.append("a.csv", &format!("0\r\n{}", rows(11..2000))),
    ];
    assert_reads(&steps, 0..2000);
}

#[test]
fn moves_on_to_new_files_in_the_order_that_they_were_written() {
    let steps: [&dyn Fn(&mut Logs); 3] = [
        &|logs| logs.append("31-01.csv", log(0..10).trim_end()),
        &|logs| {
            logs.append("02-02.CSV", &log(10..13));
            logs.append("01-03.csv", &log(13..30));
            logs.append("notes.txt", &log(50..60));
        },
        &|logs| logs.append("01-03.csv", &rows(30..40)),
    ];
    assert_reads(&steps, 0..40);
}

#[test]
fn a_log_that_is_rotated_copied_over_or_saved_again_is_not_read_twice() {
    let steps: [&dyn Fn(&mut Logs); 5] = [
        &|logs| logs.append("log.csv", &log(0..10)),
        &|logs| logs.replace("log.csv", &log(0..20)),
        &|logs| {
            logs.append("log.csv", &rows(20..25));
            logs.rename("log.csv", "log-1.csv");
            logs.append("log.csv", &log(25..40));
        },
        &|logs| logs.replace("log-1.csv", &log(0..25).replace(';', ",")),
        &|logs| logs.append("log.csv", &rows(40..50)),
    ];
    assert_reads(&steps, 0..50);
}

#[test]
fn a_name_that_is_used_again_is_a_new_log() {
    assert_reads(
        &[&|logs| logs.append("day.csv", &log(0..10)), &|logs| {
            logs.replace("day.csv", &log(10..30))
        }],
        0..30,
    );
}

#[test]
fn a_stray_file_and_a_bad_line_are_reported_and_cost_no_other_row() {
    let mut logs = Logs::new();
    let values = logs.follow(&[
        &|logs| logs.append("a.csv", &log(0..10)),
        &|logs| logs.append("shopping.csv", "milk\nbread\n"),
        &|logs| logs.append("a.csv", &format!("1;2;3;4\r\n{}", rows(10..20))),
        &|logs| logs.append("a.csv", &rows(20..30)),
    ]);
    assert_eq!(values, Vec::from_iter(0..30));
    assert_eq!(logs.troubles.len(), 2, "{:?}", logs.troubles);
}

#[test]
fn with_the_bookmark_lost_only_the_last_stored_log_is_read_again() {
    let mut logs = Logs::new();
    logs.follow(&[&|logs| logs.append("a.csv", &log(0..10)), &|logs| {
        logs.append("b.csv", &log(10..20))
    }]);
    logs.position.bookmark = None;
    assert_eq!(logs.follow(&[&|logs| logs.append("c.csv", &log(20..30))]), Vec::from_iter(10..30));
}
