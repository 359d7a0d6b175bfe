use jiff::tz::TimeZone;

use super::*;
use crate::ledger::{REPUBLISH, waiting};
use crate::store::find::Only;

fn harmless(incident: spillwatch_messages::Incident) -> spillwatch_messages::Incident {
    spillwatch_messages::Incident { urgent: false, ..incident }
}

#[test]
fn each_change_is_told_once_by_whichever_link_brings_it() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    for revision in gateway.spill(rig.now, "AMMONIA") {
        rig.alert_by_lorawan(&gateway, &revision);
        rig.alert(&mut gateway, &revision);
        rig.alert(&mut gateway, &revision);
    }
    let expected = [
        "Spill, not yet named at s0",
        "Update: AMMONIA (93% sure) at s0",
        "Over: AMMONIA (93% sure) at s0",
    ];
    assert_eq!(rig.told(), expected);
}

#[test]
fn a_notice_says_where_what_and_how_long_ago_at_the_time_of_sending() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    let [_, named, _] = gateway.spill(rig.now - 5 * MINUTE, "AMMONIA\r\nBcc: x");
    rig.alert(&mut gateway, &named);
    assert_eq!(
        rig.notices(PAGER)[0].text(rig.now + 2 * HOUR, &TimeZone::UTC),
        "AMMONIA\u{fffd}\u{fffd}Bcc: x (93% sure) at s0, simulated, node inlet: 2 Mill Lane\n\
         It began 2 h 5 min ago (2026-12-31 23:55 UTC), and goes on.\n\
         Nobody has acknowledged it yet.\n\
         http://station/incidents/1"
    );
}

#[test]
fn it_repeats_until_someone_acknowledges_even_when_it_is_over() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    let [.., closed] = gateway.spill(rig.now, "AMMONIA");
    rig.alert(&mut gateway, &closed);
    assert_eq!(rig.told().len(), 1);
    for _ in 0..3 {
        rig.pass(29 * MINUTE);
        rig.alert_by_lorawan(&gateway, &closed);
        assert_eq!(rig.told(), NOTHING);
        rig.pass(MINUTE);
        assert_eq!(rig.told(), ["Reminder: AMMONIA (93% sure) at s0"]);
    }
    rig.acknowledge(1);
    rig.acknowledge(1);
    rig.pass(3 * HOUR);
    assert_eq!(rig.told(), ["Acknowledged: AMMONIA (93% sure) at s0"]);
}

#[test]
fn with_a_wait_the_harmless_wake_nobody_the_named_do_at_once_and_the_nameless_after_it() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    rig.rules.notices.wait_for_name = Span(3 * MINUTE);
    let [raised, named, closed] = gateway.spill(rig.now, "SOAP");
    [raised, harmless(named), harmless(closed)].iter().for_each(|it| rig.alert(&mut gateway, it));
    rig.pass(HOUR);
    assert_eq!(rig.told(), NOTHING);

    let [raised, named, _] = gateway.spill(rig.now, "AMMONIA");
    [raised, named].iter().for_each(|it| rig.alert(&mut gateway, it));
    assert_eq!(rig.told(), ["AMMONIA (93% sure) at s0"]);

    let [raised, ..] = gateway.spill(rig.now, "unknown");
    rig.alert(&mut gateway, &raised);
    rig.pass(2 * MINUTE);
    assert_eq!(rig.told(), NOTHING);
    rig.pass(MINUTE);
    assert_eq!(rig.told(), ["Spill, not yet named at s0"]);
}

#[test]
fn those_who_were_woken_hear_that_it_is_harmless_and_then_no_more() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    let [raised, named, _] = gateway.spill(rig.now, "SOAP");
    [raised, harmless(named)].iter().for_each(|it| rig.alert(&mut gateway, it));
    rig.pass(3 * HOUR);
    assert_eq!(
        rig.told(),
        ["Spill, not yet named at s0", "Update: SOAP (93% sure) at s0, harmless"]
    );
}

#[test]
fn a_self_test_is_told_once() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    let test =
        spillwatch_messages::Incident::test(gateway.last_id, "inlet", rig.now, Default::default());
    rig.alert_by_lorawan(&gateway, &test);
    rig.alert(&mut gateway, &test);
    rig.pass(3 * HOUR);
    assert_eq!(rig.told(), ["Test alert at s0"]);
}

#[test]
fn rain_is_one_notice_and_a_named_spill_in_it_is_its_own() {
    let mut rig = Rig::new(30);
    rig.rules.notices.wait_for_name = Span(5 * MINUTE);
    let mut rain = Vec::new();
    for mut gateway in (0..30).map(gateway) {
        let revisions = gateway.spill(rig.now, "unknown");
        revisions[..2].iter().for_each(|it| rig.alert(&mut gateway, it));
        rig.pass(20 * SECOND);
        rain.push((gateway, revisions));
    }
    rig.pass(6 * MINUTE);
    assert_eq!(rig.told(), ["Unknown spills at many sites"]);
    let [group] = Filter::only(Only::Attention).list(&rig.db, 0, 100).unwrap().try_into().unwrap();
    assert!(group.facts.detail.unwrap().starts_with("At 30 sites: s0, s1, s10"));
    rig.acknowledge(group.number);
    assert_eq!(rig.told().len(), 1);

    let (mut gateway, [_, named, _]) = rain.remove(7);
    rig.alert(
        &mut gateway,
        &spillwatch_messages::Incident { revision: 3, substance: Some("AMMONIA".into()), ..named },
    );
    assert_eq!(rig.told(), ["AMMONIA (93% sure) at s7"]);
    rain.iter_mut().for_each(|(gateway, [.., closed])| rig.alert(gateway, closed));
    rig.pass(31 * MINUTE);
    assert_eq!(
        rig.told(),
        ["Over: Unknown spills at many sites", "Reminder: AMMONIA (93% sure) at s7"]
    );
}

