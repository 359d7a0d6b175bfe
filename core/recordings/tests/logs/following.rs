//! A log that is read while it grows.

use std::io::Write;

use proptest::prelude::*;
use spillwatch_recordings::{Bookmark, MAX_ROW_BYTES, Options, Problem, Tail};
use tempfile::NamedTempFile;

use crate::{Kept, only, read, saved, seeded, utf16, vendor_log};

const FIVE_ROWS: &str = "a,b\n0,0\n1,0\n2,0\n3,0\n4,0\n";

fn append(file: &NamedTempFile, bytes: impl AsRef<[u8]>) {
    let mut file = std::fs::File::options().append(true).open(file).unwrap();
    file.write_all(bytes.as_ref()).unwrap();
}

fn open(file: &NamedTempFile, resume: Option<&Bookmark>) -> Option<Tail> {
    Tail::open(file.path(), &Options::default(), resume).unwrap()
}

fn drain(tail: &mut Tail) -> Vec<Kept> {
    std::iter::from_fn(|| tail.next_row().unwrap().map(Kept::from)).collect()
}

fn first_readings(tail: &mut Tail) -> Vec<f32> {
    drain(tail).iter().map(|row| row.readings[0].unwrap()).collect()
}

fn at_end_of(text: &str) -> (NamedTempFile, Tail) {
    let file = saved(text);
    let mut tail = open(&file, None).unwrap();
    drain(&mut tail);
    (file, tail)
}

fn stored(bookmark: &Bookmark) -> Bookmark {
    let mut bytes = Vec::new();
    ciborium::into_writer(bookmark, &mut bytes).unwrap();
    ciborium::from_reader(&bytes[..]).unwrap()
}

#[test]
fn a_log_opens_at_its_fifth_row() {
    let short = saved(vendor_log(4));
    assert!(open(&short, None).is_none());
    assert_eq!(open(&saved(vendor_log(5)), None).unwrap().channels().len(), 2);
}

#[test]
fn a_half_written_line_waits() {
    let (file, mut tail) = at_end_of(FIVE_ROWS);
    for piece in ["12", ".5,7", "\r"] {
        append(&file, piece);
        assert_eq!(drain(&mut tail), []);
    }
    append(&file, "\n");
    let row = tail.next_row().unwrap().unwrap();
    assert_eq!((row.number, row.line, row.readings), (5, 7, &[12.5, 7.0][..]));
}

#[test]
fn a_bad_line_costs_only_itself() {
    for bad in ["1.2.3,0".to_owned(), "9".repeat(3 * MAX_ROW_BYTES), "9,\"x".to_owned()] {
        let file = saved(format!("{FIVE_ROWS}{bad}\n{}", "5,0\n".repeat(MAX_ROW_BYTES / 4)));
        let mut tail = open(&file, None).unwrap();
        (0..5).for_each(|_| assert!(tail.next_row().unwrap().is_some()));
        assert_eq!(tail.next_row().unwrap_err().line, Some(7));
        let mut resumed = open(&file, Some(&tail.bookmark())).unwrap();
        assert_eq!(tail.next_row().unwrap().unwrap().line, 8);
        assert_eq!(first_readings(&mut resumed), [5.0; MAX_ROW_BYTES / 4]);
    }
}

#[test]
fn a_column_that_comes_alive_is_reported_once_and_can_then_be_asked_for() {
    let (file, mut tail) = at_end_of(&FIVE_ROWS.replace(",0", ",-"));
    append(&file, "5,50\n6,60\n");
    assert!(
        matches!(tail.next_row().unwrap_err().problem, Problem::LateChannel(name) if name == "b")
    );
    let bookmark = tail.bookmark();
    assert_eq!(first_readings(&mut tail), [5.0, 6.0]);
    assert_eq!(open(&file, Some(&bookmark)).unwrap().channels(), ["a"]);
    let mut asked = Tail::open(file.path(), &only(&["b"]), Some(&bookmark)).unwrap().unwrap();
    assert_eq!(first_readings(&mut asked), [50.0, 60.0]);
}

#[test]
fn a_date_order_that_tomorrow_would_show_is_asked_for_today() {
    let file = saved(format!("time,a\n{}", "01/01/2024 10:00,1\n".repeat(5)));
    let error = Tail::open(file.path(), &Options::default(), None).err().unwrap();
    assert!(matches!(error.problem, Problem::AmbiguousDate(_)));
}

#[test]
fn a_file_that_was_written_anew_is_read_from_its_start() {
    let (file, mut tail) = at_end_of(FIVE_ROWS);
    assert!(tail.holds());
    std::fs::write(&file, "a,b\n").unwrap();
    assert!(!tail.holds());
    append(&file, "9,9\n".repeat(8));
    assert!(!tail.holds());
    assert_eq!(drain(&mut tail), []);
    assert_eq!(first_readings(&mut open(&file, Some(&tail.bookmark())).unwrap()), [9.0; 8]);
}

#[test]
fn a_longer_copy_put_in_its_place_is_read_on() {
    let (file, tail) = at_end_of(FIVE_ROWS);
    saved(format!("{FIVE_ROWS}5,0\n")).persist(&file).unwrap();
    assert!(!tail.holds());
    assert_eq!(first_readings(&mut open(&file, Some(&tail.bookmark())).unwrap()), [5.0]);
}

#[test]
fn a_log_that_starts_with_whole_numbers_learns_its_decimal_mark_later() {
    let (file, mut tail) = at_end_of(&FIVE_ROWS.replace(',', ";"));
    append(&file, "1,250;0\n0,5;0\n1,250;0\n");
    assert!(matches!(tail.next_row().unwrap_err().problem, Problem::AmbiguousNumber(_)));
    assert_eq!(first_readings(&mut tail), [0.5, 1.25]);
}

fn logs() -> impl Strategy<Value = Vec<u8>> {
    let row = |row| format!("25.01.2024 10:{:02};{row},5;\"two\nlines é\"\n\n", row / 3);
    let sheet = format!("Inlet;;\nZeit;Temp (°C);label\n{}", (0..20).map(row).collect::<String>());
    let vendor = vendor_log(20);
    prop::sample::select(vec![utf16(&sheet), sheet.into(), vendor.into()])
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_tail_gives_the_readers_rows_however_the_file_grows_and_whenever_it_restarts(
        log in logs(),
        steps in prop::collection::vec((1..90_usize, prop::bool::weighted(0.2)), 1..30),
    ) {
        let file = saved("");
        let (mut tail, mut rows) = (None::<Tail>, Vec::new());
        let mut unwritten = &log[..];
        for (size, restart) in steps.into_iter().cycle() {
            append(&file, unwritten.split_off(..size.min(unwritten.len())).unwrap());
            if restart || tail.is_none() {
                tail = open(&file, tail.map(|tail| stored(&tail.bookmark())).as_ref());
            }
            rows.extend(tail.iter_mut().flat_map(drain));
            if unwritten.is_empty() {
                break;
            }
        }
        let tail = tail.unwrap();
        let whole = read(&log);
        prop_assert_eq!(whole.rows.len(), 20);
        prop_assert_eq!((tail.channels(), rows), (&whole.channels[..], whole.rows));
    }
}
