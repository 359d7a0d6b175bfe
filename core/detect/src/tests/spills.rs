//! Finding a spill, and finding its end.

use std::time::Duration;

use super::rig::*;
use crate::Cause::Spill;
use crate::{Condition, Detector, NoticeKind, Phase, Settings};

/// The distance between two sets of readings, in noises.
fn noises_apart(one: &[f32], other: &[f32]) -> f32 {
    let squares = one.iter().zip(other).zip(NOISE).map(|((a, b), noise)| ((a - b) / noise).powi(2));
    squares.sum::<f32>().sqrt()
}

#[test]
fn a_jump_is_raised_at_its_third_sample_and_closed_after_wash_out_at_any_period() {
    for period in PERIODS {
        let mut rig = Rig::in_a_sewer(period);
        let spill = rig.hold(2 * HOUR, SALT);
        assert_eq!(rig.detector.condition(), Condition::Spill);
        let wash_out = rig.wash_out(2 * HOUR, SALT);
        let after = rig.water(4 * HOUR);
        let [incident] = rig.expect([Spill]);
        assert_eq!((incident.onset.row, incident.alarm.row), (spill.start, spill.start + 2));
        assert_ends_in(&incident, wash_out.start..after.end);
        assert_eq!(rig.detector.condition(), Condition::Watching);
    }
}

#[test]
fn a_rise_over_half_an_hour_is_caught_at_any_period() {
    for period in PERIODS {
        let mut rig = Rig::in_a_sewer(period);
        let rise = rig.rise(30 * MINUTE, SALT);
        rig.hold(HOUR, SALT);
        rig.wash_out(4 * HOUR, SALT);
        rig.water(4 * HOUR);
        let [incident] = rig.expect([Spill]);
        assert!((rise.start..rise.end + 2).contains(&incident.alarm.row), "{incident:?}");
        assert!(incident.end.is_some(), "every {period} ms");
    }
}

#[test]
fn a_weak_slow_rise_is_measured_from_the_level_before_it() {
    for history in [HOUR, DAY] {
        let mut rig = Rig::new(1600);
        rig.water(history);
        let weak = SALT.map(|effect| 0.2 * effect);
        rig.rise(30 * MINUTE, weak);
        rig.hold(30 * MINUTE, weak);
        rig.expect([Spill]);
        assert!(noises_apart(&rig.detector.baseline(), &LEVELS) < 1.5);
    }
}

#[test]
fn a_spill_lists_the_channels_that_moved_strongest_first() {
    let mut rig = Rig::warm();
    rig.hold(MINUTE, [300.0, 0.0, -6000.0, 1200.0]);
    let [raised] = &rig.reported(Phase::Raised)[..] else { panic!("{:?}", rig.findings) };
    assert_eq!(raised.channels, ["c", "d", "a"]);
    assert!(raised.peak_strength > 1.0);
}

#[test]
fn units_change_nothing() {
    let rows = [1.0, 1.0 / 1024.0, -4096.0].map(|unit| {
        let mut rig = Rig::new(1600);
        for (ms, from, to) in [(HOUR, 0.0, 0.0), (5 * MINUTE, 0.0, 1.0), (HOUR, 0.0, 0.0)] {
            rig.play(ms, |share, readings| {
                add(readings, ACID, from + share * (to - from));
                *readings = readings.map(|reading| unit * reading);
            });
        }
        rig.expect([Spill])
    });
    assert_eq!([&rows[0], &rows[0]], [&rows[1], &rows[2]]);
}

#[test]
fn twice_the_sensitivity_catches_a_spill_of_half_the_strength() {
    let caught = [1.0, 2.0].map(|sensitivity| {
        let mut rig = Rig::with(1600, Settings { sensitivity, ..Settings::default() }, None);
        rig.water(HOUR);
        rig.hold(MINUTE, NOISE.map(|noise| 8.5 * noise));
        rig.incidents().len()
    });
    assert_eq!(caught, [0, 1]);
}

#[test]
fn a_second_spill_during_the_first_is_an_incident_of_its_own() {
    for period in PERIODS {
        let mut rig = Rig::in_a_sewer(period);
        rig.hold(3 * HOUR, SALT);
        let second = rig.play(2 * HOUR, |_, readings| {
            add(readings, SALT, 1.0);
            add(readings, ACID, 1.0);
        });
        let between = rig.hold(2 * HOUR, SALT);
        let after = rig.water(2 * HOUR);
        let [below, above] = rig.expect([Spill, Spill]);
        assert_eq!(above.alarm.row, second.start + 2);
        assert_eq!(above.channels[0], "d");
        assert_ends_in(&above, between);
        assert_ends_in(&below, after);
    }
}

#[test]
fn a_second_spill_in_the_wash_out_of_the_first_is_caught_and_both_close() {
    let mut rig = Rig::warm();
    rig.hold(10 * MINUTE, SALT);
    rig.play(10 * MINUTE, |share, readings| add(readings, SALT, 1.0 - 0.7 * share));
    let second = rig.hold(10 * MINUTE, SALT);
    let after = rig.water(10 * MINUTE);
    let [below, above] = rig.expect([Spill, Spill]);
    assert_eq!(above.alarm.row, second.start + 2);
    assert_ends_in(&above, after.clone());
    assert_ends_in(&below, after);
}

