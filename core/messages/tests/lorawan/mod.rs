use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use spillwatch_messages::lorawan::*;
use spillwatch_messages::{Id, Incident, Phase};

const ALERT: [u8; 11] = [0x0d, 0x28, 0x00, 0x02, 0x10, 0x7a, 0x14, 0x2b, 0xa7, 0x80, 0x10];

fn incident() -> Incident {
    let time = "2027-03-01T08:16:00Z";
    serde_json::from_value(json!({
        "incident": "28bdddeb-2", "revision": 2, "phase": "named", "node": "inlet",
        "cause": "spill", "substance": "AMMONIA", "confidence": 0.928, "after_acid": false,
        "urgent": true, "simulated": false, "onset": time, "alarm": time,
        "time_quality": "synchronised", "duration_s": 16, "peak_strength": 11.2, "channels": [],
    }))
    .unwrap()
}

fn alert() -> Alert {
    Alert { age_s: 16, ..Alert::of(&incident(), 3) }
}

fn heartbeat() -> Heartbeat {
    Heartbeat {
        battery_percent: Some(80),
        nodes: 2,
        nodes_in_trouble: 1,
        first_in_trouble: Some(5),
        not_storing: false,
        maintenance: false,
        backlog: 20,
        latest: Some(alert().state),
    }
}

fn received(alert: Alert) -> Alert {
    Alert::decode_all(&alert.encode()).unwrap()[0]
}

fn any_state() -> impl Strategy<Value = State> {
    use Cause::*;
    let phase = prop::sample::select(&[Phase::Raised, Phase::Named, Phase::Closed]);
    let cause = prop::sample::select(&[Spill, Limit, Dead, Stuck, Saturated, Dry, Test]);
    (1..=MAX_NODE_CODE, phase, cause, any::<(u8, u16, u16, [bool; 3])>()).prop_map(
        |(node, phase, cause, (epoch, counter, substance, [urgent, simulated, after_acid]))| {
            State { node, epoch, counter, phase, cause, urgent, simulated, after_acid, substance }
        },
    )
}

fn any_exact_alert() -> impl Strategy<Value = Alert> {
    (any_state(), 0..=15u32, prop::option::of(0..=100u8), 0..=32u8, 0..=1024u64).prop_map(
        |(state, revision, confidence_percent, tenths, age_s)| {
            let peak_strength = f32::from(tenths) / 10.0;
            Alert { state, revision, confidence_percent, peak_strength, age_s }
        },
    )
}

fn any_node() -> impl Strategy<Value = Option<u8>> {
    prop::option::of(1..=MAX_NODE_CODE)
}

fn any_command() -> impl Strategy<Value = Command> {
    prop_oneof![
        prop_oneof![Just(0), 5..=1440u16].prop_map(|minutes| Command::HeartbeatEvery { minutes }),
        (any_node(), 0..=100u8).prop_map(|(node, tenths)| Command::Sensitivity { node, tenths }),
        (any_node(), 0..=60u8).prop_map(|(node, minutes)| Command::Maintenance { node, minutes }),
        any_node().prop_map(|node| Command::Rebaseline { node }),
        Just(Command::Connect),
    ]
}

fn any_magnitude(bits: u32) -> impl Strategy<Value = u64> {
    (0..1u64 << bits, 0..bits).prop_map(|(value, shift)| value >> shift)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_frame_of_alerts_comes_back(alerts in prop::collection::vec(any_exact_alert(), 1..=20)) {
        let frame: Vec<u8> = alerts.iter().flat_map(Alert::encode).collect();
        prop_assert_eq!(Alert::decode_all(&frame), Ok(alerts));
    }

    #[test]
    fn a_heartbeat_comes_back(
        battery_percent in prop::option::of(0..=100u8),
        (nodes, nodes_in_trouble, backlog) in (1..=16u8, 0..=16u8, 0..=16u64),
        first_in_trouble in any_node(),
        (not_storing, maintenance) in any::<(bool, bool)>(),
        latest in prop::option::of(any_state()),
    ) {
        let sent = Heartbeat {
            battery_percent, nodes, nodes_in_trouble, first_in_trouble,
            not_storing, maintenance, backlog, latest,
        };
        prop_assert_eq!(sent.encode().len(), if latest.is_some() { 11 } else { 4 });
        prop_assert_eq!(Heartbeat::decode(&sent.encode()), Ok(sent));
    }

    #[test]
    fn a_command_comes_back_only_at_its_own_length(serial: u32, command in any_command()) {
        let sent = Downlink { serial, command };
        let bytes = sent.encode();
        prop_assert!(bytes.len() <= 7);
        prop_assert_eq!(Downlink::decode(&bytes), Ok(sent));
        prop_assert_eq!(Downlink::decode(&bytes[..bytes.len() - 1]), Err(PayloadError::Length));
        prop_assert_eq!(Downlink::decode(&[&bytes[..], &[0]].concat()), Err(PayloadError::Length));
    }

    #[test]
    fn large_values_are_rounded_down_by_a_known_share(
        age_s in any_magnitude(24),
        tenths in any_magnitude(19),
        backlog in any_magnitude(34),
    ) {
        let got = received(Alert { age_s, peak_strength: tenths as f32 / 10.0, ..alert() });
        let got_tenths = (got.peak_strength * 10.0).round() as u64;
        let got_backlog = Heartbeat::decode(&Heartbeat { backlog, ..heartbeat() }.encode())?.backlog;
        prop_assert!((age_s - age_s / 512..=age_s).contains(&got.age_s));
        prop_assert!((tenths - tenths / 16..=tenths).contains(&got_tenths));
        prop_assert!((backlog - backlog / 8..=backlog).contains(&got_backlog));
    }

    #[test]
    fn any_bytes_are_refused_or_mean_one_thing(bytes: [u8; 11], kind in 0..7u8, length in 0..=11usize) {
        if let Ok(alerts) = Alert::decode_all(&bytes) {
            prop_assert_eq!(received(alerts[0]), alerts[0]);
        }
        if let Ok(heartbeat) = Heartbeat::decode(&bytes[..length]) {
            prop_assert_eq!(Heartbeat::decode(&heartbeat.encode()), Ok(heartbeat));
        }
        let mut bytes = bytes;
        bytes[4] = kind;
        if let Ok(downlink) = Downlink::decode(&bytes[..length]) {
            prop_assert_eq!(downlink.encode(), &bytes[..length]);
        }
    }
}

