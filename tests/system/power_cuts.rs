//! The real daemon on ext4, losing power again and again. `SPILLWATCH_CUTS` says how often.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::*;

/// Makes the daemon commit, as `export` does, so that many cuts fall in the middle of a write.
fn commit_for(bench: &Bench, time: Duration) {
    let began = Instant::now();
    while let Some(left) = time.checked_sub(began.elapsed()).filter(|left| !left.is_zero()) {
        let _ = UnixStream::connect(bench.path("data/control.sock")).and_then(|mut socket| {
            socket.set_read_timeout(Some(left))?;
            socket.write_all(b"\"flush\"\n")?;
            socket.read(&mut [0; 64])
        });
        std::thread::sleep(left.min(Duration::from_millis(2)));
    }
}

#[test]
fn nothing_acknowledged_is_lost_and_no_store_is_set_aside() {
    let cuts: u64 = std::env::var("SPILLWATCH_CUTS").map_or(50, |cuts| cuts.parse().unwrap());
    let bench = Bench::new(NODE);
    let (broker, card) = (Broker::start(&bench, usize::MAX), Card::new(&bench, 256));
    // One spill for every eighth cut, and none near the end.
    let node = bench.plug_in((0..cuts / 8).map(|spill| 20 + 35 * spill), 1000.0);
    let mut chance = StdRng::seed_from_u64(1);
    for _ in 0..cuts {
        broker.set_down(chance.random_bool(0.5));
        let gateway = bench.spawn(&mut bench.gateway("run"), "gateway.log");
        commit_for(&bench, Duration::from_micros(chance.random_range(0..600_000)));
        // Stopped first, since a processor without power acknowledges nothing more.
        gateway.signal(Signal::SIGSTOP);
        card.lose_power();
        drop(gateway);
        card.unmount();
        card.mount("loop");
    }
    broker.set_down(false);
    let gateway = bench.start_gateway();
    let last_row = node.taken().max(cuts / 8 * 35 * 40 + 1000);
    let is_done = |health: &spillwatch_messages::Health| {
        health.nodes[0].samples > last_row && health.backlog.incidents == 0
    };
    let health = bench.wait_until("it has caught up", is_done);
    gateway.stop();

    // The node forgets what is acknowledged, so any of that which was lost would be missing here.
    let rows = bench.export("");
    assert_unbroken(&rows);
    assert_eq!((health.nodes[0].lost, health.nodes[0].dropped), (0, 0));
    let log = bench.read("gateway.log");
    assert!(!log.contains("damaged") && !log.contains("panicked"), "{log}");
    let mut ids = BTreeMap::<_, BTreeSet<_>>::new();
    for incident in incidents(&broker.messages()) {
        ids.entry(incident.alarm).or_default().insert(incident.incident);
    }
    stdout(&mut bench.gateway("export --out all.csv"));
    let replayed = json_lines(&mut bench.desk("replay all.csv --json"));
    assert_eq!(
        (ids.len(), broker.wait_for_closed(replayed.len()).len()),
        (replayed.len(), replayed.len())
    );
    assert!(ids.len() as u64 >= cuts / 8 && ids.values().all(|ids| ids.len() == 1), "{ids:?}");
    println!("{cuts} cuts: {} samples and {} incidents, none lost", rows.len(), ids.len());
}
