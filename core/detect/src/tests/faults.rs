//! A probe that cannot be believed.

use super::rig::*;
use crate::Cause::{ProbeFault, Spill};
use crate::Fault;

type Failure = fn(&mut Readings);

/// Ways in which the second channel fails.
const FAILURES: [(Fault, Failure); 5] = [
    (Fault::Dry, |readings| readings[1] *= 0.01),
    (Fault::Dead, |readings| readings[1] = f32::NAN),
    (Fault::Dead, |readings| readings[1] = 0.0),
    (Fault::Stuck, |readings| readings[1] = 12_001.0),
    (Fault::Saturated, |readings| readings[1] = 32_767.0),
];

#[test]
fn a_failed_channel_is_a_fault_and_no_spill_at_any_period() {
    for period in [1600, MINUTE, 20 * MINUTE] {
        for (fault, fail) in FAILURES {
            let mut rig = Rig::in_a_sewer(period);
            let failed = rig.play(8 * HOUR, |_, readings| fail(readings));
            let after = rig.water(5 * HOUR);
            let [incident] = rig.expect([ProbeFault(fault)]);
            assert_eq!(
                (incident.onset.row, &incident.channels[..]),
                (failed.start, &channels()[1..2])
            );
            assert_ends_in(&incident, after);
        }
    }
}

#[test]
fn a_whole_probe_that_fails_is_one_incident() {
    let failures: [(Fault, Failure); 5] = [
        (Fault::Dead, |readings| *readings = [f32::NAN; 4]),
        (Fault::Dead, |readings| *readings = [0.0; 4]),
        (Fault::Stuck, |readings| *readings = LEVELS),
        (Fault::Saturated, |readings| *readings = [32_767.0; 4]),
        (Fault::Dry, |readings| add(readings, LEVELS, -0.98)),
    ];
    for (fault, fail) in failures {
        let mut rig = Rig::warm();
        rig.play(HOUR, |_, readings| fail(readings));
        let after = rig.water(10 * MINUTE);
        let [incident] = rig.expect([ProbeFault(fault)]);
        assert_eq!(incident.channels, channels());
        assert_ends_in(&incident, after);
    }
}

#[test]
fn a_fault_on_one_channel_never_hides_a_spill_on_the_others() {
    for (fault, fail) in FAILURES {
        let mut rig = Rig::warm();
        rig.play(HOUR, |_, readings| fail(readings));
        let spill = rig.play(10 * MINUTE, |_, readings| {
            add(readings, SALT, 1.0);
            fail(readings);
        });
        let after = rig.play(10 * MINUTE, |_, readings| fail(readings));
        let [_, incident] = rig.expect([ProbeFault(fault), Spill]);
        assert_eq!(
            (incident.alarm.row, &incident.channels[..]),
            (spill.start + 2, &["a", "c"].map(String::from)[..])
        );
        assert_ends_in(&incident, after);
    }
}

#[test]
fn a_spill_that_clips_a_channel_is_a_spill_and_no_fault() {
    let mut rig = Rig::warm();
    rig.play(HOUR, |_, readings| {
        add(readings, SALT, 1.0);
        readings[2] = readings[2].max(-8000.0);
    });
    let after = rig.water(10 * MINUTE);
    assert_ends_in(&rig.expect([Spill])[0], after);
}

#[test]
fn a_spill_stays_open_while_the_only_channel_that_showed_it_is_dead() {
    let mut rig = Rig::warm();
    rig.hold(10 * MINUTE, [0.0, 6000.0, 0.0, 0.0]);
    rig.play(HOUR, |_, readings| readings[1] = f32::NAN);
    let after = rig.water(10 * MINUTE);
    assert_ends_in(&rig.expect([Spill, ProbeFault(Fault::Dead)])[0], after);
}

#[test]
fn a_channel_that_never_had_a_reading_or_never_moved_raises_nothing() {
    let mut rig = Rig::new(MINUTE);
    rig.play(5 * DAY, |_, readings| readings[..3].copy_from_slice(&[f32::NAN, 0.0, 5.0]));
    assert_eq!(rig.findings, []);
}

#[test]
fn a_channel_that_dies_later_is_reported_though_another_is_dead_already() {
    let mut rig = Rig::warm();
    rig.play(HOUR, |_, readings| readings[0] = f32::NAN);
    rig.play(HOUR, |_, readings| *readings = [f32::NAN; 4]);
    let [_, rest] = rig.expect([ProbeFault(Fault::Dead); 2]);
    assert_eq!(rest.channels, ["b", "c", "d"]);
}

#[test]
fn a_sensor_that_flaps_two_hundred_times_is_a_handful_of_incidents() {
    let mut rig = Rig::in_a_sewer(MINUTE);
    for flap in 0..200 {
        rig.play((1 + flap % 5 * 9) * MINUTE, |_, readings| readings[1] = 0.0);
        rig.water((5 + flap % 7 * 20) * MINUTE);
    }
    let incidents = rig.incidents();
    assert!((1..=5).contains(&incidents.len()), "{incidents:#?}");
    assert!(incidents.iter().all(|incident| incident.cause == ProbeFault(Fault::Dead)));
}

#[test]
fn a_channel_that_comes_back_at_another_level_during_a_spill_does_not_hold_it_open() {
    let mut rig = Rig::warm();
    rig.play(HOUR, |_, readings| readings[1] = f32::NAN);
    rig.play(10 * MINUTE, |_, readings| {
        add(readings, SALT, 1.0);
        readings[1] = f32::NAN;
    });
    let after = rig.hold(10 * MINUTE, [0.0, 9000.0, 0.0, 0.0]);
    let [_, spill] = rig.expect([ProbeFault(Fault::Dead), Spill]);
    assert_eq!(spill.channels, ["a", "c"]);
    assert_ends_in(&spill, after);
}
