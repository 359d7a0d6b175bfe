use rand::prelude::*;
use spillwatch_messages::{Id, TimeQuality};

use super::*;

#[test]
fn copies_become_the_same_incident_in_any_order_and_any_number_of_times() {
    for seed in 0..100 {
        let (mut rig, mut gateway, mut chance) =
            (Rig::new(1), gateway(0), StdRng::seed_from_u64(seed));
        let revisions = gateway.spill(rig.now - HOUR, "AMMONIA");
        let mut copies = Vec::from_iter((0..2).flat_map(|_| 0..9));
        copies.shuffle(&mut chance);
        for copy in copies {
            rig.pass(chance.random_range(0..200) * SECOND);
            match (copy / 3, &revisions[copy % 3]) {
                (0, revision) => rig.alert(&mut gateway, revision),
                (1, revision) => rig.alert_by_lorawan(&gateway, revision),
                (_, revision) => rig.beat(&gateway, heartbeat(80, Some(revision))),
            }
        }
        let Incident { facts, began, began_is_sure, links, .. } = rig.incident();
        let mut closed = crate::intake::from_message(revisions[2].clone(), false, rig.now).facts;
        // A heartbeat has no revision, and is given the next.
        closed.revision = facts.revision;
        assert_eq!(
            (&facts, began, began_is_sure, links.len()),
            (&closed, revisions[0].onset, true, 2),
            "{seed}"
        );
        let told = rig.told();
        assert!(
            told.iter().filter(|it| !it.starts_with("Reminder")).count() <= 3,
            "{seed}: {told:?}"
        );
    }
}

#[test]
fn lorawan_alone_gives_the_node_the_name_and_the_onset_and_mqtt_fills_in_the_rest() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    let [raised, named, _] = gateway.spill(rig.now - 5 * MINUTE, "AMMONIA");
    rig.alert_by_lorawan(&gateway, &named);
    let first = rig.incident();
    assert_eq!(first.title(), "AMMONIA (93% sure) at s0, simulated");
    assert_eq!(
        (first.facts.node.as_deref(), first.began, first.facts.gateway_id),
        (Some("inlet"), named.onset, None)
    );
    rig.pass(MINUTE);
    rig.alert(&mut gateway, &raised);
    let later = rig.incident();
    assert_eq!((later.title(), later.arrived), (first.title(), first.arrived));
    assert_eq!(
        (later.facts.gateway_id, later.facts.channels),
        (Some(raised.incident), raised.channels)
    );
    assert_eq!(later.links, [Link::Lorawan, Link::Mqtt]);
}

#[test]
fn a_code_that_the_register_lacks_is_learned_from_mqtt_and_is_no_change() {
    let (mut rig, mut one, mut other) = (Rig::new(2), gateway(0), gateway(1));
    let [_, named, _] = one.spill(rig.now, "Diesel");
    rig.alert_by_lorawan(&one, &named);
    assert_eq!(rig.told(), [format!("code {} (93% sure) at s0", substance_code("Diesel"))]);
    rig.alert(&mut one, &named);
    assert_eq!((rig.incident().facts.substance.as_deref(), rig.told().len()), (Some("Diesel"), 0));
    let [_, named, _] = other.spill(rig.now, "Diesel");
    rig.alert_by_lorawan(&other, &named);
    assert_eq!(rig.told(), ["Diesel (93% sure) at s1"]);
}

#[test]
fn a_heartbeat_makes_up_for_lost_alerts_and_its_repeats_add_nothing() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    let [_, named, closed] = gateway.spill(rig.now, "AMMONIA");
    let soap = spillwatch_messages::Incident {
        substance: Some("SOAP".into()),
        urgent: false,
        ..named.clone()
    };
    rig.alert(&mut gateway, &soap);
    for (latest, told) in [(&named, "AMMONIA at s0"), (&closed, "Over: AMMONIA at s0")] {
        rig.pass(10 * MINUTE);
        rig.beat(&gateway, heartbeat(80, Some(latest)));
        assert_eq!(rig.told(), [told]);
    }
    rig.now += 100 * DAY;
    rig.beat(&gateway, heartbeat(80, Some(&closed)));
    assert_eq!(find::arrivals(&rig.db, rig.incident().number).unwrap().len(), 3);
}

#[test]
fn a_short_id_that_comes_round_again_is_another_incident() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    let [.., first] = gateway.spill(rig.now, "AMMONIA");
    rig.alert(&mut gateway, &first);
    let incident = Id { counter: first.incident.counter + 65_536, ..first.incident };
    rig.alert(&mut gateway, &spillwatch_messages::Incident { incident, ..first.clone() });
    rig.now += 200 * DAY;
    rig.alert_by_lorawan(&gateway, &spillwatch_messages::Incident { onset: rig.now, ..first });
    assert_eq!(rig.incidents().len(), 3);
}

#[test]
fn a_closing_by_lorawan_wins_though_its_revision_stops_at_fifteen() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    let [_, named, closed] = gateway.spill(rig.now, "AMMONIA");
    for revision in 2..300 {
        rig.alert(&mut gateway, &spillwatch_messages::Incident { revision, ..named.clone() });
    }
    rig.alert_by_lorawan(&gateway, &spillwatch_messages::Incident { revision: 300, ..closed });
    assert_eq!(rig.incident().facts.phase, Phase::Closed);
    assert_eq!(find::arrivals(&rig.db, 1).unwrap().len(), 100);
}

#[test]
fn a_clock_that_is_unsure_or_ahead_never_makes_a_fresh_spill_look_old() {
    for (onset, time_quality) in
        [(Timestamp::UNIX_EPOCH, TimeQuality::Unsure), (Timestamp::MAX, TimeQuality::Synchronised)]
    {
        let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
        let [raised, ..] = gateway.spill(rig.now - 2 * MINUTE, "AMMONIA");
        rig.alert(
            &mut gateway,
            &spillwatch_messages::Incident { onset, time_quality, ..raised.clone() },
        );
        assert_eq!(
            (rig.incident().began, rig.incident().began_is_sure),
            (rig.now - 10 * SECOND, false)
        );
        rig.alert_by_lorawan(&gateway, &raised);
        assert_eq!((rig.incident().began, rig.incident().began_is_sure), (raised.onset, true));
    }
}

#[test]
fn health_opens_what_the_station_missed_and_closes_what_the_gateway_has_lost() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    let earlier = gateway.message(Body::Health(gateway.health(rig.now, 80)));
    let [_, named, _] = gateway.spill(rig.now, "AMMONIA");
    let health =
        spillwatch_messages::Health { open_incidents: vec![named], ..gateway.health(rig.now, 80) };
    rig.by_mqtt(&mut gateway, Body::Health(health));
    rig.publish(&earlier, false);
    assert_eq!(rig.told(), ["AMMONIA (93% sure) at s0"]);

    rig.pass(10 * MINUTE);
    gateway.last_id = Id { counter: 0, epoch: 7 };
    let health = gateway.health(rig.now, 80);
    rig.by_mqtt(&mut gateway, Body::Health(health));
    assert_eq!(rig.told(), ["Over: AMMONIA (93% sure) at s0"]);
}
