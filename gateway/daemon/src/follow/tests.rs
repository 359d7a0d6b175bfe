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
    values.map(|value| format!("{value}.5;{value};{};{}\r\n", value + 5000, value + 9000)).collect()
}

fn log(values: Range<u32>) -> String {
    format!("Timestamp;EC;a;b\r\n{}", rows(values))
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
        &|logs| logs.append("a.csv", &format!("amp;EC;a;b\r\n{}10.5;1", rows(0..10))),
        &|logs| logs.append("a.csv", &format!("0;5010;9010\r\n{}", rows(11..2000))),
    ];
    assert_reads(&steps, 0..2000);
}

#[test]
fn moves_on_to_new_files_in_the_order_that_they_were_written() {
    let steps: [&dyn Fn(&mut Logs); 3] = [
        &|logs| logs.append("31-01.csv", &format!("{}10.5;1", log(0..10))),
        &|logs| {
            logs.append("02-02.CSV", &log(10..15));
            logs.append("01-03.csv", &log(15..30));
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
fn nor_is_one_that_is_copied_truncated_moved_away_and_back_or_edited() {
    let steps: [&dyn Fn(&mut Logs); 9] = [
        &|logs| logs.append("a.csv", &log(0..20)),
        &|logs| logs.append("a - Copy.csv", &log(0..20)),
        &|logs| logs.replace("a.csv", &log(0..8)),
        &|logs| logs.append("a.csv", &rows(8..30)),
        &|logs| logs.replace("a.csv", &(log(0..10) + &rows(12..30))),
        &|logs| logs.append("a.csv", &rows(30..40)),
        &|logs| {
            logs.rename("a.csv", "a.old");
            logs.append("b.csv", &log(40..50));
        },
        &|logs| logs.rename("a.old", "archive.csv"),
        &|logs| logs.append("b.csv", &rows(50..60)),
    ];
    assert_reads(&steps, 0..60);
}

#[test]
fn a_newer_file_does_not_make_a_half_written_line_count() {
    let steps: [&dyn Fn(&mut Logs); 3] = [
        &|logs| logs.append("a.csv", &format!("{}10.5;1", log(0..10))),
        &|logs| logs.append("notes.csv", "hello\n"),
        &|logs| logs.append("a.csv", &format!("0;5010;9010\r\n{}", rows(11..20))),
    ];
    assert_reads(&steps, 0..20);
}

#[test]
fn columns_in_another_order_are_the_same_channels() {
    let swapped = |value| format!("{};{value}.5;{};{value}\n", value + 9000, value + 5000);
    let second = format!("B;Timestamp;A;ec\n{}", String::from_iter((10..20).map(swapped)));
    assert_reads(
        &[&|logs| logs.append("a.csv", &log(0..10)), &|logs| logs.append("b.csv", &second)],
        0..20,
    );
}

#[test]
fn logs_of_calm_water_that_start_alike_are_each_read() {
    let calm = |last| format!("EC\n{}{last}\n", "7\n".repeat(5));
    let steps: [&dyn Fn(&mut Logs); 2] =
        [&|logs| logs.append("a.csv", &calm(1)), &|logs| logs.append("b.csv", &calm(2))];
    assert_eq!(Logs::new().follow(&steps), [7, 7, 7, 7, 7, 1, 7, 7, 7, 7, 7, 2]);
}

#[test]
fn a_stray_quote_holds_up_only_a_few_rows() {
    let mut logs = Logs::new();
    let broken = format!("{}\"broken\r\n{}", log(0..10), rows(10..20));
    assert_eq!(logs.follow(&[&|logs| logs.append("a.csv", &broken)]), Vec::from_iter(0..20));
    assert_eq!(logs.troubles.len(), 1);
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
        &|logs| logs.append("shopping.csv", "sample,mg\n1,2\n2,3\n3,4\n4,5\n5,6\n6,7\n"),
        &|logs| logs.append("a.csv", &format!("1;2;3;4;5;6\r\n{}", rows(10..20))),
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
