use super::*;

fn quiet_rig(sites: u64) -> Rig {
    let mut rig = Rig::with(&register(sites, HOUR));
    rig.rules.notices.repeat_every = Span(30 * DAY);
    rig
}

#[test]
fn a_gateway_is_silent_after_three_missed_heartbeats_and_no_longer_once_it_is_heard() {
    let (mut rig, gateway) = (quiet_rig(1), gateway(0));
    for _ in 0..3 {
        rig.beat(&gateway, heartbeat(80, None));
        rig.pass(3 * HOUR + 29 * MINUTE);
    }
    assert_eq!(rig.told(), NOTHING);
    rig.pass(DAY);
    assert_eq!(rig.told(), ["Gateway silent at s0"]);
    rig.write(|ledger| ledger.enrol(&register(1, HOUR)));
    rig.beat(&gateway, heartbeat(80, None));
    assert_eq!(rig.told(), ["Over: Gateway silent at s0"]);
    assert!(!rig.incident().needs_attention());
    rig.pass(3 * HOUR + 30 * MINUTE);
    assert_eq!(rig.told(), ["Gateway silent at s0"]);
}

#[test]
fn one_that_must_save_airtime_or_battery_is_given_longer() {
    let site = Site { heartbeat_every_s: Some(3600), ..Site::default() };
    let hours = |site: Site| site.patience(&Default::default()).as_secs_f64() / 3600.0;
    assert_eq!(hours(Site { spreading_factor: Some(9), ..site.clone() }), 3.5);
    assert_eq!(hours(Site { spreading_factor: Some(12), ..site.clone() }), 21.0);
    assert_eq!(
        hours(Site { spreading_factor: Some(12), health_every_s: Some(900), ..site.clone() }),
        0.875
    );
    assert_eq!(hours(Site { battery_percent: Some(25), ..site }), 7.0);
}

#[test]
fn one_that_is_never_heard_is_told_after_a_day_and_is_forgotten_when_it_leaves_the_register() {
    let mut rig = quiet_rig(1);
    rig.pass(DAY - MINUTE);
    assert_eq!(rig.told(), NOTHING);
    rig.pass(MINUTE);
    assert_eq!(rig.told(), ["Gateway never heard at s0"]);
    rig.write(|ledger| ledger.enrol(&Register::default()));
    rig.pass(5 * DAY);
    assert_eq!(rig.told(), ["Over: Gateway never heard at s0"]);
}

#[test]
fn what_a_site_has_open_ends_when_it_leaves_the_register() {
    let (mut rig, mut gateway) = (quiet_rig(1), gateway(0));
    let [_, named, _] = gateway.spill(rig.now, "AMMONIA");
    rig.alert(&mut gateway, &named);
    rig.write(|ledger| ledger.enrol(&Register::default()));
    assert_eq!(rig.told()[1], "Over: AMMONIA (93% sure) at s0");
}

#[test]
fn a_fleet_that_falls_silent_together_is_one_notice() {
    let mut rig = quiet_rig(40);
    (0..40).for_each(|number| rig.beat(&gateway(number), heartbeat(80, None)));
    rig.pass(5 * HOUR);
    assert_eq!(rig.told(), ["Many gateways silent"]);
    (0..40).for_each(|number| rig.beat(&gateway(number), heartbeat(80, None)));
    rig.pass(MINUTE);
    assert_eq!(rig.told(), ["Over: Many gateways silent"]);
}

#[test]
fn time_for_which_the_station_was_off_or_deaf_is_held_against_no_gateway() {
    let (mut rig, gateway) = (quiet_rig(1), gateway(0));
    rig.beat(&gateway, heartbeat(80, None));
    rig.pass(HOUR);
    rig.now += 3 * DAY;
    rig.pass(HOUR);
    assert_eq!(rig.told(), NOTHING);

    rig.deafness = Some(Deafness { since: rig.now, reason: "The broker is gone".into() });
    rig.pass(DAY);
    rig.deafness = None;
    rig.pass(HOUR);
    let deaf = "The station cannot hear its gateways";
    assert_eq!(rig.told(), [deaf.into(), format!("Over: {deaf}")]);
    rig.pass(35 * MINUTE);
    assert_eq!(rig.told(), ["Gateway silent at s0"]);
}

#[test]
fn health_that_the_broker_has_retained_is_no_sign_of_life() {
    let (mut rig, mut gateway) = (quiet_rig(1), gateway(0));
    let health = gateway.message(Body::Health(gateway.health(rig.now - 2 * HOUR, 80)));
    for _ in 0..4 {
        rig.publish(&health, true);
        rig.pass(HOUR);
    }
    assert_eq!(rig.told(), ["Gateway silent at s0"]);
    assert_eq!(rig.site("s0").battery_percent, Some(80));
}

#[test]
fn a_noisy_battery_is_low_once_by_either_link_until_it_is_swapped() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    for (turn, percent) in [40, 16, 15, 19, 14, 22, 9, 100].into_iter().enumerate() {
        let health = gateway.health(rig.now, percent);
        match turn % 2 {
            0 => rig.by_mqtt(&mut gateway, Body::Health(health)),
            _ => rig.beat(&gateway, heartbeat(percent, None)),
        }
        let expected = [(15, "Battery low at s0"), (100, "Over: Battery low at s0")];
        assert_eq!(
            rig.told(),
            Vec::from_iter(expected.iter().filter(|it| it.0 == percent).map(|it| it.1))
        );
        rig.pass(MINUTE);
    }
}

#[test]
fn few_days_are_low_too_and_a_late_report_does_not_bring_back_the_past() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    let old = gateway.message(Body::Health(gateway.health(rig.now, 90)));
    rig.pass(HOUR);
    let mut health = gateway.health(rig.now, 45);
    health.power.battery.as_mut().unwrap().days_left = Some(1.5);
    rig.by_mqtt(&mut gateway, Body::Health(health));
    rig.publish(&old, false);
    rig.beat(&gateway, heartbeat(42, None));
    assert_eq!(rig.told(), ["Battery low at s0"]);
    assert_eq!(rig.incident().facts.detail.unwrap(), "It fell to 42%, or about 1.4 days.");
}

#[test]
fn a_node_that_stays_dead_is_told_and_one_that_is_plugged_in_again_is_not() {
    let (mut rig, gateway) = (Rig::new(1), gateway(0));
    let well = heartbeat(80, None);
    let blind = Heartbeat { nodes_in_trouble: 1, first_in_trouble: Some(3), ..well };
    for (heartbeat, told) in [(blind, 0), (well, 0), (blind, 0), (blind, 0), (blind, 1), (well, 1)]
    {
        rig.pass(20 * MINUTE);
        rig.beat(&gateway, heartbeat);
        assert_eq!(rig.told().len(), told);
    }
    assert_eq!(
        rig.incident().facts.detail.unwrap(),
        "It reported that inlet gives no good samples."
    );
}
