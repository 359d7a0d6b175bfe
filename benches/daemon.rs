//! The daemon through a month's outage, and with nothing to do.

use std::os::unix::net::UnixDatagram;
use std::time::{Duration, Instant};

use spillwatch_messages::Health;
use spillwatch_simulator::{Dose, Probe, PtyNode, Substance};

use crate::process::{daemon, start_daemon};
use crate::report;
use crate::support::*;

pub const SAMPLES_A_DAY: u64 = 54_000;

/// With TLS, a model of fourteen substances, and so many `serial` nodes.
pub fn site(nodes: u32, settings: &str) -> Bench {
    let bench = bench_with_certificates();
    let node = |n| format!("nodes.n{n} = {{ kind = 'serial', port = 'tty{n}' }}\n");
    bench.edit(NODE, &String::from_iter((0..nodes).map(node)));
    bench.append(
        "gateway.toml",
        format!("detection.model = 'model'\nmqtt.ca_file = 'ca.pem'\n{settings}\n"),
    );
    stdout(&mut bench.desk("simulate --campaign runs"));
    stdout(&mut bench.desk("train runs --out model"));
    bench
}

pub fn connect(bench: &Bench) -> Mosquitto<'_> {
    let broker = Mosquitto::start(bench, &format!("{SERVER}\nallow_anonymous true"));
    bench.append("gateway.toml", format!("mqtt.broker = '127.0.0.1:{}'\n", broker.port));
    broker
}

/// Modelled probes, with a spill a day among them.
pub fn plug_in(bench: &Bench, nodes: u32, speed: f64) -> Vec<PtyNode> {
    let node = |n: u32| {
        let dose = |day: u32| Dose {
            substance: Substance::named("ammonia").unwrap(),
            at: Duration::from_hours(u64::from(day) * 24 + 3),
            lasts: Duration::from_mins(15),
            strength: 1.0,
        };
        let probe = Probe::new(n.into(), (n..100).step_by(nodes as usize).map(dose).collect());
        PtyNode::start(Box::new(probe), &bench.path(&format!("tty{n}")), n + 1, speed).unwrap()
    };
    (0..nodes).map(node).collect()
}

pub fn samples(health: &Health) -> u64 {
    health.nodes.iter().map(|node| node.samples).sum()
}

/// For what takes longer than a test may.
pub fn wait_long(bench: &Bench, holds: impl Fn(&Health) -> bool) {
    while !holds(&bench.wait_until("the gateway answers", |_| true)) {
        std::thread::sleep(Duration::from_millis(200));
    }
}

pub fn a_month_offline() {
    for (sending, settings) in [("summaries", ""), ("every sample", "mqtt.all_samples = true")] {
        println!("  eight nodes, with {sending} to send");
        let bench = site(8, settings);
        let mut broker = connect(&bench);
        broker.stop();
        let (gateway, nodes) = (start_daemon(&bench), plug_in(&bench, 8, 40_000.0));
        for days in [3, 10, 30] {
            wait_long(&bench, |health| samples(health) >= 8 * days * SAMPLES_A_DAY);
            report(
                &format!("peak memory after {days} days offline"),
                "MiB",
                gateway.peak_mebibytes(),
                &[],
            );
        }
        drop(nodes);
        gateway.stop();

        let systemd = UnixDatagram::bind(bench.path("notify")).unwrap();
        let began = Instant::now();
        let gateway =
            bench.spawn(daemon(&bench).env("NOTIFY_SOCKET", bench.path("notify")), "gateway.log");
        systemd.recv(&mut [0; 64]).unwrap();
        report("start to ready", "s", began.elapsed().as_secs_f64(), &[]);

        let (_nodes, waiting) =
            (plug_in(&bench, 8, 1.0), bench.wait_until("it answers", |_| true).backlog);
        broker.restart();
        wait_long(&bench, |health| health.links[0].up);
        let began = Instant::now();
        wait_long(&bench, |health| health.backlog == Default::default());
        report(
            &format!("sending {} messages", waiting.incidents + waiting.others),
            "s",
            began.elapsed().as_secs_f64(),
            &[],
        );
        report("peak memory from that start", "MiB", gateway.peak_mebibytes(), &[]);
    }
}

/// With the unit's watchdog, and a node that is unplugged.
pub fn idle() {
    let bench = Bench::new(NODE);
    let _systemd = UnixDatagram::bind(bench.path("notify")).unwrap();
    let mut command = daemon(&bench);
    command.env("NOTIFY_SOCKET", bench.path("notify")).env("WATCHDOG_USEC", "120000000");
    let gateway = bench.spawn(&mut command, "gateway.log");
    std::thread::sleep(Duration::from_mins(2));
    let before = gateway.wake_ups();
    std::thread::sleep(Duration::from_mins(2));
    report("wake-ups", "a minute", (gateway.wake_ups() - before) as f64 / 2.0, &[]);
}
