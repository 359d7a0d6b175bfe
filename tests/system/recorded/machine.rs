//! The papers' state machine against the vendor's program, which logged its own.

use serde_json::json;
use spillwatch_detect::Normalisation::Difference;
use spillwatch_detect::published::{Baseline, Call, State, Tracker};

use crate::support::*;

/// Each row's ten channels, and the second cell after them.
fn vendor_log(name: &str) -> Vec<(Vec<f32>, String)> {
    let log = std::fs::read_to_string(data("scw-vendor-log").join(name)).unwrap();
    let row = |line: &str| {
        let cells = Vec::from_iter(line.split(';'));
        (cells[3..13].iter().map(|cell| cell.parse().unwrap()).collect(), cells[14].into())
    };
    log.lines().skip(1).map(row).collect()
}

#[test]
fn its_states_and_baseline_are_the_vendors_up_to_the_stop_at_row_240() {
    let (mut tracker, mut states) = (Tracker::default(), Vec::new());
    let logs = vendor_log("DIFFERENZE_RAW.csv").into_iter().zip(vendor_log("DIFFERENZE_EMA.csv"));
    for (row, ((readings, _), (levels, state))) in logs.enumerate() {
        // The vendor logs the baseline that a row was set against.
        let is_near = |(ours, theirs): (&f64, &f32)| (ours - f64::from(*theirs)).abs() < 0.05;
        assert!(
            tracker.levels().iter().zip(&levels).all(is_near),
            "{row}: {:?} {levels:?}",
            tracker.levels()
        );
        let baseline = Baseline::Machine { window: 16, threshold: 250.0 };
        tracker.observe(baseline, Difference, &readings, |_| Call::Unknown);
        assert_eq!(["WT", "BA", "BT", "BSP", "BS"][tracker.state() as usize], state, "{row}");
        states.push(tracker.state());
    }
    let first = |state| states.iter().position(|it| *it == state);
    assert_eq!([State::Suspended, State::Stopped].map(first), [Some(235), Some(240)]);
}

#[test]
fn replay_with_the_papers_method_has_its_onset_and_alarm_there() {
    let bench = Bench::new("");
    let train = "train --method paper --window 16 --threshold 250 --relative --background POTABLE_WATER --out model";
    stdout(bench.desk(train).arg(data("scw")));
    let log = data("scw-vendor-log/DIFFERENZE_RAW.csv");
    let incidents = json_lines(bench.desk("replay --json --model model").arg(log));
    let rows = Vec::from_iter(incidents.iter().map(|it| json!([it["onset_row"], it["alarm_row"]])));
    assert_eq!(rows, [json!([235, 240])]);
}
