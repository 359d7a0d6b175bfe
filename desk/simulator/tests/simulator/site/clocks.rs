//! Wall clocks that are wrong, and node clocks that drift.

use spillwatch_messages::TimeQuality;

use super::*;

const DAY_MS: i64 = 86_400_000;

/// The worst error of any stored sample's time, and the qualities in the order that they occur.
fn times(site: &mut Site) -> (i64, Vec<TimeQuality>) {
    assert_all_stored(site, 0, "inlet");
    let stored = stored(site, "inlet");
    let errors = stored
        .iter()
        .zip(&site.boards[0].taken)
        .map(|(it, taken)| it.wall_ms - START_MS - taken.at.as_millis() as i64);
    let mut qualities = Vec::from_iter(stored.iter().map(|sample| sample.origin.time_quality));
    qualities.dedup();
    (errors.map(i64::abs).max().unwrap(), qualities)
}

#[test]
fn a_step_during_a_spill_moves_no_time_and_no_timer() {
    for step_ms in [-14 * DAY_MS, 365 * DAY_MS] {
        let mut site = site(&[HOUR..2 * HOUR]);
        site.run_for(HOUR + 10 * MINUTE);
        site.clock_error_ms = Some(step_ms);
        site.run_for(2 * HOUR);
        assert_eq!((phases(&site), notices(&site)), (vec![Phase::Closed], vec![]));
        assert!((3600..3900).contains(&outcomes(&site)[0].duration_s));
        assert_eq!(site.broker.bodies().filter(|body| matches!(body, Body::Health(_))).count(), 13);
        assert_eq!(times(&mut site), (0, vec![TimeQuality::Synchronised]));
    }
}

#[test]
fn times_from_1970_are_corrected_once_the_clock_is_set_even_across_restarts() {
    let mut site = Site::new(settings(&["inlet"]), vec![board(1, during(&[HOUR..2 * HOUR]))], 1);
    (site.clock_error_ms, site.broker.link) = (Some(-START_MS), Link::Down);
    site.power_on();
    site.run_for(3 * HOUR);
    assert_eq!(times(&mut site).1, [TimeQuality::Unsure]);
    site.clock_error_ms = Some(-START_MS - 3 * 3_600_000);
    restart(&mut site);
    site.run_for(HOUR + SECOND);
    let now = site.now();
    site.boards[0].reboot(now, 2);
    site.run_for(HOUR);
    site.clock_error_ms = None;
    site.run_for(MINUTE);
    site.broker.link = Link::Up;
    site.run_for(MINUTE);
    assert_eq!(times(&mut site), (0, vec![TimeQuality::Corrected, TimeQuality::Synchronised]));
    let incident = &outcomes(&site)[0];
    assert_eq!(
        (incident.onset.as_millisecond(), incident.time_quality),
        (START_MS + 3_600_000, TimeQuality::Corrected)
    );
    let notice = site.broker.notices().next().unwrap();
    assert_eq!(notice.time.as_millisecond(), START_MS + now.as_millis() as i64);
}

#[test]
fn a_node_carries_the_time_through_a_gateway_that_boots_in_1970() {
    let mut site = site(&[]);
    site.run_for(HOUR);
    site.cut_power();
    site.run_for(HOUR);
    site.clock_error_ms = Some(-START_MS - 2 * 3_600_000);
    site.power_on();
    site.run_for(HOUR);
    assert_eq!(times(&mut site), (0, vec![TimeQuality::Synchronised]));
}

#[test]
fn a_clock_that_is_set_by_hand_moves_earlier_times_and_leaves_them_unsure() {
    let mut site = Site::new(settings(&["inlet"]), vec![board(1, |_| false)], 1);
    site.clock_error_ms = Some(-400 * DAY_MS);
    site.power_on();
    site.run_for(HOUR);
    site.clock_error_ms = Some(0);
    site.run_for(HOUR);
    assert_eq!(times(&mut site), (0, vec![TimeQuality::Unsure]));
}

#[test]
fn a_node_whose_clock_is_half_a_percent_out_stays_within_seconds() {
    for (rate, clock_error_ms) in [(1.005, None), (0.995, None), (1.005, Some(0))] {
        let mut site = Site::new(settings(&["inlet"]), vec![board(1, |_| false)], 1);
        (site.boards[0].rate, site.clock_error_ms) = (rate, clock_error_ms);
        site.power_on();
        site.run_for(12 * HOUR);
        assert!(times(&mut site).0 <= 2000);
    }
}
