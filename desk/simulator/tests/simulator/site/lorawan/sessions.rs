use std::collections::BTreeSet;

use spillwatch_lorawan::Session;

use super::*;

fn fixed_site(spilling: impl Fn(Duration) -> bool + 'static, fair_use: bool) -> Site {
    let session = Session {
        rx_delay_s: 5,
        rx2_rate: Some(3),
        ..Session::new(0x2601_1234, Key([1; 16]), Key([2; 16]))
    };
    let fixed = LoraSettings {
        activation: Activation::Abp(session.clone()),
        fair_use,
        heartbeat_every: 5 * MINUTE,
        ..lora(Region::Eu868)
    };
    let mut site = lora_site(fixed, spilling, 1);
    air(&mut site).network.session = Some(session);
    site
}

/// Among all the frames that left, heard or not. The runs are too short for a counter's low half to come round.
#[track_caller]
fn assert_nothing_reused(site: &mut Site) {
    let frames = &air(site).sent;
    let marks = frames.iter().map(|it| {
        if it.frame[0] == 0 {
            it.frame[17..19].to_vec()
        } else {
            [&it.frame[1..5], &it.frame[6..8]].concat()
        }
    });
    assert_eq!(BTreeSet::from_iter(marks).len(), frames.len());
    network(site);
}

#[test]
fn after_a_power_cut_it_goes_on_without_joining_and_still_hears_the_second_window_at_five_seconds()
{
    let mut site = lora_site(lora(Region::Eu868), during(&[2 * HOUR..3 * HOUR]), 1);
    air(&mut site).network.answers_in_rx2 = true;
    site.power_on();
    site.run_for(HOUR);
    restart(&mut site);
    site.run_for(HOUR + 30 * MINUTE);
    assert_eq!((network(&site).nonces.len(), alerts(&site).len()), (1, 1));
}

#[test]
fn a_power_cut_at_each_step_of_a_join_reuses_no_nonce_and_no_counter() {
    for (writes, seconds) in
        (1..16).map(|writes| (Some(writes), 60)).chain((0..14).map(|seconds| (None, seconds)))
    {
        let mut site = lora_site(lora(Region::Eu868), during(&[HOUR..2 * HOUR]), 1);
        site.disk.contents().writes_left = writes;
        site.power_on();
        site.run_for(seconds * SECOND);
        restart(&mut site);
        site.run_for(HOUR + MINUTE);
        assert_eq!(alerts(&site).len(), 1, "cut at write {writes:?}, or after {seconds} s");
        assert_nothing_reused(&mut site);
    }
}

#[test]
fn power_cuts_around_frame_counter_65_535_reuse_none_and_the_next_frame_is_accepted() {
    let mut site = fixed_site(|_| false, false);
    let mut chance = StdRng::seed_from_u64(1);
    site.power_on();
    // Each restart skips the counters that were reserved, which is the quickest way there.
    while network(&site).uplinks.last().is_none_or(|uplink| uplink.counter < 66_500) {
        let is_near = network(&site).uplinks.last().is_some_and(|uplink| uplink.counter > 64_500);
        site.disk.contents().writes_left = is_near.then(|| chance.random_range(1..8));
        site.run_for(6 * MINUTE);
        restart(&mut site);
    }
    let sent = air(&mut site).sent.len();
    assert_eq!(network(&site).uplinks.len(), sent);
    assert!(network(&site).uplinks.is_sorted_by(|one, next| one.counter < next.counter));
}

#[test]
fn alerts_leave_on_a_full_disk_even_after_a_restart_and_on_a_read_only_one_until_a_restart() {
    for read_only in [false, true] {
        let mut site =
            running(Region::Eu868, &[2, 4].map(|hour| hour * HOUR..hour * HOUR + 10 * MINUTE));
        site.run_for(HOUR + 30 * MINUTE);
        (site.disk.contents().full, site.disk.contents().read_only) = (true, read_only);
        site.run_for(90 * MINUTE);
        restart(&mut site);
        site.run_for(2 * HOUR);
        let incidents = BTreeSet::from_iter(
            alerts(&site).iter().map(|(frame, it)| (frame.at.as_secs() - it.age_s + 60) / 3600),
        );
        assert_eq!(Vec::from_iter(incidents), if read_only { vec![2] } else { vec![2, 4] });
        assert_eq!(site.health().links[0].up, !read_only);
        assert_nothing_reused(&mut site);
    }
}

