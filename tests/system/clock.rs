//! The real daemon boots in 1970, under libfaketime.

use std::fs;

use jiff::{SignedDuration, Timestamp};
use spillwatch_messages::TimeQuality;

use crate::support::*;

/// The file `clock` holds its distance from the true time.
pub fn in_1970(bench: &Bench) -> Running {
    bench.append("clock", format!("-{}", Timestamp::now().as_second() - 1000));
    let mut run = bench.gateway("run");
    run.env(
        "LD_PRELOAD",
        format!("/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1", std::env::consts::ARCH),
    );
    run.env("FAKETIME_TIMESTAMP_FILE", bench.path("clock"));
    run.envs(
        ["FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"]
            .map(|name| (name, "1")),
    );
    bench.spawn(&mut run, "gateway.log")
}

#[test]
fn tls_waits_for_the_clock_and_the_incident_then_arrives_with_its_true_time() {
    let bench = bench_with_certificates();
    let broker = Mosquitto::start(&bench, &format!("{SERVER}\nallow_anonymous true"));
    let mqtt = format!("mqtt = {{ broker = '127.0.0.1:{}', ca_file = 'ca.pem' }}", broker.port);
    bench.append("gateway.toml", format!("clock.sync_file = 'synchronised'\n{mqtt}"));
    let _node = bench.plug_in([20], 600.0);
    let _gateway = in_1970(&bench);

    let health = bench.wait_until("a spill is open", |health| !health.open_incidents.is_empty());
    assert!(health.open_incidents[0].onset.as_second() < 86_400);
    let problem = health.links[0].problem.as_ref().unwrap();
    assert!(problem.contains("not valid yet"), "{problem}");
    assert!(bench.export("")[0]["flags"].contains("time_unsure"));

    bench.append("synchronised", "");
    bench.append("clock.new", "+0");
    fs::rename(bench.path("clock.new"), bench.path("clock")).unwrap();
    let incident = try_for_a_while(|| incidents(&broker.messages()).into_iter().next()).unwrap();
    assert_eq!(incident.time_quality, TimeQuality::Corrected);
    // The node runs fast, so its samples are further in the past than they seem.
    let is_recent = |time: Timestamp| {
        Timestamp::now().duration_since(time).abs() < SignedDuration::from_hours(2)
    };
    let first = &bench.export("")[0];
    assert!(is_recent(incident.onset) && is_recent(first["time"].parse().unwrap()));
    assert!(!first["flags"].contains("time_unsure"));
}
