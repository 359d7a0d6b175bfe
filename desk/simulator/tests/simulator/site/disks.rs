//! Power cuts, full disks and damaged files.

use super::*;

#[test]
fn a_restart_in_a_spill_brings_no_warm_up_and_no_second_alert() {
    let mut site = site(&[HOUR..2 * HOUR, 3 * HOUR + 10 * SECOND..4 * HOUR]);
    for minutes in [63, 20, 97] {
        site.run_for(minutes * MINUTE);
        restart(&mut site);
        assert_ne!(site.health().nodes[0].condition.as_deref(), Some("learning"));
    }
    site.run_for(2 * HOUR);
    let revisions = Vec::from_iter(outcomes(&site).iter().map(|incident| incident.revision));
    assert_eq!((phases(&site), revisions), (vec![Phase::Closed; 2], vec![2; 2]));
}

#[test]
fn after_a_long_gap_the_baseline_is_learned_again_and_the_gap_is_reported() {
    let mut site = site(&[10 * HOUR..100 * HOUR]);
    site.run_for(HOUR);
    site.cut_power();
    site.run_for(30 * HOUR);
    site.power_on();
    site.run_for(HOUR);
    assert_eq!((notices(&site), phases(&site)), (vec!["samples_lost", "gap"], vec![]));
    assert_eq!(site.health().nodes[0].condition.as_deref(), Some("watching"));
}

#[test]
fn a_cut_at_each_write_of_an_alert_leaves_one_incident_and_every_sample() {
    for (writes, seed) in (1..12).flat_map(|writes| (0..6).map(move |seed| (writes, seed))) {
        let mut site = Site::new(
            settings(&["inlet"]),
            vec![board(1, during(&[31 * MINUTE..41 * MINUTE]))],
            seed,
        );
        site.power_on();
        site.run_for(31 * MINUTE - SECOND);
        site.disk.contents().writes_left = Some(writes);
        site.run_for(15 * MINUTE);
        assert!(!site.is_on());
        site.power_on();
        site.run_for(10 * MINUTE);
        assert_eq!(phases(&site), [Phase::Closed], "cut at write {writes}");
        assert_all_stored(&mut site, 0, "inlet");
    }
}

#[test]
fn on_a_full_disk_alerts_leave_nothing_is_acknowledged_and_all_is_stored_afterwards() {
    let mut site = site(&[HOUR..HOUR + 20 * MINUTE]);
    site.run_for(50 * MINUTE);
    site.disk.contents().full = true;
    site.run_for(HOUR);
    assert_eq!((notices(&site), phases(&site)), (vec!["not_storing"], vec![Phase::Closed]));
    assert!(site.health().store.problem.is_some() && site.boards[0].held() >= 1800);
    assert!(sequences_sent(&site, true).len() >= 1000);
    site.disk.contents().full = false;
    site.run_for(6 * MINUTE);
    assert_eq!(notices(&site), ["not_storing", "storing_again"]);
    assert_all_stored(&mut site, 0, "inlet");
}

#[test]
fn an_incident_keeps_its_id_through_a_full_disk_and_a_power_cut_together() {
    for link in [Link::Up, Link::Down] {
        let mut site = site(&[HOUR..HOUR + 20 * MINUTE]);
        site.run_for(50 * MINUTE);
        (site.disk.contents().full, site.broker.link) = (true, link);
        site.run_for(15 * MINUTE);
        let id = site.health().open_incidents[0].incident;
        restart(&mut site);
        site.broker.link = Link::Up;
        site.run_for(HOUR);
        assert_eq!(
            Vec::from_iter(outcomes(&site).iter().map(|it| (it.incident, it.phase))),
            [(id, Phase::Closed)]
        );
    }
}

#[test]
fn weeks_on_a_full_disk_take_bounded_memory_and_the_loss_is_counted() {
    let mut site = site(&[]);
    site.run_for(HOUR);
    site.disk.contents().full = true;
    site.run_for(24 * 24 * HOUR);
    site.disk.contents().full = false;
    site.run_for(HOUR);
    assert!(site.health().nodes[0].dropped > 0);
    assert_all_counted(&mut site);
}

#[test]
fn undelivered_incidents_and_samples_outlive_the_table() {
    let mut site = site(&[HOUR..HOUR + 20 * MINUTE, 3 * HOUR..4 * HOUR]);
    site.broker.link = Link::Down;
    site.run_for(2 * HOUR);
    site.cut_power();
    site.disk.contents().table.clear();
    site.broker.link = Link::Up;
    site.power_on();
    site.run_for(3 * HOUR);
    assert_eq!((notices(&site), phases(&site)), (vec!["store_damaged"], vec![Phase::Closed; 2]));
    assert_all_stored(&mut site, 0, "inlet");
}

#[test]
fn of_a_damaged_slice_all_that_is_readable_is_kept_and_the_rest_is_reported() {
    // A block is 150 samples in about 200 bytes.
    type Damage = fn(&mut Vec<u8>);
    let damages: [(Damage, usize); 4] = [
        (|bytes| bytes[3000] ^= 4, 3400),
        (|bytes| bytes.truncate(bytes.len() / 2), 1500),
        (|bytes| bytes[..1000].iter_mut().skip(80).for_each(|byte| *byte = 0), 2700),
        (|bytes| bytes.fill(0), 0),
    ];
    for (damage, least_kept) in damages {
        let mut site = site(&[3 * HOUR..4 * HOUR]);
        site.run_for(2 * HOUR);
        flush(&mut site);
        site.cut_power();
        damage(
            &mut site.disk.contents().files.get_mut("inlet.000000000000.0.blocks").unwrap().bytes,
        );
        let kept = stored(&site, "inlet").len();
        assert!((least_kept..3601).contains(&kept), "{kept} kept");
        site.power_on();
        site.run_for(3 * HOUR);
        assert_eq!((notices(&site), phases(&site)), (vec!["samples_damaged"], vec![Phase::Closed]));
        assert_all_counted(&mut site);
    }
}

#[test]
fn an_incident_raised_on_a_full_disk_keeps_its_id_though_its_node_is_away_until_a_later_start() {
    let mut site = site(&[HOUR..HOUR + 20 * MINUTE]);
    site.run_for(50 * MINUTE);
    site.disk.contents().full = true;
    site.run_for(15 * MINUTE);
    (site.disk.contents().full, site.boards[0].port) = (false, None);
    restart(&mut site);
    site.run_for(10 * MINUTE);
    site.boards[0].port = Some(0);
    restart(&mut site);
    site.run_for(HOUR);
    assert_eq!(phases(&site), [Phase::Closed]);
}
