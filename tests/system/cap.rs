//! The store's real size. `SPILLWATCH_CAPS` says how many times the cap is written.

use std::os::unix::fs::MetadataExt;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use spillwatch_messages::Health;
use spillwatch_simulator::{PtyNode, Source};
use spillwatch_wire::{Channel, Channels};

use crate::support::*;

const CAP: u64 = 16_000_000;

/// Sixteen channels that take over 22 bytes a sample, with one spill early on.
struct Noise {
    chance: StdRng,
    row: u64,
    counts: [i16; 16],
}

impl Source for Noise {
    fn channels(&self) -> Channels<'_> {
        "a b c d e f g h i j k l m n o p"
            .split(' ')
            .map(|name| Channel { name, unit: "", scale: 0 })
            .collect()
    }

    fn period_ms(&self) -> u32 {
        1000
    }

    fn next_counts(&mut self) -> Option<&[i16]> {
        self.row += 1;
        let level = if (200_000..201_000).contains(&self.row) { 29_000 } else { -9000 };
        self.counts = self.counts.map(|_| level + self.chance.random_range(-900..900));
        Some(&self.counts)
    }
}

/// Watches the folder, as `du` would, until the gateway's health is as wanted. Gives the most that it took.
fn largest_size_until(bench: &Bench, is_done: impl Fn(&Health) -> bool) -> u64 {
    let mut largest = 0;
    while !is_done(&bench.wait_until("it answers", |_| true)) {
        for _ in 0..20 {
            let files = walkdir::WalkDir::new(bench.path("data")).into_iter().flatten();
            largest = largest
                .max(files.flat_map(|file| file.metadata()).map(|file| file.blocks() * 512).sum());
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    }
    largest
}

#[test]
fn the_cap_holds_offline_memory_is_flat_and_the_first_incident_survives() {
    let times: u64 = std::env::var("SPILLWATCH_CAPS").map_or(4, |times| times.parse().unwrap());
    let bench = Bench::new(&format!("{NODE}\nstore.cap = '16 MB'"));
    let broker = Broker::start(&bench, usize::MAX);
    broker.set_down(true);
    let gateway = bench.start_gateway();
    let noise = Noise { chance: StdRng::seed_from_u64(1), row: 0, counts: [0; 16] };
    let _node = PtyNode::start(Box::new(noise), &bench.path("tty"), 1, 80_000.0).unwrap();
    let has_written =
        |times: u64| move |health: &Health| health.nodes[0].samples > times * CAP / 22;
    let early = largest_size_until(&bench, has_written(times / 2));
    let memory = gateway.peak_mebibytes();
    let largest = early.max(largest_size_until(&bench, has_written(times)));
    println!(
        "{times} times the cap: at most {largest} bytes; peak memory {memory:.1}, then {:.1} MiB",
        gateway.peak_mebibytes()
    );
    assert!((CAP / 2..=CAP).contains(&largest));
    assert!(gateway.peak_mebibytes() < 1.25 * memory);

    broker.set_down(false);
    let incident = broker.wait_for_closed(1)[0].incident;
    broker.wait_for_notice("store_full");
    assert!(bench.export(&format!("--incident {incident}")).len() >= 1400);
}

#[test]
fn check_says_within_a_tenth_how_many_days_fit() {
    let bench = Bench::new(&format!("{NODE}\nstore.cap = '16 MB'"));
    let check = stdout(&mut bench.gateway("check"));
    let forecast: f64 = check
        .lines()
        .find_map(|line| line.split_once(" days of every sample"))
        .unwrap()
        .0
        .parse()
        .unwrap();
    let _gateway = bench.start_gateway();
    let _node = bench.plug_in([], 150_000.0);
    let samples =
        bench.wait_until("the cap is reached", |health| health.nodes[0].dropped > 0).nodes[0]
            .samples;
    let found = samples as f64 * 1.6 / 86_400.0;
    println!("{forecast} days forecast, {found:.1} found");
    assert!((forecast / found - 1.0).abs() < 0.1);
}