#[test]
fn a_damaged_ledger_reuses_no_counter_and_with_no_spare_left_a_fixed_session_stays_silent() {
    for (zeroed, table_lost, sends) in
        [(100, false, true), (usize::MAX, false, true), (usize::MAX, true, false), (0, true, false)]
    {
        let mut site = fixed_site(during(&[3 * HOUR..4 * HOUR]), true);
        site.power_on();
        site.run_for(2 * HOUR);
        site.cut_power();
        site.disk
            .contents()
            .files
            .get_mut("lorawan")
            .unwrap()
            .bytes
            .iter_mut()
            .take(zeroed)
            .for_each(|byte| *byte = 0);
        site.disk.contents().table.retain(|_, _| !table_lost);
        site.disk.contents().files.retain(|name, _| zeroed > 0 || name != "lorawan");
        site.power_on();
        restart(&mut site);
        site.run_for(HOUR + MINUTE);
        assert_eq!((!alerts(&site).is_empty(), site.health().links[0].up), (sends, sends));
        assert_nothing_reused(&mut site);
    }
}

#[test]
fn an_undelivered_alert_outlives_the_table() {
    let mut site = running(Region::Eu868, &[HOUR..2 * HOUR]);
    site.run_for(MINUTE);
    air(&mut site).outage = true;
    site.run_for(HOUR);
    site.cut_power();
    site.disk.contents().table.clear();
    air(&mut site).outage = false;
    site.power_on();
    site.run_for(MINUTE);
    assert_eq!(alerts(&site).len(), 1);
}

#[test]
fn a_forgotten_session_is_renewed_within_minutes_of_an_alert_or_within_two_days_with_none() {
    for (spills, patience) in [(vec![3 * HOUR..4 * HOUR], 2 * HOUR + 8 * MINUTE), (vec![], 2 * DAY)]
    {
        let mut site = running(Region::Eu868, &spills);
        site.run_for(HOUR);
        air(&mut site).network.session = None;
        site.run_for(patience);
        assert_eq!((network(&site).nonces.len(), alerts(&site).is_empty()), (2, spills.is_empty()));
        assert!(site.health().links[0].up);
    }
}

#[test]
fn joins_back_off_and_neither_restarts_nor_clock_steps_refill_the_budget() {
    let mut site = lora_site(lora(Region::Eu868), every(2 * HOUR), 1);
    air(&mut site).outage = true;
    for hour in 0..96 {
        site.clock_error_ms = Some(hour * 86_400_000);
        restart(&mut site);
        site.run_for(HOUR);
    }
    assert_within_limits(&site);
    let last = air(&mut site).sent.last().unwrap().at;
    assert!(last > 2 * DAY && site.health().links[0].problem.as_deref() == Some("not joined"));
}

#[test]
fn time_spent_switched_off_is_credited_by_the_node_s_ticks() {
    let mut site = running(Region::Eu868, &[]);
    for _ in 0..48 {
        site.run_for(MINUTE);
        flush(&mut site);
        site.cut_power();
        site.run_for(59 * MINUTE);
        site.power_on();
    }
    assert!((20..=25).contains(&heartbeats(&site).len()), "{} heartbeats", heartbeats(&site).len());
    assert_within_limits(&site);
}

#[test]
fn restarts_do_not_cut_the_pause_between_joins_and_a_corrected_key_or_a_new_region_does() {
    let mut site = lora_site(lora(Region::Eu868), |_| false, 1);
    air(&mut site).outage = true;
    for _ in 0..20 {
        restart(&mut site);
        site.run_for(2 * SECOND);
    }
    assert_eq!(Vec::from_iter(air(&mut site).sent.iter().map(|it| it.at)), [Duration::ZERO]);
    site.run_for(HOUR);
    air(&mut site).outage = false;
    for region in [Region::In865, Region::As923] {
        (site.settings.lora, air(&mut site).network) =
            (Some(lora(region)), Network::new(&plan(region), CREDENTIALS.app_key));
        restart(&mut site);
        site.run_for(MINUTE);
        assert_eq!(network(&site).nonces.len(), 1);
    }
}

#[test]
fn with_the_whole_state_lost_no_join_nonce_comes_again() {
    let mut site = running(Region::Eu868, &[]);
    site.run_for(HOUR);
    site.cut_power();
    site.disk.contents().files.remove("lorawan");
    site.disk.contents().table.clear();
    site.power_on();
    site.run_for(MINUTE);
    assert_eq!(network(&site).nonces.len(), 2);
}
