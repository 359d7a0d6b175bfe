//! The pulses on the wake line.

use spillwatch_wire::Message;

use crate::rig::{CLEAN, FOUL, HOUR, MINUTE, Rig, SECOND, limit_orders};

fn pauses_in_seconds(rig: &Rig) -> Vec<u64> {
    rig.pulses.windows(2).map(|pair| (pair[1].start - pair[0].start) / SECOND).collect()
}

#[test]
fn a_pulse_is_brief_even_with_a_slow_probe() {
    for mut rig in Rig::both_left_with(limit_orders()) {
        rig.probe_ms = 1400;
        rig.run_in(FOUL, MINUTE);
        let lengths = Vec::from_iter(rig.pulses.iter().map(|pulse| pulse.end - pulse.start));
        assert_eq!(lengths, [300; 3]);
    }
}

#[test]
fn the_line_is_never_pulled_while_the_gateway_is_on() {
    for mut rig in Rig::both(40) {
        rig.order(limit_orders());
        rig.run_in(FOUL, HOUR);
        assert!(rig.status().tripped);
        assert_eq!(rig.pulses, []);
    }
}

#[test]
fn a_pulse_ends_as_soon_as_the_gateway_is_on() {
    for mut rig in Rig::both_left_with(limit_orders()) {
        rig.run_in(FOUL, 2100);
        rig.switch(true);
        assert_eq!(rig.pulses, vec![rig.now - 100..rig.now]);
    }
}

#[test]
fn pulses_repeat_with_growing_pauses_until_the_gateway_is_on_and_cost_one_wake() {
    for mut rig in Rig::both_left_with(limit_orders()) {
        rig.run_in(FOUL, 17 * MINUTE);
        rig.switch(true);
        rig.run(HOUR);
        assert_eq!(pauses_in_seconds(&rig), [10, 20, 40, 80, 160, 320, 320]);
        assert_eq!(rig.status().spill_wakes, 1);
    }
}

#[test]
fn a_new_trip_does_not_sit_out_a_long_pause() {
    for mut rig in Rig::both_left_with(limit_orders()) {
        rig.run_in(FOUL, 10 * SECOND);
        rig.run_in(CLEAN, 11 * MINUTE);
        rig.pulses.clear();
        rig.run_in(FOUL, 3 * SECOND);
        assert_eq!(rig.pulses.len(), 1);
    }
}

#[test]
fn a_trip_while_the_gateway_shuts_down_wakes_it_once_its_power_has_settled() {
    for mut rig in Rig::both_left_with(limit_orders()) {
        rig.switch(true);
        rig.run_in(FOUL, 20 * SECOND);
        let off = rig.now;
        rig.switch(false);
        rig.run(5 * SECOND);
        assert_eq!(rig.pulses, vec![off + 2000..off + 2300]);
    }
}

#[test]
fn a_trip_is_answered_only_when_its_own_sample_is_stored() {
    for mut rig in Rig::both_left_with(limit_orders()) {
        rig.switch(true);
        rig.run_in(FOUL, 3 * SECOND);
        rig.tell(Message::Stored { before: rig.taken - 1 });
        assert!(rig.status().tripped);
        rig.tell(Message::Stored { before: rig.taken });
        assert!(!rig.listen().statuses[0].tripped);
        rig.switch(false);
        rig.run(HOUR);
        assert_eq!(rig.pulses, []);
    }
}

#[test]
fn a_backlog_that_is_seven_eighths_full_wakes_the_gateway() {
    for mut rig in Rig::both(80) {
        rig.switch(false);
        rig.run(75 * SECOND);
        assert_eq!(rig.pulses, vec![69_000..69_300]);
        assert_eq!(rig.visit().backlog_wakes, 1);
    }
}
