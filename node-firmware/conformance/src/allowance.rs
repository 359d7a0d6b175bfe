//! Each wake costs charge, so there are only so many.

use spillwatch_wire::{Orders, Status};

use crate::rig::{CLEAN, FOUL, HOUR, MINUTE, Rig, SECOND, limit_orders};

/// For spills, for the backlog, and withheld.
fn wakes(status: Status) -> [u32; 3] {
    [status.spill_wakes, status.backlog_wakes, status.withheld_wakes]
}

/// With a gateway that answers every pulse.
fn run_attended(rig: &mut Rig, water: i16, ms: u64) {
    for _ in 0..ms / (10 * SECOND) {
        rig.run_in(water, 10 * SECOND);
        if rig.pulses.pop().is_some() {
            rig.visit();
        }
    }
}

fn cross_the_limit_every_ten_minutes(rig: &mut Rig, ms: u64) {
    for _ in 0..ms / (10 * MINUTE) {
        run_attended(rig, FOUL, MINUTE);
        run_attended(rig, CLEAN, 9 * MINUTE);
    }
}

#[test]
fn a_bad_probe_gets_four_wakes_in_a_row_and_then_one_every_three_hours() {
    for mut rig in Rig::both_left_with(limit_orders()) {
        cross_the_limit_every_ten_minutes(&mut rig, 2 * HOUR);
        assert_eq!(wakes(rig.visit()), [4, 0, 1]);
        cross_the_limit_every_ten_minutes(&mut rig, 24 * HOUR);
        assert_eq!(wakes(rig.visit())[0], 4 + 8);
    }
}

#[test]
fn a_withheld_trip_wakes_the_gateway_once_the_allowance_is_back() {
    for mut rig in Rig::both_left_with(Orders { wakes_a_day: 1, ..limit_orders() }) {
        cross_the_limit_every_ten_minutes(&mut rig, 20 * MINUTE);
        rig.run(23 * HOUR);
        assert_eq!(rig.pulses, []);
        run_attended(&mut rig, CLEAN, HOUR);
        assert_eq!(wakes(rig.visit()), [2, 0, 1]);
    }
}

#[test]
fn backlog_wakes_leave_the_allowance_for_spills_whole() {
    for mut rig in Rig::both(800) {
        rig.order(Orders { wakes_a_day: 1, ..limit_orders() });
        rig.switch(false);
        run_attended(&mut rig, CLEAN, HOUR);
        run_attended(&mut rig, FOUL, 10 * SECOND);
        assert_eq!(wakes(rig.visit()), [1, 5, 0]);
    }
}

#[test]
fn spills_that_spend_their_allowance_do_not_hold_up_a_backlog_wake() {
    for mut rig in Rig::both(1600) {
        rig.order(Orders { wakes_a_day: 1, ..limit_orders() });
        rig.switch(false);
        cross_the_limit_every_ten_minutes(&mut rig, 30 * MINUTE);
        assert_eq!(wakes(rig.visit()), [1, 1, 1]);
    }
}

#[test]
fn a_gateway_that_cannot_store_is_woken_only_twice_for_each_backlog() {
    for mut rig in Rig::both_with(200, 200) {
        for _ in 0..100 {
            rig.switch(false);
            rig.run(10 * SECOND);
            rig.switch(true);
        }
        assert_eq!(rig.pulses.len(), 10);
    }
}

#[test]
fn with_no_wakes_a_day_neither_a_trip_nor_a_full_backlog_pulls_the_line() {
    for mut rig in Rig::both(40) {
        rig.order(Orders { wakes_a_day: 0, ..limit_orders() });
        rig.switch(false);
        rig.run_in(FOUL, HOUR);
        assert_eq!(rig.pulses, []);
        assert_eq!(rig.visit(), Status { orders: 1, ..Status::default() });
    }
}
