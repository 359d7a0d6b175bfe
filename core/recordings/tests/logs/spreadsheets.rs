//! Copies that a spreadsheet saved read the same as the original.

use crate::{read, utf16};

const ORIGINAL: &str = "\
time,pH,Cond,label
2024-01-31 23:59:58,7.25,1234.5,rain
2024-02-01 00:00:00,-0.5,,rain
2024-02-01 00:00:02,7,987,
";

#[track_caller]
fn reads_the_same(copy: impl AsRef<[u8]>) {
    assert_eq!(read(copy), read(ORIGINAL));
}

fn each_line(change: impl Fn(&str) -> String) -> String {
    ORIGINAL.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn the_original_reads_as_written() {
    let log = read(ORIGINAL);
    assert_eq!(log.channels, ["pH", "Cond"]);
    assert_eq!(log.column(0), [Some(7.25), Some(-0.5), Some(7.0)]);
    assert_eq!(log.column(1), [Some(1234.5), None, Some(987.0)]);
    assert_eq!(log.clock(), [0, 2000, 4000]);
    assert_eq!(log.rows[0].label.as_deref(), Some("rain"));
    assert_eq!(log.rows[2].label, None);
}

#[test]
fn separators_make_no_difference() {
    for separator in [";", "\t", "|", ", ", " ; "] {
        reads_the_same(ORIGINAL.replace(',', separator));
    }
    reads_the_same(format!("sep=~\n{}", ORIGINAL.replace(',', "~")));
    reads_the_same(each_line(|line| format!("{line},")));
    assert_eq!(read("a b\n1.5 2\n").column(1), [Some(2.0)]);
}

#[test]
fn quotes_make_no_difference() {
    for separator in ["\",\"", "\"; \"", "\" \""] {
        reads_the_same(each_line(|line| format!("\"{}\"", line.replace(',', separator))));
    }
}

#[test]
fn a_quoted_cell_may_hold_separators_quotes_and_line_breaks() {
    let log = read("a,label\n1,\"5\"\" pipe,\nnorth\"\n2,5\" pipe\n");
    assert_eq!(log.rows[0].label.as_deref(), Some("5\" pipe,\nnorth"));
    assert_eq!(log.rows[1].label.as_deref(), Some("5\" pipe"));
}

#[test]
fn decimal_marks_and_thousands_make_no_difference() {
    let continental = ORIGINAL.replace(',', ";").replace('.', ",");
    for number in ["1234,5", "1.234,5", "1 234,5", "1\u{202f}234,5", "1,2345E+03"] {
        reads_the_same(continental.replace("1234,5", number));
    }
    for number in ["\"1,234.5\"", "1'234.5"] {
        reads_the_same(ORIGINAL.replace("1234.5", number));
    }
    reads_the_same(ORIGINAL.replace("-0.5", "\u{2212}0.5"));
    let quoted = [("7.25", "\"7,25\""), ("1234.5", "\"1234,5\""), ("-0.5", "\"-0,5\"")];
    reads_the_same(
        quoted.iter().fold(ORIGINAL.to_owned(), |text, (from, to)| text.replace(from, to)),
    );
}

#[test]
fn a_later_number_settles_an_earlier_one() {
    let early = "1.250;3\n".repeat(50);
    assert_eq!(read(format!("a;b\n{early}1;0,5\n")).rows[0].readings[0], Some(1250.0));
    assert_eq!(read(format!("a;b\n{early}1;0.5\n")).rows[0].readings[0], Some(1.25));
}

#[test]
fn a_single_column_with_decimal_commas_is_one_channel() {
    let log = read("Dissolved oxygen\n7,5\n8,25\n");
    assert_eq!(log.channels, ["Dissolved oxygen"]);
    assert_eq!(log.column(0), [Some(7.5), Some(8.25)]);
}

#[test]
fn rows_around_the_table_make_no_difference() {
    for above in [
        "Inlet; January\n\n",
        "Inlet,,,\n,,,\n",
        "Inlet, north, probe A, raw\n",
        "Site,Inlet,,\nSerial,1234,,\nExported,2024-02-02,,\n",
        ",Probe,Probe,\n",
        "# logger 2.1\n",
    ] {
        reads_the_same(format!("{above}{ORIGINAL}"));
    }
    for below in [",-,µS/cm,\n", ",-,-,\n"] {
        reads_the_same(ORIGINAL.replace("label\n", &format!("label\n{below}")));
    }
    reads_the_same(format!("{ORIGINAL}Total,13.75,2221.5,\n"));
    reads_the_same(each_line(|line| format!("{line}\n,,,\n \n")));
    assert_eq!(read("Cond,Temp\nµS/cm,°C\n1,2\n").rows.len(), 1);
}

#[test]
fn encodings_and_line_ends_make_no_difference() {
    reads_the_same(format!("\u{feff}{ORIGINAL}"));
    reads_the_same(utf16(&ORIGINAL.replace('\n', "\r\n")));
    reads_the_same(ORIGINAL.replace('\n', "\r"));
    reads_the_same(ORIGINAL.trim_end());
}
