//! Dates in their many spellings, and the sample clock that is made from them.

use std::time::Duration;

use spillwatch_recordings::{DateOrder, Options, parse_utc_offset};

use crate::{Log, read, read_with};

fn log_text(header: &str, times: &[impl AsRef<str>]) -> String {
    let rows: String = times.iter().map(|time| format!("{};0.5\n", time.as_ref())).collect();
    format!("{header};pH\n{rows}")
}

#[track_caller]
fn timed(header: &str, times: &[impl AsRef<str>]) -> Log {
    let log = read(log_text(header, times));
    assert_eq!(log.channels, ["pH"]);
    log
}

#[test]
fn a_moment_reads_the_same_in_every_spelling() {
    for spelling in [
        "2024-01-25T13:05:00Z",
        "2024-01-25 14:05:00.000+01:00",
        "2024-01-25 07:35 -0530",
        "2024/1/25 13:05 UTC",
        "25/01/2024 13:05",
        "25.01.2024, 13:05:00",
        "1/25/24 1:05 PM",
        "1/25/2024 1:05:00\u{202f}pm",
        "25-Jan-24 13:05",
        "January 25th, 2024 at 1:05 PM",
        "Thu Jan 25 13:05:00 2024",
        "13:05 25 JAN 2024",
        "20240125T130500",
        "20240125130500",
        "1706187900",
        "1706187900000",
        "1706187900000000000",
        "45316.54513889",
    ] {
        assert_eq!(timed("Time", &[spelling]).times(), ["2024-01-25T13:05:00Z"], "{spelling}");
    }
}

#[test]
fn date_and_time_may_have_a_column_each() {
    let expected = ["2024-02-01T23:45:00Z", "2024-02-02T00:00:00Z"];
    assert_eq!(timed("Date;Time", &["1/2/2024;11:45 PM", "2/2/2024;12:00 AM"]).times(), expected);
    assert_eq!(timed("Ora;Data", &["23:45;01.02.2024", "00:00;02.02.2024"]).times(), expected);
    assert_eq!(timed("DATE;TIME", &["45323;0.98958333", "45324;0"]).times(), expected);
}

#[test]
fn midnight_may_lack_its_time() {
    let log = timed("Recorded", &["2024-02-02", "2024-02-02 00:05"]);
    assert_eq!(log.times(), ["2024-02-02T00:00:00Z", "2024-02-02T00:05:00Z"]);
}

#[test]
fn the_order_in_which_time_runs_through_midnight_is_the_date_order() {
    let first = |times: [&str; 2]| timed("Time", &times).times()[0].to_owned();
    assert_eq!(first(["3-04-13 23:55", "4-04-13 0:00"]), "2013-04-03T23:55:00Z");
    assert_eq!(first(["3-04-13 23:55", "3-05-13 0:00"]), "2013-03-04T23:55:00Z");
    assert_eq!(first(["03-04-13 23:55", "03-04-14 0:00"]), "2003-04-13T23:55:00Z");
}

#[test]
fn a_date_that_exists_in_one_order_only_settles_the_others() {
    assert_eq!(timed("Date", &["03/04/2024", "03/20/2024"]).times()[0], "2024-03-04T00:00:00Z");
}

#[test]
fn options_give_the_date_order_and_the_offset_of_local_times() {
    let utc_offset = parse_utc_offset("+02:00").ok();
    let options = Options { date_order: Some(DateOrder::Mdy), utc_offset, ..Options::default() };
    let log = read_with(log_text("Time", &["03/04/2024 12:00", "03/04/2024 12:00Z"]), &options);
    assert_eq!(log.unwrap().times(), ["2024-03-04T10:00:00Z", "2024-03-04T12:00:00Z"]);
}

#[test]
fn rows_without_a_time_column_are_one_period_apart() {
    assert_eq!(read("a\n1\n2\n3\n").clock(), [0, 1600, 3200]);
    let options = Options { period: Some(Duration::from_secs(60)), ..Options::default() };
    assert_eq!(read_with("a\n1\n2\n", &options).unwrap().clock(), [0, 60_000]);
}

#[test]
fn elapsed_time_has_the_unit_of_its_name() {
    for (name, step) in
        [("t", 2000), ("millis", 2), ("elapsedMs", 2), ("Time since start (min)", 120_000)]
    {
        assert_eq!(timed(name, &["10", "12", "14"]).clock(), [0, step, 2 * step], "{name}");
    }
    assert_eq!(timed("Time", &["45000", "45002"]).clock(), [0, 2000]);
    assert_eq!(timed("Time", &["59:57.5", "59:59.0", "00:00.5"]).clock(), [0, 1500, 3000]);
}

#[test]
fn the_clock_keeps_its_pace_when_time_steps_back() {
    let autumn = ["02:40", "02:50", "02:00", "02:10"].map(|time| format!("2024-10-27 {time}"));
    assert_eq!(timed("Time", &autumn).clock(), [0, 600_000, 1_200_000, 1_800_000]);
    assert_eq!(timed("Time", &["8", "10", "1", "3"]).clock(), [0, 2000, 4000, 6000]);
}

#[test]
fn an_outage_stays_on_the_clock_but_does_not_become_its_pace() {
    assert_eq!(timed("Time", &["1", "2", "900", "5"]).clock(), [0, 1000, 899_000, 900_000]);
}

#[test]
fn one_wrong_or_missing_stamp_leaves_no_jump() {
    for odd in ["1970-01-01 00:00:00", ""] {
        let times = ["2024-05-05 10:00:00", "2024-05-05 10:00:01", odd, "2024-05-05 10:00:03"];
        assert_eq!(timed("Time", &times).clock(), [0, 1000, 2000, 3000]);
    }
}

#[test]
fn a_repeated_stamp_falls_between_its_neighbours() {
    assert_eq!(timed("Time", &["0", "10", "10", "20"]).clock(), [0, 10_000, 15_000, 20_000]);
}

#[test]
fn rows_whose_seconds_were_dropped_are_spread_over_their_minute() {
    for period in [1090, 1600, 10_000] {
        let stamp = |row: u64| {
            format!("2024-05-05 {}:{:02}", row * period / 3_600_000, row * period / 60_000 % 60)
        };
        let clock = timed("Time", &(20..2000).map(stamp).collect::<Vec<_>>()).clock();
        let settled = &clock[150..];
        assert!(
            settled.windows(2).all(|pair| (pair[1] - pair[0]).abs_diff(period) <= period * 11 / 10)
        );
        let span = settled[settled.len() - 1] - settled[0];
        assert!(
            span.abs_diff((settled.len() as u64 - 1) * period) <= 2 * period,
            "{period}: {span}"
        );
    }
}

#[test]
fn each_node_has_its_own_clock() {
    let log = timed("node;time", &["a;50", "a;52", "b;10", "b;11", "a;54"]);
    assert_eq!(log.clock(), [0, 2000, 0, 1000, 4000]);
    assert_eq!(log.rows[2].node.as_deref(), Some("b"));
}