#[test]
fn with_no_wait_the_first_few_are_told_and_a_lone_spill_after_the_rain_is_too() {
    let mut rig = Rig::new(20);
    for mut gateway in (0..19).map(gateway) {
        let [raised, ..] = gateway.spill(rig.now, "unknown");
        rig.alert(&mut gateway, &raised);
    }
    assert_eq!(rig.told()[3..], ["Spill, not yet named at s3", "Unknown spills at many sites"]);
    rig.pass(31 * MINUTE);
    let mut gateway = gateway(19);
    let [raised, ..] = gateway.spill(rig.now, "unknown");
    rig.alert(&mut gateway, &raised);
    assert_eq!(
        rig.told(),
        ["Reminder: Unknown spills at many sites", "Spill, not yet named at s19"]
    );
}

#[test]
fn many_unknowns_at_one_site_are_no_rain() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    for _ in 0..8 {
        let [raised, ..] = gateway.spill(rig.now, "unknown");
        rig.alert(&mut gateway, &raised);
    }
    assert_eq!(rig.told(), ["Spill, not yet named at s0"; 8]);
}

#[test]
fn an_acknowledged_group_does_not_swallow_unknowns_for_more_than_six_hours() {
    let (mut rig, mut gateways) = (Rig::new(5), Vec::from_iter((0..5).map(gateway)));
    for turn in 0..100 {
        let gateway = &mut gateways[turn % 5];
        let [.., closed] = gateway.spill(rig.now, "unknown");
        rig.alert(gateway, &closed);
        rig.pass(5 * MINUTE);
    }
    assert_eq!(rig.told().iter().filter(|it| it.starts_with("Unknown spills at many")).count(), 2);
}

#[test]
fn a_mute_holds_back_only_its_own_site_and_only_what_is_over_is_never_told() {
    let (mut rig, mut muted, mut other) = (Rig::new(2), gateway(0), gateway(1));
    rig.rules.republishes = true;
    rig.write(|ledger| ledger.mute("s0", 2 * HOUR));
    muted.spill(rig.now, "SOAP").iter().for_each(|it| rig.alert(&mut muted, it));
    let [_, named, _] = muted.spill(rig.now, "AMMONIA");
    rig.alert(&mut muted, &named);
    rig.alert(&mut other, &named);
    assert_eq!(rig.told(), ["AMMONIA (93% sure) at s1"]);
    let versions =
        Vec::from_iter(rig.notices(REPUBLISH).iter().map(|it| it.incident.incident.version));
    assert_eq!(versions, [1, 2, 3, 1, 1]);
    rig.acknowledge(3);
    rig.pass(2 * HOUR - MINUTE);
    assert_eq!(rig.told().len(), 1);
    rig.pass(MINUTE);
    assert_eq!(rig.told(), ["AMMONIA (93% sure) at s0"]);

    rig.write(|ledger| ledger.mute("s0", DAY));
    rig.pass(2 * HOUR);
    assert_eq!(rig.told(), NOTHING);
    rig.write(|ledger| ledger.mute("s0", Duration::ZERO));
    rig.pass(SECOND);
    assert_eq!(rig.told(), ["Reminder: AMMONIA (93% sure) at s0"]);
}

#[test]
fn a_letter_that_is_refused_holds_up_its_own_incident_alone_and_reminders_do_not_pile_up() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    gateway.spill(rig.now, "AMMONIA").iter().for_each(|it| rig.alert(&mut gateway, it));
    let refuse = |rig: &mut Rig| rig.write(|ledger| ledger.failed(&ledger.next_letters(PAGER, 1)?));
    refuse(&mut rig);
    let [_, named, _] = gateway.spill(rig.now, "DIESEL");
    rig.alert(&mut gateway, &named);
    assert_eq!(rig.told(), ["DIESEL (93% sure) at s0"]);
    rig.acknowledge(2);
    rig.pass(DAY);
    assert_eq!(waiting(&rig.db).unwrap()[0].letters, 4);
    assert_eq!(
        rig.told()[1..3],
        ["Spill, not yet named at s0", "Update: AMMONIA (93% sure) at s0"]
    );

    rig.pass(HOUR);
    rig.now += 8 * DAY;
    for _ in 0..11 {
        assert_eq!(waiting(&rig.db).unwrap()[0].letters, 1);
        refuse(&mut rig);
        rig.now += HOUR;
    }
    assert!(waiting(&rig.db).unwrap().is_empty());
}
