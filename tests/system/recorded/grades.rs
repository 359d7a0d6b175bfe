//! `grade` on India's river stations and a Brisbane buoy, against what `docs/results.md` states.

use serde_json::{Value, json};

use crate::support::*;

const RIVERS: &str = "grades/water_dataX.csv";
const BUOY: &str = "grades/brisbane_water_quality.csv";

fn evaluate(task: &str, table: &str) -> Vec<Value> {
    json_lines(Bench::new("").desk(&format!("grade evaluate {task} --json")).arg(data(table)))
}

/// In percent.
#[track_caller]
fn figure(lines: &[Value], measure: &str, method: &str, by: &str) -> f64 {
    let figure = 100.0 * grade_figure(lines, measure, method, by);
    println!("{method} by {by}: {measure} {figure:.1}%");
    figure
}

#[test]
fn the_river_network_reaches_95_percent_on_held_out_stations_and_slipped_columns_are_reported() {
    let lines = evaluate("river", RIVERS);
    assert!(figure(&lines, "accuracy", "network", "station") >= 95.0);
    let impossible = Vec::from_iter(lines.iter().filter(|line| line["kind"] == "impossible"));
    assert_eq!(impossible.len(), 89);
    assert!(impossible.iter().all(|it| it["column"] == "PH" && it["line"].as_u64() > Some(1900)));
    let summary = lines.last().unwrap();
    assert_eq!(
        (&summary["stations"], &summary["cases"]),
        (&json!(304), &json!([124, 401, 525, 597]))
    );
}

#[test]
fn the_forecast_beats_a_guess_and_not_same_as_last_time() {
    let lines = evaluate("forecast", RIVERS);
    let [network, last, guess] = ["network", "same_as_last", "commonest_class"]
        .map(|method| figure(&lines, "accuracy", method, "time"));
    assert!((last - 71.7).abs() < 0.1);
    assert!(guess + 30.0 < network && network < last);
}

/// The full searches take minutes, and no other method depends on their budget.
#[test]
fn turbidity_scores_well_only_on_the_random_split() {
    let lines = evaluate("turbidity --limits terciles --budget 1", BUOY);
    for (method, at_random) in [
        ("fuzzy_published", 61.0),
        ("neighbours", 68.0),
        ("naive_bayes", 53.0),
        ("random_forest", 71.0),
    ] {
        assert!(figure(&lines, "balanced_accuracy", method, "time") < 42.0);
        assert!(figure(&lines, "balanced_accuracy", method, "random") >= at_random);
    }
}
