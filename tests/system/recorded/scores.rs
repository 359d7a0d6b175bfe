//! The scorers, against the figures that `docs/results.md` states. Every step is deterministic, so none may drop.

use serde_json::Value;

use crate::support::*;

fn score(tool: &str, file: Option<&str>) -> Value {
    let mut scorer = std::process::Command::new("python3");
    scorer.arg(shared("tools").join(tool)).args(file.map(data));
    let report = stdout(scorer.args(["--", env!("CARGO_BIN_EXE_spillwatch")]));
    println!("{report}");
    serde_json::from_str(report.lines().last().unwrap()).unwrap()
}

#[track_caller]
fn assert_no_worse(score: &Value, at_least: &[(&str, f64)], at_most: &[(&str, f64)]) {
    let figure = |key: &str| score[key].as_f64().unwrap();
    at_least
        .iter()
        .for_each(|&(key, least)| assert!(figure(key) >= least, "{key} is under {least}: {score}"));
    at_most
        .iter()
        .for_each(|&(key, most)| assert!(figure(key) <= most, "{key} is over {most}: {score}"));
}

#[test]
fn spills_are_found_and_named_as_well_as_the_manual_says() {
    let score = score("score-spills", None);
    for (form, right, misnamed, rejected, rows_to_alarm) in [
        ("as_recorded", 0.948, 0.0, 0.881, 13.0),
        ("weak_probe", 0.952, 0.004, 0.857, 19.5),
        ("small_fast", 0.925, 0.0, 0.857, 7.5),
    ] {
        assert_no_worse(
            &score[form],
            &[
                ("found", 1.0),
                ("closed_after_wash_out", 1.0),
                ("known_right", right),
                ("unseen_rejected", rejected),
            ],
            &[
                ("false_incidents_per_stream", 0.0),
                ("known_misnamed", misnamed),
                ("median_rows_to_alarm", rows_to_alarm),
            ],
        );
    }
}

#[test]
fn events_are_found_without_a_model_as_well_as_the_manual_says() {
    for (year, f1, false_alarms) in [(2017, 0.96, 0.05), (2018, 0.93, 0.07)] {
        let score = score("score-events", Some(&format!("gecco/gecco{year}_train.csv")));
        assert_no_worse(&score, &[("f1", f1)], &[("false_alarms_a_day", false_alarms)]);
    }
}
