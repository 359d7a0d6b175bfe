//! Which columns are channels, in the logs that instruments write.

use spillwatch_recordings::{Options, Reader, Reason};

use crate::{only, read, read_with, saved, vendor_log};

#[test]
fn the_vendors_log_has_only_its_probe_channels() {
    let log = read(vendor_log(3));
    assert_eq!(log.channels, ["OFFCHIP_GOLD_200Hz_IN-PHASE", "OFFCHIP_GOLD_200Hz_QUADRATURE"]);
    assert_eq!(log.rows[2].readings, [Some(3002.0), Some(-1502.0)]);
    assert_eq!(log.clock(), [0, 1250, 2500]);
    assert_eq!(log.times(), ["none"; 3]);
}

#[test]
fn the_vendors_results_are_known_in_any_order_and_case() {
    let reversed = |line: &str| line.rsplit(';').collect::<Vec<_>>().join(";") + "\n";
    let log = read(vendor_log(3).to_lowercase().lines().map(reversed).collect::<String>());
    assert_eq!(log.channels, ["offchip_gold_200hz_quadrature", "offchip_gold_200hz_in-phase"]);
    assert_eq!(log.clock(), [0, 1250, 2500]);
}

#[test]
fn names_that_only_resemble_other_columns_are_channels() {
    let names = ["Distance", "NO3", "Refractive index", "Retention time", "T", "N"];
    let log = read(names.join(",") + "\n1,1,1,1,9,1\n2,2,2,2,8,2\n3,3,3,3,9,3\n");
    assert_eq!(log.channels, names);
}

#[test]
fn an_scan_log_has_its_values_under_short_names() {
    let log = read(
        b"1234_spectro::lyser\tThis file has a banner.  \n\
        Date/Time\tStatus\tTSSeq [mg/l]900.00-0.00_1\t[TSSeq_0.0000_1.0000_0.0000_0.0000]\t\
        Temp. [\xb0C]50.00--5.00_1\t[Temp._0.0_1.0_0.0_0.0]\n\
        2021.03.04  05:06:00\tFailure\t71.250\t0\t12.500\t9\n",
    );
    assert_eq!(log.channels, ["TSSeq", "Temp."]);
    assert_eq!(log.rows[0].readings, [Some(71.25), Some(12.5)]);
    assert_eq!(log.times(), ["2021-03-04T05:06:00Z"]);
}

#[test]
fn labels_counters_and_notes_are_no_channels() {
    let file = saved(",Record number,pH,EVENT,CLASS,Notes,Site\n0,71,7.5,1,ACID,2,north\n");
    let mut reader = Reader::open(file.path(), &Options::default()).unwrap();
    assert_eq!(reader.channels(), ["pH"]);
    let ignored: Vec<_> =
        reader.ignored().map(|ignored| (ignored.column, ignored.reason)).collect();
    use Reason::*;
    assert_eq!(ignored, [(1, Unnamed), (2, Counter), (4, OtherLabel), (6, Note), (7, NoNumbers)]);
    assert_eq!(reader.next_row().unwrap().unwrap().label, Some("ACID"));
}

#[test]
fn a_channel_that_starts_late_is_one_and_an_empty_column_is_not() {
    let log =
        read(format!("early\tnever\tlate\n{}2.5\tBad\t4\n", "1.5\tBad\tBad\n".repeat(40_000)));
    assert_eq!(log.channels, ["early", "late"]);
    assert_eq!(log.rows.len(), 40_001);
    assert_eq!(log.rows[0].readings, [Some(1.5), None]);
    assert_eq!(log.rows[40_000].readings, [Some(2.5), Some(4.0)]);
}

#[test]
fn a_missing_or_non_finite_reading_is_a_gap() {
    for cell in [
        "",
        " ",
        "-",
        "----",
        "NaN",
        "inf",
        "-Infinity",
        "1e39",
        "#DIV/0!",
        "-1.#IND",
        "Err:502",
        "<0.1",
    ] {
        assert_eq!(read(format!("a,b\n1,{cell}\n2,3\n")).column(1), [None, Some(3.0)], "{cell}");
    }
}

#[test]
fn a_long_warm_up_without_readings_is_rows_of_gaps() {
    let log = read(format!("pH\n{}7.5\n", "NaN\n".repeat(100)));
    assert_eq!(log.channels, ["pH"]);
    assert_eq!((log.rows[100].number, log.rows[100].readings[0]), (100, Some(7.5)));
}

#[test]
fn channels_are_chosen_and_ordered_by_name_in_any_case() {
    let wanted = only(&["distance", "offchip_gold_200hz_quadrature", "Temp"]);
    let log = read_with(vendor_log(1), &wanted).unwrap();
    assert_eq!(log.channels, ["DISTANCE", "OFFCHIP_GOLD_200Hz_QUADRATURE", "Temp"]);
    assert_eq!(log.rows[0].readings, [Some(7.5), Some(-1500.0), None]);
}

#[test]
fn a_loggers_restart_leaves_no_rows_of_its_own() {
    let log = read("a,b\n1,2\n--- restart ---\na,b\n\0\0\x003,4\n5");
    assert_eq!(log.column(0), [Some(1.0), Some(3.0)]);
}
