//! Times without readings, and maintenance.

use super::rig::*;
use crate::Cause::{ProbeFault, Spill};
use crate::{Condition, Fault, NoticeKind};

fn lift_out(_: f32, readings: &mut Readings) {
    *readings = readings.map(|reading| 0.01 * reading);
}

#[test]
fn the_drift_across_a_short_gap_raises_nothing() {
    let mut rig = Rig::new(1600);
    rig.cycle = 200.0;
    rig.water(DAY);
    for minutes in [1, 5, 15, 29] {
        rig.clock_ms += minutes * MINUTE;
        rig.water(HOUR);
    }
    assert_eq!(rig.findings, []);
}

#[test]
fn a_spill_that_begins_in_a_short_gap_is_caught() {
    let mut rig = Rig::in_a_sewer(1600);
    rig.clock_ms += 20 * MINUTE;
    let spill = rig.hold(MINUTE, SALT);
    assert_eq!(rig.expect([Spill])[0].alarm.row, spill.start + 2);
}

#[test]
fn after_a_long_gap_the_baseline_is_learned_again_with_a_notice() {
    for period in PERIODS {
        let mut rig = Rig::in_a_sewer(period);
        rig.clock_ms += 3 * HOUR;
        rig.hold(period, SALT);
        assert_eq!(rig.detector.condition(), Condition::Learning);
        rig.hold(10 * period, SALT);
        let [notice] = rig.notices()[..] else { panic!("{:?}", rig.findings) };
        assert_eq!(notice.kind, NoticeKind::Gap { ms: 3 * HOUR + period });
        rig.expect([]);
        rig.hold(3 * period, SALT.map(|effect| 2.0 * effect));
        rig.expect([Spill]);
    }
}

#[test]
fn a_spill_that_ended_in_a_long_gap_is_closed_and_not_taken_for_the_baseline() {
    let mut rig = Rig::warm();
    rig.hold(10 * MINUTE, SALT);
    rig.clock_ms += 2 * DAY;
    let after = rig.water(2 * MINUTE);
    assert_ends_in(&rig.expect([Spill])[0], after);
    assert_eq!(rig.notice_codes(), ["gap"]);
}

#[test]
fn a_change_of_period_raises_nothing() {
    let mut rig = Rig::new(SECOND);
    rig.cycle = 200.0;
    for period in [SECOND, 20 * MINUTE, 1600, MINUTE] {
        rig.period_ms = period;
        rig.water(DAY);
    }
    assert_eq!(rig.findings, []);
    rig.hold(5 * MINUTE, SALT.map(|effect| 2.0 * effect));
    rig.expect([Spill]);
}

#[test]
fn cleaning_the_probe_in_maintenance_raises_nothing_though_its_level_changes() {
    let mut rig = Rig::warm();
    rig.maintenance = true;
    rig.hold(5 * MINUTE, ACID);
    rig.play(40 * MINUTE, lift_out);
    assert_eq!(rig.detector.condition(), Condition::Maintenance);
    rig.maintenance = false;
    rig.hold(HOUR, SALT);
    assert_eq!(rig.findings, []);
    rig.hold(MINUTE, SALT.map(|effect| 2.0 * effect));
    rig.expect([Spill]);
}

#[test]
fn a_probe_that_is_left_out_after_maintenance_is_dry() {
    let mut rig = Rig::warm();
    rig.maintenance = true;
    rig.play(10 * MINUTE, lift_out);
    rig.maintenance = false;
    rig.play(10 * MINUTE, lift_out);
    rig.water(HOUR);
    rig.expect([ProbeFault(Fault::Dry)]);
}

#[test]
fn a_spill_stays_open_through_maintenance() {
    let mut rig = Rig::warm();
    rig.hold(10 * MINUTE, SALT);
    rig.maintenance = true;
    rig.water(10 * MINUTE);
    rig.maintenance = false;
    rig.hold(10 * MINUTE, SALT);
    let after = rig.water(10 * MINUTE);
    assert_ends_in(&rig.expect([Spill])[0], after);
}
