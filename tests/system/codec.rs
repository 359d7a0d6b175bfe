//! `configs/codec.js` against the Rust payloads, in an ES5 engine and as a strict module in Node.

use std::fs;
use std::process::Command as Process;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use spillwatch_messages::lorawan::*;
use spillwatch_messages::{Phase, timestamp};

const CODEC: &str = include_str!("../../configs/codec.js");
const CASES: usize = 3000;
const RECEIVED_MS: i64 = 1_800_000_000_250;
/// Names in the codec's own list, then names that `check` adds to it as a user would.
const LISTED: [&str; 3] = ["AMMONIA", "SODIUM_HYPOCHLORITE", "WASH_MACHINE_DETERGENT"];
const ADDED: [&str; 3] = ["Red diesel", "Éther-2", "ΟΞΟΣ 廃液"];

/// What `function` returns for each input. Both engines must say the same.
fn run(names: &[&str], function: &str, inputs: &[Value]) -> Vec<Value> {
    let (names, inputs) = (json!(names), json!(json!(inputs).to_string()));
    let script = format!(
        "{CODEC}
        SUBSTANCES = SUBSTANCES.concat({names});
        var results = JSON.parse({inputs}).map(function (input) {{
          if (input.recvTime) input.recvTime = new Date(input.recvTime);
          return {function}(input);
        }});"
    );
    let folder = tempfile::tempdir().unwrap();
    let engines = [("duk", "codec.js", "print"), ("node", "codec.mjs", "console.log")];
    let [es5, module] = engines.map(|(engine, file, print)| {
        let path = folder.path().join(file);
        fs::write(&path, format!("{script}\n{print}(JSON.stringify(results));")).unwrap();
        let output = Process::new(engine).arg(path).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run {engine}: {error}"));
        assert!(output.status.success(), "{engine}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice::<Vec<Value>>(&output.stdout).unwrap()
    });
    assert_eq!(es5.iter().zip(&module).find(|(es5, module)| es5 != module), None);
    es5
}

/// Each case is an input, and the data or bytes expected of it; null expects a refusal.
fn check(function: &str, part: &str, cases: impl IntoIterator<Item = (Value, Value)>) {
    let (inputs, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let results = run(&ADDED, function, &inputs);
    assert_eq!(results.len(), inputs.len());
    for ((input, expected), result) in inputs.iter().zip(expected).zip(results) {
        assert_eq!(result[part], expected, "{input} gave {result}");
        assert_eq!(result["errors"][0].is_string(), expected.is_null(), "{input} gave {result}");
    }
}

fn frame(port: u8, bytes: &[u8]) -> Value {
    json!({ "fPort": port, "bytes": bytes, "recvTime": RECEIVED_MS })
}

/// As JavaScript writes it: whole numbers have no point.
fn number(value: f64) -> Value {
    value.to_string().parse().unwrap()
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    object
}

fn state_json(state: &State) -> Value {
    let is_fault = !matches!(state.cause, Cause::Spill | Cause::Limit | Cause::Test);
    let code = (state.cause == Cause::Spill).then_some(state.substance);
    let name = |code| {
        let mut names = LISTED.into_iter().chain(ADDED).chain(["unknown"]);
        names.find(|name| substance_code(name) == code).map_or(format!("code {code}"), String::from)
    };
    without_nulls(json!({
        "node": state.node,
        "incident": format!("{:02x}-{}", state.epoch, state.counter),
        "phase": state.phase,
        "cause": if is_fault { json!("probe_fault") } else { json!(state.cause) },
        "fault": is_fault.then_some(state.cause),
        "urgent": state.urgent,
        "simulated": state.simulated,
        "after_acid": state.after_acid,
        "substance": code.map(name),
        "substance_code": code,
    }))
}

fn alert_json(alert: &Alert) -> Value {
    let mut json = state_json(&alert.state);
    json["revision"] = json!(alert.revision);
    json["confidence"] = json!(alert.confidence_percent.map(|n| number(f64::from(n) / 100.0)));
    json["peak_strength"] = alert.peak_strength.to_string().parse().unwrap();
    json["age_s"] = json!(alert.age_s);
    json["onset"] = json!(format!("{:.3}", timestamp(RECEIVED_MS - alert.age_s as i64 * 1000)));
    without_nulls(json)
}

fn alerts_case(bytes: &[u8]) -> (Value, Value) {
    let data = Alert::decode_all(bytes).map(|alerts| {
        json!({ "type": "alerts", "alerts": alerts.iter().map(alert_json).collect::<Value>() })
    });
    (frame(ALERT_PORT, bytes), data.unwrap_or_default())
}

fn heartbeat_case(bytes: &[u8]) -> (Value, Value) {
    let data = Heartbeat::decode(bytes).map(|heartbeat| {
        let mut json = json!(heartbeat);
        json["type"] = json!("heartbeat");
        json["latest"] = json!(heartbeat.latest.as_ref().map(state_json));
        without_nulls(json)
    });
    (frame(HEARTBEAT_PORT, bytes), data.unwrap_or_default())
}

fn downlink_json(downlink: Downlink) -> Value {
    let mut json = match downlink.command {
        Command::HeartbeatEvery { minutes } => {
            json!({ "command": "heartbeat_every", "minutes": minutes })
        }
        Command::Sensitivity { node, tenths } => {
            let sensitivity = number(f64::from(tenths) / 10.0);
            json!({ "command": "sensitivity", "node": node, "sensitivity": sensitivity })
        }
        Command::Maintenance { node, minutes } => {
            json!({ "command": "maintenance", "node": node, "minutes": minutes })
        }
        Command::Rebaseline { node } => json!({ "command": "rebaseline", "node": node }),
        Command::Connect => json!({ "command": "connect" }),
    };
    json["serial"] = json!(downlink.serial);
    without_nulls(json)
}

fn downlink_case(bytes: &[u8]) -> (Value, Value) {
    (frame(COMMAND_PORT, bytes), Downlink::decode(bytes).map(downlink_json).unwrap_or_default())
}

fn generate<T>(seed: u64, mut case: impl FnMut(&mut StdRng) -> T) -> Vec<T> {
    let mut rng = StdRng::seed_from_u64(seed);
    (0..CASES).map(|_| case(&mut rng)).collect()
}

fn pick<T: Copy>(rng: &mut StdRng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

fn any_magnitude(rng: &mut StdRng, bits: u32) -> u64 {
    rng.random::<u64>() >> rng.random_range(64 - bits..64)
}

fn any_node(rng: &mut StdRng) -> Option<u8> {
    rng.random_bool(0.7).then(|| rng.random_range(1..=MAX_NODE_CODE))
}

fn any_percent(rng: &mut StdRng) -> Option<u8> {
    rng.random_bool(0.7).then(|| rng.random_range(0..=100))
}

fn any_state(rng: &mut StdRng) -> State {
    use Cause::*;
    let names = [&LISTED[..], &ADDED, &["unknown", "not in the list"]].concat();
    State {
        node: rng.random_range(1..=MAX_NODE_CODE),
        epoch: rng.random(),
        counter: rng.random(),
        phase: pick(rng, &[Phase::Raised, Phase::Named, Phase::Closed]),
        cause: pick(rng, &[Spill, Spill, Spill, Limit, Dead, Stuck, Saturated, Dry, Test]),
        urgent: rng.random(),
        simulated: rng.random(),
        after_acid: rng.random(),
        substance: substance_code(pick(rng, &names)),
    }
}

fn any_alert(rng: &mut StdRng) -> Alert {
    Alert {
        state: any_state(rng),
        revision: rng.random_range(1..20),
        confidence_percent: any_percent(rng),
        peak_strength: any_magnitude(rng, 24) as f32 / 100.0,
        age_s: any_magnitude(rng, 26),
    }
}

fn any_heartbeat(rng: &mut StdRng) -> Heartbeat {
    Heartbeat {
        battery_percent: any_percent(rng),
        nodes: rng.random_range(1..=16),
        nodes_in_trouble: rng.random_range(0..=16),
        first_in_trouble: any_node(rng),
        not_storing: rng.random(),
        maintenance: rng.random(),
        backlog: any_magnitude(rng, 36),
        latest: rng.random::<bool>().then(|| any_state(rng)),
    }
}

fn any_downlink(rng: &mut StdRng) -> Downlink {
    let node = any_node(rng);
    let commands = [
        Command::HeartbeatEvery { minutes: 0 },
        Command::HeartbeatEvery { minutes: rng.random_range(5..=1440) },
        Command::Sensitivity { node, tenths: rng.random_range(0..=100) },
        Command::Maintenance { node, minutes: rng.random_range(0..=60) },
        Command::Rebaseline { node },
        Command::Connect,
    ];
    Downlink { serial: rng.random(), command: pick(rng, &commands) }
}

/// Cut short, lengthened, or with a random byte at one of `places`.
fn damaged(rng: &mut StdRng, mut bytes: Vec<u8>, places: &[usize]) -> Vec<u8> {
    match (rng.random_range(0..6), bytes.get_mut(pick(rng, places))) {
        (0, _) => bytes.truncate(rng.random_range(0..bytes.len())),
        (1, _) | (_, None) => bytes.push(rng.random()),
        (_, Some(byte)) => *byte = rng.random(),
    }
    bytes
}

#[test]
fn alerts_decode_as_in_rust() {
    let cases = generate(1, |rng| {
        let count = pick(rng, &[1, 1, 1, 1, 1, 2, 2, 4]);
        alerts_case(&(0..count).flat_map(|_| any_alert(rng).encode()).collect::<Vec<_>>())
    });
    assert!(cases.iter().all(|(_, data)| data.is_object()));
    check("decodeUplink", "data", cases);
}

#[test]
fn heartbeats_decode_as_in_rust() {
    let cases = generate(2, |rng| heartbeat_case(&any_heartbeat(rng).encode()));
    assert!(cases.iter().all(|(_, data)| data.is_object()));
    check("decodeUplink", "data", cases);
}

#[test]
fn commands_encode_and_decode_as_in_rust() {
    let downlinks = generate(3, any_downlink).into_iter();
    let pairs = downlinks.map(|downlink| (downlink.encode(), downlink_json(downlink)));
    let encoding = pairs.clone().map(|(bytes, data)| (json!({ "data": data }), json!(bytes)));
    check("encodeDownlink", "bytes", encoding);
    check("decodeDownlink", "data", pairs.map(|(bytes, data)| (frame(COMMAND_PORT, &bytes), data)));
    let connect = json!({ "data": { "serial": u32::MAX, "command": "connect" } });
    check("encodeDownlink", "fPort", [(connect, json!(COMMAND_PORT))]);
}

#[test]
fn damaged_payloads_are_refused_where_rust_refuses_them() {
    let alerts = generate(4, |rng| {
        let bytes = any_alert(rng).encode().into();
        alerts_case(&damaged(rng, bytes, &[0, 4, 7, 8, 9]))
    });
    let heartbeats = generate(5, |rng| {
        let bytes = any_heartbeat(rng).encode();
        heartbeat_case(&damaged(rng, bytes, &[0, 1, 2, 3, 4, 8]))
    });
    let downlinks = generate(6, |rng| {
        let bytes = any_downlink(rng).encode();
        downlink_case(&damaged(rng, bytes, &[0, 4, 5, 6]))
    });
    for (function, cases) in
        [("decodeUplink", alerts), ("decodeUplink", heartbeats), ("decodeDownlink", downlinks)]
    {
        let refused = cases.iter().filter(|(_, data)| data.is_null()).count();
        assert!((CASES / 10..CASES * 9 / 10).contains(&refused), "{refused} refused");
        check(function, "data", cases);
    }
}

#[test]
fn a_mistaken_command_is_refused_with_its_cause() {
    let commands =
        "command must be one of heartbeat_every, sensitivity, maintenance, rebaseline, connect";
    let serial =
        "serial must be a whole number from 0 to 4294967295, such as the Unix time in seconds";
    let node = "node must be 0, or 1 to 63 in steps of 1";
    let sensitivity = "sensitivity must be 0, or 0.1 to 10 in steps of 0.1";
    let maintenance = "minutes must be 0, or 1 to 60 in steps of 1";
    let pace = "minutes must be 0, or 5 to 1440 in steps of 1";
    let cases = [
        (json!(null), commands),
        (json!({ "serial": 1, "command": "toString" }), commands),
        (json!({ "command": "connect" }), serial),
        (json!({ "serial": RECEIVED_MS, "command": "connect" }), serial),
        (json!({ "serial": 1.5, "command": "connect" }), serial),
        (json!({ "serial": 1, "command": "rebaseline", "nod": 2 }), "rebaseline has no field nod"),
        (json!({ "serial": 1, "command": "rebaseline", "node": "inlet" }), node),
        (json!({ "serial": 1, "command": "rebaseline", "node": null }), node),
        (json!({ "serial": 1, "command": "rebaseline", "node": 64 }), node),
        (json!({ "serial": 1, "command": "sensitivity", "sensitivity": 1.25 }), sensitivity),
        (json!({ "serial": 1, "command": "sensitivity", "sensitivity": -1 }), sensitivity),
        (json!({ "serial": 1, "command": "maintenance" }), maintenance),
        (json!({ "serial": 1, "command": "maintenance", "minutes": 61 }), maintenance),
        (json!({ "serial": 1, "command": "heartbeat_every", "minutes": 4 }), pace),
    ];
    let (inputs, errors): (Vec<_>, Vec<_>) = cases
        .into_iter()
        .map(|(data, error)| (json!({ "data": data }), json!({ "errors": [error] })))
        .unzip();
    assert_eq!(run(&[], "encodeDownlink", &inputs), errors);
}

#[test]
fn each_port_takes_only_its_own_payloads() {
    let empty = (frame(EMPTY_PORT, &[]), json!({ "type": "empty" }));
    let others = [frame(EMPTY_PORT, &[0]), frame(COMMAND_PORT, &[0, 0, 0, 1, 5])];
    check(
        "decodeUplink",
        "data",
        others.map(|frame| (frame, json!(null))).into_iter().chain([empty]),
    );
    check("decodeDownlink", "data", [(frame(ALERT_PORT, &[0, 0, 0, 1, 5]), json!(null))]);
}

#[test]
fn a_code_with_no_name_or_two_comes_with_a_warning() {
    let mut alert = any_alert(&mut StdRng::seed_from_u64(7));
    alert.state.cause = Cause::Spill;
    let inputs = [substance_code("ethanol"), 4660, substance_code("ammonia")].map(|code| {
        alert.state.substance = code;
        json!({ "fPort": ALERT_PORT, "bytes": alert.encode() })
    });
    let results = run(&["Ammonia"], "decodeUplink", &inputs);
    let shared = format!("AMMONIA and Ammonia share code {}", substance_code("ammonia"));
    let missing = "no name has code 4660: add the model's names to SUBSTANCES in the codec";
    let expected = [
        ("ETHANOL", json!([])),
        ("code 4660", json!([missing])),
        ("AMMONIA or Ammonia", json!([shared])),
    ];
    for (result, (name, warnings)) in results.iter().zip(expected) {
        let alert = &result["data"]["alerts"][0];
        assert_eq!((&alert["substance"], &result["warnings"]), (&json!(name), &warnings));
        assert_eq!(alert.get("onset"), None, "the server gave no time");
    }
}
