//! What must raise nothing.

use super::rig::*;
use crate::{Cause, Condition, Phase};

#[test]
fn the_daily_cycle_raises_nothing_at_any_period_from_any_time_of_day() {
    for period in PERIODS {
        for start in [0, 6 * HOUR] {
            let mut rig = Rig::new(period);
            (rig.cycle, rig.clock_ms) = (100.0, start);
            rig.water((2000 * period).max(DAY + 2 * HOUR));
            assert_eq!(rig.findings, [], "every {period} ms");
        }
    }
}

#[test]
fn a_probe_that_drifts_by_a_fifth_in_four_minutes_is_followed_and_a_spill_is_still_caught() {
    let mut rig = Rig::new(SECOND);
    let drift = [0.0, 2400.0, -600.0, 0.0];
    rig.rise(4 * MINUTE, drift);
    assert_eq!(rig.findings, []);
    assert!((rig.detector.baseline()[1] - 14_400.0).abs() < 200.0);
    let spill = rig.play(MINUTE, |_, readings| {
        add(readings, drift, 1.0);
        add(readings, SALT, 1.0);
    });
    let [incident] = rig.expect([Cause::Spill]);
    assert_eq!((incident.onset.row, incident.alarm.row), (spill.start, spill.start + 2));
}

#[test]
fn spikes_of_one_and_two_samples_are_ignored_and_leave_the_baseline_alone() {
    let mut rig = Rig::warm();
    for spike in 0..100 {
        rig.play((1 + spike % 2) * 1600, |_, readings| add(readings, ACID, 1000.0));
        rig.water(MINUTE);
    }
    assert_eq!(rig.findings, []);
    assert!((rig.detector.baseline()[0] - LEVELS[0]).abs() < NOISE[0]);
    rig.play(MINUTE, |_, readings| add(readings, SALT, 0.3));
    rig.expect([Cause::Spill]);
}

#[test]
fn a_spike_in_the_first_samples_does_not_blunt_the_watcher() {
    for before in 0..12 {
        let mut rig = Rig::new(1600);
        rig.water(before * 1600);
        rig.play(1600, |_, readings| add(readings, ACID, 1e4));
        rig.water(5 * MINUTE);
        assert_eq!(rig.findings, [], "spike at row {before}");
        rig.play(MINUTE, |_, readings| add(readings, SALT, 0.5));
        rig.expect([Cause::Spill]);
    }
}

#[test]
fn a_coarse_sensor_whose_last_digit_turns_raises_nothing() {
    let mut rig = Rig::new(MINUTE);
    for value in [7.0, 7.1, 7.0, 6.9, 7.0, 7.2] {
        rig.play(DAY, |_, readings| *readings = [value; 4]);
    }
    rig.expect([]);
    rig.play(HOUR, |_, readings| *readings = [5.0; 4]);
    rig.expect([Cause::Spill]);
}

#[test]
fn a_disturbance_that_keeps_coming_raises_nothing_though_it_would_in_calmer_water() {
    let alarms = |used_to_it: bool| {
        let mut rig = Rig::new(MINUTE);
        for turn in 0..28 {
            rig.water(6 * HOUR);
            if used_to_it || turn == 27 {
                rig.hold(4 * MINUTE, [15.5 * NOISE[0], 0.0, 0.0, 0.0]);
            }
        }
        rig.reported(Phase::Raised).len()
    };
    assert_eq!((alarms(true), alarms(false)), (0, 1));
}

#[test]
fn readings_that_are_no_numbers_poison_nothing() {
    let mut rig = Rig::new(1600);
    for junk in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX].repeat(10) {
        rig.play(4 * 1600, |_, readings| readings[1..].fill(junk));
        rig.water(MINUTE);
    }
    assert_eq!(rig.findings, []);
    assert!((rig.detector.baseline()[1] - LEVELS[1]).abs() < NOISE[1]);
    rig.hold(MINUTE, SALT);
    rig.play(4 * 1600, |_, readings| readings[1..].fill(f32::INFINITY));
    let [spill] = rig.expect([Cause::Spill]);
    assert!((10.0..100.0).contains(&spill.peak_strength), "{spill:?}");
}

#[test]
fn learning_takes_under_forty_samples() {
    let mut rig = Rig::new(1600);
    rig.water(20 * 1600);
    assert_eq!(rig.detector.condition(), Condition::Learning);
    assert!(rig.detector.baseline().iter().all(|level| level.is_nan()));
    rig.water(19 * 1600);
    assert_eq!(rig.detector.condition(), Condition::Watching);
}
