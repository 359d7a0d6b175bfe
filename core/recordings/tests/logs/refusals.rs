//! What cannot be read for sure is refused, with the line, the cause and the way out.

use proptest::prelude::*;
use spillwatch_recordings::{Decimal, MAX_COLUMNS, MAX_NODES, MAX_ROW_BYTES, Options, Reader};

use crate::{only, read_with, saved, seeded};

#[track_caller]
fn refused(text: &str, line: Option<u64>, words: &str) {
    let error = read_with(text, &Options::default()).unwrap_err();
    assert!(error.line == line && error.to_string().contains(words), "{error}");
}

#[test]
fn a_message_has_file_line_cause_and_option() {
    let error = read_with("Title\ntime,a\n03/04/2024 10:00,1\n", &Options::default()).unwrap_err();
    let expected = format!(
        "{}, line 3: \"03/04/2024 10:00\" is a date in more than one order, and no other row \
         tells which; set --date-order (config: date_order) to dmy, mdy or ymd",
        error.path.display()
    );
    assert_eq!(error.to_string(), expected);
}

#[test]
fn days_that_could_be_months_are_not_guessed() {
    refused("date,a\n01/01/2024,1\n01/02/2024,1\n01/03/2024,1\n", Some(2), "--date-order");
}

#[test]
fn decimals_that_could_be_thousands_are_not_guessed() {
    let text = "a;b\n921;7\n921;13.136\n";
    refused(text, Some(3), "--decimal");
    let options = Options { decimal: Some(Decimal::Comma), ..Options::default() };
    assert_eq!(read_with(text, &options).unwrap().rows[1].readings[1], Some(13136.0));
}

#[test]
fn a_number_gone_wrong_is_not_a_gap() {
    refused("a;b\n1.5;2.5\n1,5;2.5\n", Some(3), "\"1,5\" in column \"a\"");
    refused("a,b\n1,2 mg/l\n", Some(2), "\"2 mg/l\" in column \"b\"");
    refused("a,b\n1,(2)\n", Some(2), "\"(2)\" in column \"b\"");
}

#[test]
fn a_row_that_lost_or_gained_a_cell_is_not_shifted() {
    refused("a,b,c\n1,2,3\n1,3\n", Some(3), "has 2 cells, but the header has 3");
    refused("a,b,note\n1,2,x\n1,2,5,x\n", Some(3), "has 4 cells, but the header has 3");
    refused("a,b\n1,2\n1,2\nb,a\n2,1\n", Some(4), "the columns change here");
}

#[test]
fn a_time_that_cannot_be_read_is_not_passed_over() {
    refused("time,a\n2024-01-31 10:00 CET,1\n", Some(2), "is not a time");
    refused("time,a\n2024-02-28 10:00,1\n2024-02-30 10:00,1\n", Some(3), "is not a date");
}

#[test]
fn a_log_with_its_newest_row_first_is_not_played_backwards() {
    refused("time,a\n9,1\n8,1\n8,1\n7,1\n6,1\n", Some(6), "oldest first");
}

#[test]
fn a_file_without_a_table_or_a_channel_says_so() {
    for text in ["", "a,b\n", "1,2\n3,4\n"] {
        refused(text, None, "no table");
    }
    refused("time,a\n1,Bad\n", None, "no channel");
    refused("pH,ph,c\n1,2,3\n", Some(1), "two channels are named");
}

#[test]
fn a_wrong_channel_name_gets_a_suggestion() {
    let message = |name| read_with("Redox,pH\n1,2\n", &only(&[name])).unwrap_err().to_string();
    assert!(message("redxo").ends_with("did you mean \"Redox\"?"));
    assert!(message("turbidity").ends_with("the log has [\"Redox\", \"pH\"]"));
}

#[test]
fn input_past_a_limit_is_refused() {
    refused(
        &format!("a\n1\n{}\n", "1".repeat(MAX_ROW_BYTES + 1)),
        Some(3),
        "longer than the limit",
    );
    refused("a,label\n1,x\n2,\"x\n3,x\n", Some(3), "never closed");
    let table = |columns: usize| {
        let names: Vec<_> = (0..columns).map(|column| format!("c{column}")).collect();
        format!("{}\n{}\n", names.join(","), vec!["1"; columns].join(","))
    };
    assert_eq!(crate::read(table(MAX_COLUMNS)).channels.len(), MAX_COLUMNS);
    refused(&table(MAX_COLUMNS + 1), Some(1), "limit of 1024 columns");
    let nodes: String = (0..=MAX_NODES).map(|node| format!("n{node},1\n")).collect();
    refused(&format!("node,a\n{nodes}"), Some(MAX_NODES as u64 + 2), "limit of 256 nodes");
}

/// Mostly pieces of logs, since random bytes seldom get past the header.
fn scrambled_log() -> impl Strategy<Value = Vec<u8>> {
    let header = "((time|date|t|clock_ms|label|flags|millis|a|b|)[,;]){0,3}c\n";
    let cell = "-?[0-9]{1,20}|[0-9.,e]{1,6}|[0-9]{1,4}([-/.][0-9]{1,2}){2}( [0-9:.]{1,9})?(Z|PM)?|\
        [0-9]{1,4}:[0-9:]{1,6}|[\"'é\r #]{0,2}|Jan";
    let rows = prop::collection::vec((cell, "[,;]|,|\n"), 0..60);
    (header, rows, prop::collection::vec(any::<u8>(), 0..8), any::<prop::sample::Index>()).prop_map(
        |(header, rows, noise, at)| {
            let text: String = rows.into_iter().flat_map(|(cell, end)| [cell, end]).collect();
            let mut bytes = (header + &text).into_bytes();
            let at = at.index(bytes.len());
            bytes.splice(at..at, noise);
            bytes
        },
    )
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn no_bytes_cause_a_panic_an_infinite_reading_or_a_clock_that_steps_back(
        bytes in prop_oneof![4 => scrambled_log(), 1 => any::<Vec<u8>>()],
    ) {
        let file = saved(bytes);
        let Ok(mut reader) = Reader::open(file.path(), &Options::default()) else { return Ok(()) };
        let mut clock_ms = 0;
        while let Some(row) = reader.next_row().transpose() {
            let Ok(row) = row else { continue };
            prop_assert!(row.clock_ms >= clock_ms);
            prop_assert!(!row.readings.iter().any(|reading| reading.is_infinite()));
            clock_ms = row.clock_ms;
        }
    }
}
