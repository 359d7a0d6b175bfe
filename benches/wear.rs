//! What is written to the card, as the process hands it to the kernel and as ext4 hands it to the device.

use std::fs::File;
use std::os::unix::fs::MetadataExt;

use spillwatch_simulator::Source;

use crate::daemon::{SAMPLES_A_DAY, connect, plug_in, samples, site, wait_long};
use crate::process::start_daemon;
use crate::report;
use crate::spills::Stream;
use crate::support::*;

/// Five minutes.
const SAMPLES_A_COMMIT: u64 = 188;

/// Megabytes so far, by the process and by the device.
fn written(bench: &Bench, process: u32) -> [f64; 2] {
    let device = bench.path("data").metadata().unwrap().dev();
    let (major, minor) = (nix::sys::stat::major(device), nix::sys::stat::minor(device));
    let stat = std::fs::read_to_string(format!("/sys/dev/block/{major}:{minor}/stat")).unwrap();
    let sectors: u64 = stat.split_whitespace().nth(6).unwrap().parse().unwrap();
    [counter(format!("/proc/{process}/io"), "\nwrite_bytes:"), 512 * sectors]
        .map(|it| it as f64 / 1e6)
}

pub fn card() {
    let peer = sled();
    let days = std::thread::scope(|scope| {
        [1, 3, 8]
            .map(|nodes| (nodes, scope.spawn(move || a_day(nodes))))
            .map(|(nodes, day)| (nodes, day.join().unwrap()))
    });
    for (place, by) in ["process", "device"].into_iter().enumerate() {
        for (nodes, ours) in days {
            report(
                &format!("by the {by}, for each of {nodes} nodes"),
                "MB a day",
                ours[place],
                &[("sled, a key a sample", peer[place])],
            );
        }
    }
}

/// With the broker up, and a commit after five minutes of the nodes' time.
fn a_day(nodes: u32) -> [f64; 2] {
    let bench = site(nodes, "store.commit_every = '1 s'");
    let (_card, _broker) = (Card::new(&bench, 256), connect(&bench));
    let (gateway, _nodes) = (start_daemon(&bench), plug_in(&bench, nodes, 300.0));
    let [before, after] = [1000, 1000 + SAMPLES_A_DAY].map(|count| {
        wait_long(&bench, |health| samples(health) >= u64::from(nodes) * count);
        written(&bench, gateway.0.id())
    });
    [0, 1].map(|place| (after[place] - before[place]) / f64::from(nodes))
}

/// One node, made as safe as often.
fn sled() -> [f64; 2] {
    let (bench, mut stream) = (Bench::new(""), Stream::load());
    let _card = Card::new(&bench, 256);
    let db = sled::Config::new().path(bench.path("data/db")).flush_every_ms(None).open().unwrap();
    let before = written(&bench, std::process::id());
    for sample in 1..=SAMPLES_A_DAY {
        let counts = stream.next_counts().unwrap().iter().flat_map(|count| count.to_le_bytes());
        db.insert(
            sample.to_be_bytes(),
            Vec::from_iter((1600 * sample as u32).to_le_bytes().into_iter().chain(counts)),
        )
        .unwrap();
        if sample.is_multiple_of(SAMPLES_A_COMMIT) {
            db.flush().unwrap();
            nix::unistd::syncfs(File::open(bench.path("data")).unwrap()).unwrap();
        }
    }
    let after = written(&bench, std::process::id());
    [0, 1].map(|place| after[place] - before[place])
}
