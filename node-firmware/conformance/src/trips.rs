//! What trips a node. The two watch for spills in different ways, so these cases are clear ones.

use spillwatch_wire::{GAP, Orders};

use crate::rig::{CLEAN, FOUL, HOUR, MINUTE, ROOMY, Rig, SECOND, limit_orders};

fn trips_in(rig: &mut Rig, water: i16, ms: u64) -> bool {
    rig.pulses.clear();
    rig.run_in(water, ms);
    let tripped = rig.visit().tripped;
    assert_eq!(tripped, !rig.pulses.is_empty());
    tripped
}

#[test]
fn a_limit_trips_on_the_third_reading_outside_it_and_gaps_do_not_count() {
    for mut rig in Rig::both_left_with(limit_orders()) {
        assert!(!trips_in(&mut rig, FOUL, 2 * SECOND));
        assert!(!trips_in(&mut rig, CLEAN, SECOND));
        assert!(!trips_in(&mut rig, -100, 2 * SECOND));
        assert!(!trips_in(&mut rig, GAP, MINUTE));
        rig.run_in(-100, SECOND);
        assert!(rig.visit().tripped);
    }
}

#[test]
fn a_limit_trips_again_only_after_five_minutes_inside_it() {
    for mut rig in Rig::both_left_with(limit_orders()) {
        assert!(trips_in(&mut rig, FOUL, MINUTE));
        assert!(!trips_in(&mut rig, CLEAN, 5 * MINUTE));
        assert!(!trips_in(&mut rig, FOUL, MINUTE));
        assert!(!trips_in(&mut rig, CLEAN, 5 * MINUTE + SECOND));
        assert!(trips_in(&mut rig, FOUL, MINUTE));
    }
}

#[test]
fn each_clear_spill_trips_once_and_clean_water_never() {
    for mut rig in Rig::both_left_with(Orders::default()) {
        for _ in 0..2 {
            assert!(!trips_in(&mut rig, CLEAN, HOUR));
            assert!(trips_in(&mut rig, FOUL, 30 * SECOND));
            assert!(!trips_in(&mut rig, FOUL, 15 * MINUTE));
        }
    }
}

#[test]
fn a_node_that_never_had_orders_still_wakes_the_gateway_for_a_spill() {
    for mut rig in Rig::both(ROOMY) {
        rig.switch(false);
        assert!(!trips_in(&mut rig, CLEAN, 10 * MINUTE));
        assert!(trips_in(&mut rig, FOUL, 30 * SECOND));
    }
}

#[test]
fn a_probe_that_settles_after_the_boot_is_no_spill() {
    for mut rig in Rig::both(ROOMY) {
        rig.switch(false);
        assert!(!trips_in(&mut rig, FOUL, 10 * SECOND));
        assert!(!trips_in(&mut rig, CLEAN, HOUR));
    }
}

#[test]
fn a_bubble_or_a_probe_that_gives_nothing_is_no_spill() {
    for mut rig in Rig::both_left_with(Orders::default()) {
        for (water, ms) in [(FOUL, SECOND), (CLEAN, MINUTE), (GAP, MINUTE), (CLEAN, MINUTE)] {
            assert!(!trips_in(&mut rig, water, ms));
        }
    }
}

#[test]
fn the_sensitivity_decides_whether_a_small_change_trips() {
    for (sensitivity, trips) in [(10, false), (100, true)] {
        for mut rig in Rig::both_left_with(Orders { sensitivity, ..Orders::default() }) {
            assert_eq!(trips_in(&mut rig, CLEAN + 150, MINUTE), trips);
        }
    }
}

#[test]
fn a_change_that_outlasts_the_ordered_time_becomes_the_baseline() {
    for (rebaseline_after_s, has_become_it) in [(1800, true), (7200, false)] {
        for mut rig in Rig::both_left_with(Orders { rebaseline_after_s, ..Orders::default() }) {
            assert!(trips_in(&mut rig, FOUL, MINUTE));
            assert!(!trips_in(&mut rig, FOUL, HOUR));
            assert_eq!(trips_in(&mut rig, CLEAN, MINUTE), has_become_it);
        }
    }
}

#[test]
fn nothing_trips_in_maintenance_and_the_watch_goes_on_after_it() {
    for mut rig in Rig::both_left_with(Orders::default()) {
        let maintenance_until = rig.now + 20 * MINUTE;
        rig.order(Orders { maintenance_until, sensitivity: 100, ..limit_orders() });
        assert!(!trips_in(&mut rig, FOUL, 10 * MINUTE));
        // The cleaned probe reads lower.
        assert!(!trips_in(&mut rig, CLEAN / 2, HOUR));
        assert!(trips_in(&mut rig, 1900, MINUTE));
    }
}
