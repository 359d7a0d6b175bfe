//! Samples fall on a steady grid of ticks.

use crate::rig::c::{CClock, sw_clock_slept, sw_clock_ticks};
use crate::rig::{Rig, SECOND};

#[test]
fn the_time_that_a_reading_takes_does_not_add_up() {
    for mut rig in Rig::both(200) {
        rig.probe_ms = 730;
        rig.run(100 * SECOND);
        assert_eq!(rig.listen().ticks(), Vec::from_iter((0..100).map(|second| second * SECOND)));
    }
}

#[test]
fn a_probe_slower_than_the_period_misses_slots_and_stays_on_the_grid() {
    for mut rig in Rig::both(40) {
        rig.probe_ms = 1400;
        rig.run(8 * SECOND);
        let heard = rig.listen();
        assert_eq!(heard.ticks(), [0, 1000, 2000, 4000, 5000, 7000]);
        assert_eq!(heard.sequences(), Vec::from_iter(0..6));
    }
}

#[test]
fn sample_times_stay_right_as_the_ticks_pass_32_bits() {
    let start = (1 << 32) / SECOND * SECOND - 10 * SECOND;
    for mut rig in Rig::both(40) {
        rig.now = start;
        rig.run(30 * SECOND);
        assert_eq!(rig.listen().ticks(), Vec::from_iter((0..30).map(|it| start + it * SECOND)));
    }
}

#[test]
fn the_esp8266_clock_counts_sleep_by_the_rtc_and_outlasts_its_32_bit_microseconds() {
    // A cycle of 6.25 microseconds, for 1.5 s. The crystal's counter sees a little of each sleep.
    let (cycle_length, cycles, seen_us) = (25_600, 240_000, 3000);
    let (mut clock, mut micros) = (CClock::default(), 0_u32);
    for period in 0..100_000 {
        micros = micros.wrapping_add(100_000);
        assert_eq!(sw_clock_ticks(&mut clock, micros), period * 1600 + 100);
        micros = micros.wrapping_add(seen_us);
        sw_clock_slept(&mut clock, cycles, cycle_length, micros);
    }
}
