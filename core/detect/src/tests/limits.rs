//! Plain limits.

use super::rig::*;
use crate::{Cause, Fault, Limit, Settings};

/// The first channel, which rests at 900, must stay between 880 and 1000.
fn limited() -> Rig {
    let limit = |channel: &str, below, above| Limit { channel: channel.into(), below, above };
    let limits = vec![
        limit("A", Some(880.0), None),
        limit("a", None, Some(1000.0)),
        limit("elsewhere", Some(1e9), None),
    ];
    Rig::with(1600, Settings { limits, ..Settings::default() }, None)
}

#[test]
fn a_limit_is_raised_at_the_third_sample_past_it_even_while_learning() {
    for (level, excess) in [(850.0, 30.0), (1200.0, 200.0)] {
        let mut rig = limited();
        rig.water(5 * 1600);
        let past = rig.play(10 * 1600, |_, readings| readings[0] = level);
        let [incident] = rig.expect([Cause::Limit]);
        assert_eq!((incident.onset.row, incident.alarm.row), (past.start, past.start + 2));
        assert_eq!((incident.peak_strength, incident.channels), (excess, vec!["a".into()]));
    }
}

#[test]
fn a_reading_that_hovers_at_a_limit_with_a_restart_is_one_incident() {
    let mut rig = limited();
    rig.water(HOUR);
    rig.hold(30 * MINUTE, [-19.0, 0.0, 0.0, 0.0]);
    rig.restart();
    rig.hold(30 * MINUTE, [-19.0, 0.0, 0.0, 0.0]);
    let after = rig.water(6 * MINUTE);
    assert_ends_in(&rig.expect([Cause::Limit])[0], after);
}

#[test]
fn a_spike_a_dead_channel_and_maintenance_cross_no_limit() {
    let mut rig = limited();
    rig.water(HOUR);
    rig.hold(2 * 1600, SALT);
    rig.water(MINUTE);
    rig.play(10 * MINUTE, |_, readings| readings[0] = 0.0);
    rig.water(10 * MINUTE);
    rig.maintenance = true;
    rig.hold(10 * MINUTE, SALT);
    rig.expect([Cause::ProbeFault(Fault::Dead)]);
}

#[test]
fn a_channel_that_is_pinned_past_a_limit_has_crossed_it() {
    let mut rig = limited();
    rig.water(HOUR);
    rig.play(10 * MINUTE, |_, readings| readings[0] = 4095.0);
    rig.expect([Cause::Limit, Cause::ProbeFault(Fault::Saturated)]);
}
