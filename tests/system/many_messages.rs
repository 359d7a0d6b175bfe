//! More messages than there are MQTT packet ids, to a broker that keeps hanging up instead of acknowledging.

use std::collections::BTreeSet;

use spillwatch_messages::Body;

use crate::support::*;

const INCIDENTS: usize = 24_000;

#[test]
fn only_acknowledged_messages_leave_the_outbox_and_a_repeat_follows_its_first_copy() {
    let bench = Bench::new(
        "nodes.tank = { kind = 'follow', folder = 'logs' }\ndetection.limits.pH.below = 5",
    );
    let broker = Broker::start(&bench, 4999);
    bench.append("gateway.toml", "detection.sensitivity = 0.1\nstore.commit_every = '1 s'");
    // Hours apart, so that each dip is an incident of its own.
    let dip = |dip| {
        (0..24).map(move |row| {
            format!(
                "{},{}\n",
                (24 * dip + row) * 1200,
                if row < 6 { 4.9 } else { 5.4 } + f64::from(row % 3) / 50.0
            )
        })
    };
    bench.append(
        "logs/a.csv",
        format!("seconds,pH\n{}", String::from_iter((0..INCIDENTS as u32).flat_map(dip))),
    );
    let _gateway = bench.start_gateway();
    let rows = 24 * INCIDENTS as u64;
    let began = std::time::Instant::now();
    while began.elapsed().as_secs() < 600 {
        let health = bench.wait_until("it answers", |_| true);
        if health.nodes[0].samples == rows && health.backlog == Default::default() {
            break;
        }
        std::thread::sleep(std::time::Duration::from_secs(1));
    }

    let mut messages = broker.messages();
    messages.retain(|message| !matches!(message.body, Body::Health(_)));
    let received = messages.len();
    assert!(received > 70_000, "{received}");
    let ids = BTreeSet::from_iter(messages.iter().map(|message| message.id));
    assert_eq!(
        received - ids.len(),
        received / 4999,
        "each withheld message comes once more, and no other"
    );
    let revisions = BTreeSet::from_iter(
        incidents(&messages)
            .iter()
            .filter(|it| it.cause == "limit")
            .map(|it| (it.incident, it.revision)),
    );
    assert_eq!(revisions.len(), 2 * INCIDENTS);
}
