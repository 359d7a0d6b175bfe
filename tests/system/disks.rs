//! The real daemon on a card that is full, or has gone read-only.

use std::fs::{self, File};
use std::io;

use crate::support::*;

fn fill(bench: &Bench) {
    let mut hog = File::create(bench.path("data/hog")).unwrap();
    // ext4 finds a little more room once its delayed writes are placed.
    for _ in 0..3 {
        assert_eq!(
            io::copy(&mut io::repeat(1), &mut hog).unwrap_err().kind(),
            io::ErrorKind::StorageFull
        );
        hog.sync_all().unwrap();
    }
}

#[test]
fn on_a_full_disk_it_starts_alerts_keeps_an_undelivered_incident_and_recovers() {
    let bench = Bench::new(&format!("{NODE}\nstore.commit_every = '1 s'"));
    let (broker, _card) = (Broker::start(&bench, usize::MAX), Card::new(&bench, 64));
    let _node = bench.plug_in([60, 180], 1000.0);
    broker.set_down(true);
    let gateway = bench.start_gateway();
    bench.wait_until("it has a baseline", |health| health.nodes[0].samples > 500);
    fill(&bench);
    let is_open = |health: &spillwatch_messages::Health| {
        health.store.problem.is_some() && !health.open_incidents.is_empty()
    };
    let id = bench.wait_until("it detects without storing", is_open).open_incidents[0].incident;
    drop(gateway);

    broker.set_down(false);
    let gateway = bench.start_gateway();
    assert!(broker.wait_for_notice("not_storing").contains("space"));
    let closed = broker.wait_for_closed(2);
    assert_eq!((closed.len(), closed[0].incident), (2, id));
    fs::remove_file(bench.path("data/hog")).unwrap();
    broker.wait_for_notice("storing_again");
    gateway.stop();
    assert_unbroken(&bench.export(""));
    assert!(!bench.read("gateway.log").contains("damaged"));
}

#[test]
fn on_a_read_only_disk_it_carries_on_with_its_open_incident_and_acknowledges_nothing() {
    let bench = Bench::new(NODE);
    let (broker, card) = (Broker::start(&bench, usize::MAX), Card::new(&bench, 64));
    let node = bench.plug_in([20, 80], 500.0);
    let gateway = bench.start_gateway();
    let id = bench
        .wait_until("a spill is open", |health| !health.open_incidents.is_empty())
        .open_incidents[0]
        .incident;
    gateway.stop();
    card.unmount();
    card.mount("loop,ro");

    let _gateway = bench.spawn(&mut bench.gateway("run"), "gateway.log");
    assert!(broker.wait_for_notice("not_storing").contains("ead-only"));
    let closed = broker.wait_for_closed(2);
    assert_eq!((closed.len(), closed[0].incident), (2, id));
    let (taken, held) = (node.taken(), u64::from(node.held()));
    assert!(bench.export("").len() as u64 + held >= taken);
}