#[test]
fn a_spill_in_stages_with_an_unsteady_plateau_is_one_incident() {
    let mut rig = Rig::warm();
    rig.play(3 * MINUTE, |_, readings| add(readings, ACID, 0.2));
    rig.play(3 * MINUTE, |share, readings| add(readings, SALT, 0.2 + 0.8 * share));
    rig.play(30 * MINUTE, |share, readings| {
        add(readings, SALT, 1.0 + 0.1 * (5.0 * share).fract());
        readings[3] += 200.0 * share;
    });
    rig.expect([Spill]);
}

#[test]
fn ever_more_spills_on_top_of_each_other_are_each_raised() {
    let mut rig = Rig::warm();
    for dose in [1.0, 3.0, 9.0, 27.0, 81.0] {
        rig.hold(20 * MINUTE, SALT.map(|effect| dose * effect));
    }
    assert_eq!(rig.detector.open_incidents().len(), 3);
    rig.water(10 * MINUTE);
    assert!(rig.expect([Spill; 5]).iter().all(|incident| incident.end.is_some()));
}

#[test]
fn a_signal_that_hovers_at_the_threshold_for_an_hour_with_a_restart_is_one_incident() {
    let mut rig = Rig::warm();
    let hover = |share: f32, readings: &mut Readings| {
        add(readings, NOISE, 11.0 + 2.5 * (40.0 * share).cos());
    };
    rig.play(30 * MINUTE, hover);
    rig.restart();
    rig.play(30 * MINUTE, hover);
    let after = rig.water(10 * MINUTE);
    let [incident] = rig.expect([Spill]);
    assert!(incident.peak_strength < 2.0, "{incident:?}");
    assert_ends_in(&incident, after);
}

#[test]
fn a_spill_of_six_hours_stays_open_and_closes_though_the_day_has_moved_on() {
    for (period, hour) in [(1600, 0), (1600, 9), (MINUTE, 3), (MINUTE, 9), (20 * MINUTE, 9)] {
        let mut rig = Rig::in_a_sewer(period);
        rig.water(hour * HOUR);
        let before = rig.detector.baseline();
        let weak = SALT.map(|effect| 0.4 * effect);
        rig.hold(6 * HOUR, weak);
        assert!(noises_apart(&rig.detector.baseline(), &before) < 8.0);
        let after = rig.water(2 * HOUR);
        rig.water(4 * HOUR);
        let [incident] = rig.expect([Spill]);
        assert_ends_in(&incident, after);
        assert_eq!(rig.notice_codes(), [""; 0]);
    }
}

#[test]
fn water_that_changes_for_good_is_one_incident_and_one_notice_and_a_later_spill_is_caught() {
    for period in [1600, MINUTE, 20 * MINUTE] {
        let mut rig = Rig::in_a_sewer(period);
        rig.hold(DAY, SALT);
        let [change] = rig.expect([Spill]);
        let [notice] = rig.notices()[..] else { panic!("{:?}", rig.findings) };
        let kind = NoticeKind::Rebaselined { incident: change.number, after_ms: 12 * HOUR };
        assert_eq!((&notice.kind, Some(notice.at)), (&kind, change.end));
        let later = rig.hold(HOUR, SALT.map(|effect| 0.5 * effect));
        assert_eq!(rig.expect([Spill, Spill])[1].alarm.row, later.start + 2);
    }
}

#[test]
fn water_that_becomes_restless_for_good_is_one_incident_too() {
    let settings = Settings { rebaseline_after: Duration::from_hours(1), ..Settings::default() };
    let mut rig = Rig::with(1600, settings, None);
    rig.water(HOUR);
    rig.play(5 * HOUR, |_, readings| {
        *readings = std::array::from_fn(|c| LEVELS[c] + 30.0 * (readings[c] - LEVELS[c]));
    });
    rig.expect([Spill]);
    assert_eq!(rig.notice_codes(), ["rebaselined"]);
}

#[test]
fn a_long_spill_does_not_list_the_channels_that_only_followed_the_daily_cycle() {
    let mut rig = Rig::with(MINUTE, Settings::default(), None);
    rig.cycle = 30.0;
    rig.water(2 * DAY);
    rig.hold(6 * HOUR, [600.0, 0.0, 0.0, 0.0]);
    assert_eq!(rig.expect([Spill])[0].channels, ["a"]);
}

#[test]
fn changing_the_channels_closes_what_is_open_and_keeps_counting() {
    let mut rig = Rig::warm();
    let spill = rig.hold(MINUTE, SALT);
    rig.detector.close_all(&mut rig.findings);
    let [closed] = rig.expect([Spill]);
    assert_ends_in(&closed, spill.end - 1..spill.end);
    let other = Detector::resume(&channels()[..2], &rig.settings, None, rig.detector.state());
    assert_eq!((other.condition(), other.baseline().len()), (Condition::Learning, 2));
    rig.water(HOUR);
    rig.hold(MINUTE, SALT);
    assert_eq!(rig.expect([Spill, Spill])[1].number, 2);
}
