use rand::prelude::*;
use serde_json::{Value, json};

use super::*;

fn gateways() -> Feed {
    Feed::Gateways { prefix: "spillwatch".into() }
}

#[test]
fn both_network_servers_give_the_same_incident_and_signal() {
    let heard = [ServerKind::Chirpstack, ServerKind::ThingsStack].map(|server| {
        let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
        let [_, named, _] = gateway.spill(rig.now, "AMMONIA");
        let (time, frame) = (rig.now - HOUR, Alert { age_s: 16, ..Alert::of(&named, 3) }.encode());
        let event = match server {
            ServerKind::Chirpstack => gateway.via_chirpstack(time, ALERT_PORT, &frame),
            ServerKind::ThingsStack => gateway.via_things_stack(time, ALERT_PORT, &frame),
        };
        rig.deliver(&Feed::NetworkServer(server), &event, false);
        let site = rig.site("s0");
        assert_eq!((rig.incident().began, site.last_contact), (time - 16 * SECOND, Some(time)));
        assert_eq!(
            (site.lorawan_dbm, site.lorawan_snr_db, site.spreading_factor),
            (Some(-104.0), Some(2.5), Some(9))
        );
        rig.incident()
    });
    assert_eq!(heard[0], heard[1]);
}

#[test]
fn an_event_with_all_its_zeros_left_out_is_still_a_sign_of_life() {
    let mut rig = Rig::new(1);
    let event =
        json!({ "end_device_ids": { "dev_eui": "70B3D57ED0000000" }, "uplink_message": {} });
    rig.deliver(
        &Feed::NetworkServer(ServerKind::ThingsStack),
        &("up".into(), event.to_string().into()),
        false,
    );
    assert_eq!((rig.site("s0").last_contact, rig.skipped().len()), (Some(rig.now), 0));
}

#[test]
fn an_alert_from_a_site_that_nobody_listed_is_told() {
    let (mut rig, mut gateway) = (Rig::new(0), gateway(9));
    let [raised, ..] = gateway.spill(rig.now, "AMMONIA");
    rig.alert(&mut gateway, &spillwatch_messages::Incident { cause: "flood".into(), ..raised });
    assert_eq!(rig.told(), ["flood at s9"]);
}

#[test]
fn what_is_malformed_is_skipped_with_its_reason_and_holds_up_nothing() {
    let (mut rig, mut gateway) = (Rig::new(1), gateway(0));
    let [raised, ..] = gateway.spill(rig.now, "AMMONIA");
    let good = gateway.message(Body::Incident(raised));
    let mut ragged = gateway.samples(rig.now, 3, None);
    ragged.samples[1].readings.pop();
    let open_incidents = gateway.spill(rig.now, "AMMONIA").into();
    let health = spillwatch_messages::Health { open_incidents, ..gateway.health(rig.now, 80) };
    let health = String::from_utf8(gateway.message(Body::Health(health)).to_json()).unwrap();
    let endless = health.replace("strength\":2.0", "strength\":1e39");
    let bad = [
        ("spillwatch/s0/health", endless.into(), "a strength is out of range"),
        ("spillwatch/s1/incident", good.to_json(), "it belongs on spillwatch/s0/incident"),
        ("spillwatch/s4/health", b"{\"format\":".into(), "it is no gateway's message"),
        (
            "spillwatch/s0/notice",
            Message { format: 2, ..good.clone() }.to_json(),
            "format 2 needs a later",
        ),
        (
            "spillwatch/s0/samples",
            gateway.message(Body::Samples(ragged)).to_json(),
            "one reading for each channel",
        ),
        (
            "spillwatch/<b>/incident",
            Message { site: "<b>".into(), ..good.clone() }.to_json(),
            "a name has up to 48",
        ),
        ("spillwatch/s2/samples", vec![b'['; 2 << 20], "more than 1048576 bytes"),
        ("spillwatch/s3/samples", [&b"{\"a\":"[..], &[b'['; 100_000]].concat(), "recursion limit"),
    ];
    let (topic, payload) = (good.topic("spillwatch"), good.to_json());
    let all = bad.iter().map(|(topic, payload, _)| (*topic, payload)).chain([(&*topic, &payload)]);
    let all =
        Vec::from_iter(all.map(|(topic, payload)| Delivery { topic, payload, is_retained: false }));
    rig.write(|ledger| ledger.receive(&gateways(), &all));
    rig.frame(&super::gateway(5), HEARTBEAT_PORT, &heartbeat(80, None).encode());
    rig.frame(&gateway, ALERT_PORT, &[1, 2, 3]);

    let skipped = rig.skipped();
    for reason in
        bad.iter().map(|it| it.2).chain(["no site with DevEUI 70B3D57ED0000005", "wrong length"])
    {
        assert!(skipped.iter().any(|it| it.contains(reason)), "{reason}: {skipped:#?}");
    }
    assert_eq!((rig.told().len(), find::sites(&rig.db).unwrap().len()), (1, 1));
}

/// Puts an extreme value in place of one leaf.
fn damage(value: &mut Value, chance: &mut StdRng) {
    let extremes = [
        json!(null),
        json!(u64::MAX),
        json!(u32::MAX),
        json!(255),
        json!(0),
        json!(-1e300),
        json!(1e39),
        json!([]),
    ];
    let times = [json!(Timestamp::MIN), json!(Timestamp::MAX), json!(""), json!("=1+1\u{0}")];
    match value {
        Value::Object(fields) => damage(fields.values_mut().choose(chance).unwrap(), chance),
        Value::Array(items) if !items.is_empty() => {
            damage(items.choose_mut(chance).unwrap(), chance)
        }
        Value::String(_) => *value = times.choose(chance).unwrap().clone(),
        _ => *value = extremes.choose(chance).unwrap().clone(),
    }
}

#[test]
fn no_extreme_value_stops_the_station_or_spoils_what_it_has_stored() {
    let (mut rig, mut gateway, mut chance) = (Rig::new(1), gateway(0), StdRng::seed_from_u64(1));
    for _ in 0..1500 {
        let [_, named, _] = gateway.spill(rig.now, "AMMONIA");
        let body = match chance.random_range(0..5) {
            0 => Body::Incident(named),
            1 => Body::Health(spillwatch_messages::Health {
                open_incidents: vec![named],
                ..gateway.health(rig.now, 80)
            }),
            2 => Body::Samples(gateway.samples(rig.now, 3, None)),
            3 => Body::Summaries(gateway.summaries(rig.now, 3)),
            _ => {
                rig.frame(&gateway, chance.random_range(1..=2), &chance.random::<[u8; 11]>());
                continue;
            }
        };
        let message = gateway.message(body);
        let mut value = serde_json::to_value(&message).unwrap();
        damage(&mut value, &mut chance);
        rig.deliver(&gateways(), &(message.topic("spillwatch"), value.to_string().into()), false);
        rig.pass(SECOND);
        find::health(&rig.db, "s0").unwrap();
        for notice in rig.notices(PAGER) {
            assert!(notice.text(rig.now, &jiff::tz::TimeZone::UTC).contains("It began"));
        }
    }
    assert!(rig.incidents().len() > 300);
    let node = crate::readings::Node::open(&rig.db, "s0", "inlet").unwrap();
    let all = Timestamp::MIN.as_millisecond()..Timestamp::MAX.as_millisecond();
    assert!(crate::readings::overview(&node, &all, HOUR).unwrap().len() > 100);
}
