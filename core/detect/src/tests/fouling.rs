//! Changes that are too slow for a baseline to notice.

use super::rig::*;
use crate::NoticeKind;

const COATING: Readings = [0.0, -6000.0, 0.0, 0.0];

fn fouled() -> Rig {
    let mut rig = Rig::in_a_sewer(5 * MINUTE);
    rig.rise(30 * DAY, COATING);
    rig.hold(10 * DAY, COATING);
    rig
}

fn service(rig: &mut Rig) {
    rig.maintenance = true;
    rig.water(30 * MINUTE);
    rig.maintenance = false;
}

#[test]
fn a_level_that_creeps_far_from_the_first_day_asks_once_for_cleaning() {
    let mut rig = fouled();
    service(&mut rig);
    rig.water(10 * DAY);
    rig.expect([]);
    let [notice] = rig.notices()[..] else { panic!("{:?}", rig.findings) };
    assert_eq!(notice.kind, NoticeKind::NeedsCleaning { channels: vec!["b".into()] });
    // The level has lost 30% after 19 days, and it takes three far days.
    assert_eq!(notice.at.clock_ms / DAY, 22);
}

#[test]
fn cleaning_that_does_not_help_is_asked_for_again() {
    let mut rig = fouled();
    service(&mut rig);
    rig.hold(5 * DAY, COATING);
    assert_eq!(rig.notice_codes(), ["needs_cleaning"; 2]);
}

#[test]
fn noise_that_creeps_far_from_the_first_day_asks_for_cleaning() {
    let mut rig = Rig::new(5 * MINUTE);
    rig.play(30 * DAY, |share, readings| readings[3] += 6.0 * share * (readings[3] - LEVELS[3]));
    let [notice] = rig.notices()[..] else { panic!("{:?}", rig.findings) };
    assert_eq!(notice.kind, NoticeKind::NeedsCleaning { channels: vec!["d".into()] });
}

#[test]
fn a_wet_weekend_is_not_fouling() {
    let mut rig = Rig::in_a_sewer(5 * MINUTE);
    rig.play(3 * DAY, |share, readings| {
        add(readings, COATING, (share * std::f32::consts::PI).sin())
    });
    rig.water(5 * DAY);
    assert!(!rig.notice_codes().contains(&"needs_cleaning"));
}
