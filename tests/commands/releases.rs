//! What each format version stored must open whole in every later release. These fixtures are never made again.

use std::net::UdpSocket;
use std::path::Path;
use std::time::Duration;

use base64::prelude::*;

use spillwatch_messages::{Body, Phase};

use crate::support::*;

/// A simulated node met ammonia twice, both links were down, and the gateway stopped during the second spill.
fn version_1() -> Bench {
    let bench = Bench::new(&format!("{NODE}\ndetection.model = 'site.model'"));
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/version-1.tar.gz");
    stdout(bench.command("tar", "-xzf").arg(fixture));
    bench
}

#[test]
fn a_store_of_version_1_has_all_its_samples_baselines_incidents_and_messages() {
    let bench = version_1();
    assert!(stdout(&mut bench.gateway("export")) == bench.read("samples.csv"));
    let broker = Broker::start(&bench, usize::MAX);
    let _gateway = bench.start_gateway();
    let health = bench.wait_until("all is sent", |health| health.backlog == Default::default());
    let before: spillwatch_messages::Health =
        serde_json::from_str(&bench.read("status.json")).unwrap();
    assert_eq!((health.open_incidents.len(), &health.open_incidents), (1, &before.open_incidents));
    let baselines = |health: &spillwatch_messages::Health| {
        Vec::from_iter(health.nodes[0].channels.iter().map(|it| it.baseline))
    };
    assert_eq!(baselines(&health), baselines(&before));

    let messages = broker.messages();
    let sent = incidents(&messages);
    assert_eq!(sent.len() as u64, before.backlog.incidents);
    let closed = sent.iter().find(|incident| incident.phase == Phase::Closed).unwrap();
    assert_eq!(closed.substance.as_deref(), Some("AMMONIA"));
    assert!(bench.export(&format!("--incident {}", closed.incident)).len() > 900);
    let bulk = messages
        .iter()
        .filter(|message| matches!(message.body, Body::Samples(_) | Body::Summaries(_)));
    assert!(bulk.count() as u64 >= before.backlog.others);
    assert!(!bench.read("gateway.log").contains("damaged"));
}

#[test]
fn a_model_of_version_1_still_names_its_spills_and_a_later_one_is_refused() {
    let bench = version_1();
    let replayed = json_lines(&mut bench.desk("replay samples.csv --model site.model --json"));
    assert_eq!(
        Vec::from_iter(replayed.iter().map(|incident| &incident["substance"])),
        ["AMMONIA"; 2]
    );
    let mut model = std::fs::read(bench.path("site.model")).unwrap();
    model[8] = 2;
    std::fs::write(bench.path("site.model"), model).unwrap();
    assert!(refusal(&mut bench.gateway("check")).contains("format version 2"));
}

#[test]
fn a_lorawan_state_of_version_1_goes_on_above_its_counters() {
    let (bench, server) = (version_1(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let radio = format!(
        "radio = 'udp', server = '{}', gateway_eui = '{}'",
        server.local_addr().unwrap(),
        "0".repeat(16)
    );
    let keys = format!(
        "dev_addr = '26011234', network_key = '{0}', app_session_key = '{0}'",
        "1".repeat(32)
    );
    bench.append("gateway.toml", format!("lorawan = {{ region = 'EU868', {radio}, {keys} }}"));
    let _gateway = bench.start_gateway();
    let detail = bench.wait_until("it answers", |_| true).links.remove(0).detail.unwrap();
    assert!(detail.contains("2 waiting") && !detail.contains("0.0 s on air"), "{detail}");
    server.set_read_timeout(Some(Duration::from_mins(1))).unwrap();
    let mut datagram = [0; 1024];
    let pushed: serde_json::Value = loop {
        let length = server.recv(&mut datagram).unwrap();
        if let Ok(pushed) = serde_json::from_slice(&datagram[12..length]) {
            break pushed;
        }
    };
    let frame = BASE64_STANDARD.decode(pushed["rxpk"][0]["data"].as_str().unwrap()).unwrap();
    assert!(u16::from_le_bytes([frame[6], frame[7]]) >= 64, "the reserved counters are skipped");
}