#[test]
fn the_bytes_are_those_of_the_manual() {
    assert_eq!(alert().encode(), ALERT);
    assert_eq!(heartbeat().encode(), [&[0xa0, 0x10, 0x8a, 0x12], &ALERT[..State::BYTES]].concat());
    let commands: [(_, &[u8]); _] = [
        (Command::HeartbeatEvery { minutes: 360 }, &[1, 0x01, 0x68]),
        (Command::Sensitivity { node: None, tenths: 15 }, &[2, 0, 0x0f]),
        (Command::Maintenance { node: Some(3), minutes: 30 }, &[3, 3, 0x1e]),
        (Command::Rebaseline { node: Some(3) }, &[4, 3]),
        (Command::Connect, &[5]),
    ];
    for (command, bytes) in commands {
        let downlink = Downlink { serial: 1_800_000_000, command };
        assert_eq!(downlink.encode(), [&[0x6b, 0x49, 0xd2, 0x00], bytes].concat());
    }
}

#[test]
fn uplink_values_out_of_range_saturate() {
    let state = State { node: 200, ..alert().state };
    let (revision, age_s, peak_strength) = (u32::MAX, u64::MAX, f32::INFINITY);
    let got =
        received(Alert { state, revision, confidence_percent: Some(127), peak_strength, age_s });
    assert_eq!((got.state.node, got.revision, got.confidence_percent), (63, 15, Some(100)));
    assert_eq!((got.peak_strength, got.age_s), (50_790.4, 16_760_832));
    for peak_strength in [f32::NAN, -3.0] {
        assert_eq!(received(Alert { peak_strength, ..alert() }).peak_strength, 0.0);
    }

    let sent = Heartbeat { nodes: 40, nodes_in_trouble: 40, backlog: u64::MAX, ..heartbeat() };
    let got = Heartbeat::decode(&sent.encode()).unwrap();
    assert_eq!((got.nodes, got.nodes_in_trouble, got.backlog), (16, 16, 15 << 30));
}

#[test]
fn command_values_out_of_range_saturate() {
    let sent = |command| Downlink { serial: 0, command }.encode().split_off(5);
    assert_eq!(sent(Command::HeartbeatEvery { minutes: 1 }), [0, 5]);
    assert_eq!(sent(Command::HeartbeatEvery { minutes: 9999 }), 1440u16.to_be_bytes());
    assert_eq!(sent(Command::Sensitivity { node: Some(99), tenths: 255 }), [63, 100]);
    assert_eq!(sent(Command::Maintenance { node: Some(0), minutes: 61 }), [1, 60]);
}

#[test]
fn a_command_out_of_range_is_refused_with_its_cause() {
    let cases: [(&[u8], _); _] = [
        (&[0], "command cannot be 0"),
        (&[6], "command cannot be 6"),
        (&[1, 0, 4], "minutes between heartbeats cannot be 4"),
        (&[1, 0x05, 0xa1], "minutes between heartbeats cannot be 1441"),
        (&[2, 0, 101], "tenths of sensitivity cannot be 101"),
        (&[3, 0, 61], "minutes of maintenance cannot be 61"),
        (&[4, 64], "node cannot be 64"),
    ];
    for (command, error) in cases {
        let payload = [&[0, 0, 0, 1], command].concat();
        assert_eq!(Downlink::decode(&payload).unwrap_err().to_string(), error);
    }
}

#[test]
fn an_alert_says_what_kind_of_incident_it_is() {
    let cases = [
        ("limit", None, Cause::Limit),
        ("probe_fault", Some("dead"), Cause::Dead),
        ("probe_fault", Some("stuck"), Cause::Stuck),
        ("probe_fault", Some("saturated"), Cause::Saturated),
        ("probe_fault", Some("dry"), Cause::Dry),
    ];
    for (cause, fault, expected) in cases {
        let (cause, fault) = (cause.into(), fault.map(String::from));
        let incident = Incident { cause, fault, substance: None, confidence: None, ..incident() };
        let Alert { state, confidence_percent, .. } = Alert::of(&incident, 1);
        assert_eq!((state.cause, state.substance, confidence_percent), (expected, 0, None));
    }
}

#[test]
fn a_state_knows_its_incident() {
    let (state, id) = (alert().state, incident().incident);
    assert!(state.is_of(id));
    assert!(!state.is_of(Id { counter: 3, ..id }));
    assert!(!state.is_of(Id { epoch: 0x29bd_ddeb, ..id }));
}

#[test]
fn a_substance_keeps_its_code_however_it_is_written() {
    for name in ["SODIUM_HYPOCHLORITE", "Sodium hypochlorite", "sodium-hypochlorite"] {
        assert_eq!(substance_code(name), 4717);
    }
    assert_eq!(substance_code("ÉTHER"), substance_code("éther"));
    assert_eq!((substance_code("Unknown"), substance_code("")), (0, 1));
}
