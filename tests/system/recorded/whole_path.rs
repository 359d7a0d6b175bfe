//! Real runs through three nodes, the daemon and Mosquitto, with the broker stopped and the daemon killed on the way.

use std::collections::{BTreeSet, HashMap};

use spillwatch_messages::{Body, Incident, Phase};
use spillwatch_simulator::{Playback, Source};

use crate::support::*;

const SPILLS: [&str; 3] = ["AMMONIA", "NELSEN", "SODIUM_HYPOCHLORITE"];
const WATER: &str = "scw/POTABLE_WATER_0.csv";

#[test]
fn every_incident_arrives_named_and_every_sample_is_stored_once() {
    let bench = Bench::new("detection.model = 'site.model'\nstore.commit_every = '3 s'");
    let mut broker = Mosquitto::start(&bench, "allow_anonymous true");
    bench.append("gateway.toml", format!("mqtt.broker = 'mqtt://127.0.0.1:{}'\n", broker.port));
    (1..=3).for_each(|n| {
        bench.append(
            "gateway.toml",
            format!("nodes.node-{n} = {{ kind = 'serial', port = 'tty/node-{n}' }}\n"),
        )
    });
    let played = SPILLS.map(|name| data(&format!("scw/{name}_0.csv")));
    let runs = data("scw").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let training = runs.filter(|path| !path.to_string_lossy().ends_with("_0.csv"));
    stdout(
        bench.desk("train --relative --background POTABLE_WATER --out site.model").args(training),
    );

    let mut simulate = bench.desk("simulate --dir tty --speed 200 --water");
    let mut nodes = bench.spawn(simulate.arg(data(WATER)).arg("--play").args(&played), "nodes.log");
    try_for_a_while(|| bench.path("tty/node-3").exists().then_some(())).unwrap();
    let gateway = bench.start_gateway();
    bench.wait_until("a spill is open", |health| !health.open_incidents.is_empty());
    broker.stop();
    let health =
        bench.wait_until("the spills are under way", |health| health.nodes[0].samples > 1100);
    assert_eq!((health.open_incidents.len(), health.links[0].up), (3, false));
    drop(gateway);
    let gateway = bench.start_gateway();
    bench.wait_until("all have closed", |health| {
        health.open_incidents.is_empty() && health.backlog.incidents >= 3
    });
    broker.restart();
    let played_out = try_for_a_while(|| nodes.0.try_wait().unwrap());
    assert!(played_out.is_some_and(|status| status.success()), "{}", bench.read("nodes.log"));
    bench.wait_until("all is delivered", |health| health.backlog == Default::default());

    let closed = try_for_a_while(|| {
        let closed = incidents(&broker.messages())
            .into_iter()
            .filter(|incident| incident.phase == Phase::Closed);
        Some(HashMap::<_, _>::from_iter(closed.map(|it| (it.node.clone(), it))))
            .filter(|closed| closed.len() == 3)
    });
    let closed = closed.expect("each node's spill should be closed upstream");
    assert_eq!(
        BTreeSet::from_iter(incidents(&broker.messages()).iter().map(|incident| incident.incident))
            .len(),
        3
    );
    let has = |wanted: fn(&Body) -> bool| {
        try_for_a_while(|| broker.messages().into_iter().find(|it| wanted(&it.body)))
    };
    assert!(
        has(|body| matches!(body, Body::Samples(_)))
            .and(has(|body| matches!(body, Body::Summaries(_))))
            .is_some()
    );

    let rows = bench.export("");
    gateway.stop();
    stdout(&mut bench.gateway("export --out all.csv"));
    let replayed = json_lines(&mut bench.desk("replay all.csv --model site.model --json"));
    assert_eq!(replayed.len(), 3);
    for (((number, name), run), replayed) in (1..).zip(SPILLS).zip(played).zip(replayed) {
        let node = format!("node-{number}");
        let source =
            Playback::of_relative_runs(&data(WATER), 600, &[run], &Default::default()).unwrap();
        assert_stored_once(source, rows.iter().filter(|row| row["node"] == node));
        let Incident { substance, onset, alarm, named, end, .. } = closed[&node].clone();
        assert_eq!([substance.as_deref(), replayed["substance"].as_str()], [Some(name); 2]);
        let time = |key| rows[replayed[key].as_u64().unwrap() as usize]["time"].parse().ok();
        assert_eq!(
            ["onset_row", "alarm_row", "named_row", "end_row"].map(time),
            [Some(onset), Some(alarm), named, end]
        );
    }
}

fn assert_stored_once<'a>(
    mut source: Playback,
    rows: impl Iterator<Item = &'a HashMap<String, String>>,
) {
    let channels = Vec::from_iter(
        source.channels().iter().map(|channel| (channel.name.to_owned(), channel.scale)),
    );
    for (sequence, row) in rows.enumerate() {
        assert_eq!(row["sequence"], sequence.to_string());
        for ((name, scale), count) in
            channels.iter().zip(source.next_counts().expect("no more rows than were played"))
        {
            assert_eq!(row[name].parse::<f32>(), format!("{count}e{scale}").parse());
        }
    }
    assert_eq!(source.next_counts(), None, "samples are missing");
}
