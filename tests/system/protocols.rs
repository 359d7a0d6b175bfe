//! Each paper's experiment, on a simulated campaign of its shape: fourteen classes, ten runs each.

use serde_json::Value;

use crate::support::*;

/// Each row of its tables, and how it was set up.
fn repeat(protocol: &str) -> (Vec<Value>, String) {
    let bench = Bench::new("");
    stdout(&mut bench.desk("simulate --campaign runs"));
    let mut rows =
        json_lines(&mut bench.desk(&format!("evaluate runs --json --protocol {protocol}")));
    let summary = rows.pop().unwrap();
    let departures = summary["departures"].as_array().unwrap();
    assert!(departures.iter().all(|it| it.to_string().contains("never stops")), "{summary}");
    (rows, summary["setup"].to_string())
}

fn measured(row: &Value, column: usize) -> f64 {
    row["measured"][column].as_f64().unwrap()
}

#[test]
fn end_to_end_has_nine_splits_and_its_novelty_stage_turns_outliers_away() {
    let (rows, setup) = repeat("end-to-end");
    assert!(
        setup.contains("8 substances and the background, 5 outliers, 9 splits; ratios"),
        "{setup}"
    );
    let [svm, _, _, _, _, naming, alone, whole] = &rows[..] else { panic!("{rows:?}") };
    assert!(measured(svm, 4) > 0.4 && measured(naming, 0) > 0.85, "{rows:?}");
    assert!(measured(alone, 1) == 0.0 && measured(whole, 1) > 0.1, "{rows:?}");
}

#[test]
fn false_positives_has_six_networks_on_each_baseline() {
    let (rows, setup) = repeat("false-positives");
    assert!(
        setup.contains("5 substances") && setup.contains("alpha 1/10000, never frozen"),
        "{setup}"
    );
    assert!(rows.len() == 12 && rows.iter().all(|row| measured(row, 0) > 0.6), "{rows:?}");
    assert!(rows[6..].iter().all(|row| measured(row, 2) > 0.99), "{rows:?}");
}

#[test]
fn evolved_lines_has_ten_folds_and_seeding_helps() {
    let (rows, setup) = repeat("evolved-lines --repeats 1");
    assert!(setup.contains("6 substances and the background, 10 folds"), "{setup}");
    assert!(rows.len() == 7 && rows.iter().all(|row| measured(row, 0) > 0.7), "{rows:?}");
    assert!(measured(&rows[0], 0) > measured(&rows[1], 0), "{rows:?}");
}
