//! What each format version stored must open whole in every later release. These fixtures are never made again.

use std::path::Path;

use spillwatch_messages::{Body, Phase};

use crate::support::*;

/// A simulated node met ammonia twice, the uplink was down, and the gateway stopped during the second spill.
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
