//! Recorded samples from eight ports to Mosquitto over TLS: the CPU beside Node-RED's, and the bytes.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use nix::sys::termios::{SetArg, cfmakeraw, tcgetattr, tcsetattr};
use serde_json::{Value, json};
use spillwatch_messages::{Body, Message};
use spillwatch_simulator::PtyNode;

use crate::daemon::{connect, samples, site};
use crate::process::{cpu_seconds, start_daemon};
use crate::spills::{Stream, training};
use crate::support::*;
use crate::{ask_peer, report};

const NODES: usize = 8;
/// Slow enough that each sample arrives alone, as it does in the field.
const SPEED: u32 = 20;
const WARM_UP: Duration = Duration::from_secs(30);
const MEASURED: Duration = Duration::from_secs(105);

/// It commits after five minutes of the nodes' time.
fn real_site(speed: u32) -> Bench {
    let bench = site(
        NODES as u32,
        &format!("mqtt.all_samples = true\nstore.commit_every = '{} s'", 300 / speed),
    );
    stdout(&mut training(bench.desk("train"), "model"));
    bench
}

fn play(bench: &Bench, speed: u32) -> Vec<PtyNode> {
    let stream = Stream::load();
    let node = |n| {
        PtyNode::start(
            Box::new(stream.of_node(n)),
            &bench.path(&format!("tty{n}")),
            n as u32 + 1,
            speed.into(),
        )
    };
    let spread = |_: &_| std::thread::sleep(Duration::from_millis(1600) / speed / NODES as u32);
    (0..NODES).map(node).map(Result::unwrap).inspect(spread).collect()
}

/// Both run at once, so that whatever else slows the machine slows both.
pub fn cpu() {
    let ((ours, memory), (theirs, their_memory)) = std::thread::scope(|scope| {
        let peer = scope.spawn(node_red);
        (spillwatch(), peer.join().unwrap())
    });
    report("CPU for each sample", "µs", ours * 1e6, &[("Node-RED", theirs * 1e6)]);
    report("peak memory", "MiB", memory, &[("Node-RED", their_memory)]);
}

/// Seconds for each sample, and mebibytes.
fn spillwatch() -> (f64, f64) {
    let bench = real_site(SPEED);
    let _broker = connect(&bench);
    let (gateway, _nodes) = (start_daemon(&bench), play(&bench, SPEED));
    let [(first, before), (last, after)] = [WARM_UP, MEASURED].map(|time| {
        std::thread::sleep(time);
        (samples(&bench.wait_until("it answers", |_| true)), cpu_seconds(&gateway))
    });
    ((after - before) / (last - first) as f64, gateway.peak_mebibytes())
}

/// Its flow publishes each line of each port as it is.
fn node_red() -> (f64, f64) {
    let bench = bench_with_certificates();
    let broker = connect(&bench);
    let mut flow = vec![
        json!({ "id": "tab", "type": "tab" }),
        json!({ "id": "tls", "type": "tls-config", "ca": bench.path("ca.pem"), "cert": "", "key": "", "verifyservercert": true }),
        json!({ "id": "broker", "type": "mqtt-broker", "broker": "127.0.0.1", "port": broker.port, "usetls": true, "tls": "tls" }),
        json!({ "id": "out", "z": "tab", "type": "mqtt out", "broker": "broker", "topic": "spillwatch/peer", "qos": "1", "x": 0, "y": 0, "wires": [] }),
    ];
    let (stream, mut ports) = (Stream::load(), Vec::new());
    for n in 0..NODES {
        let terminal = nix::pty::openpty(None, None).unwrap();
        let mut mode = tcgetattr(&terminal.slave).unwrap();
        cfmakeraw(&mut mode);
        tcsetattr(&terminal.slave, SetArg::TCSANOW, &mode).unwrap();
        let (id, path) = (format!("port{n}"), nix::unistd::ttyname(&terminal.slave).unwrap());
        flow.push(json!({ "id": id, "type": "serial-port", "serialport": path, "serialbaud": "115200", "newline": "\\n", "bin": "false", "out": "char" }));
        flow.push(json!({ "id": format!("in{n}"), "z": "tab", "type": "serial in", "serial": id, "x": 0, "y": 0, "wires": [["out"]] }));
        ports.push((File::from(terminal.master), terminal.slave, stream.of_node(n)));
    }
    bench.append("red/flows.json", Value::from(flow).to_string());
    bench.append("red/settings.js", "module.exports = { httpAdminRoot: false, httpNodeRoot: false, telemetry: { enabled: false } }");
    let red = bench.spawn(&mut bench.command("node-red", "--userDir red flows.json"), "red.log");
    try_for_a_while(|| bench.read("red.log").contains("Connected to broker").then_some(()))
        .unwrap_or_else(|| panic!("{}", bench.read("red.log")));

    let (mut due, mut sent) = (Instant::now(), 0);
    let [(first, before), (last, after)] = [WARM_UP, MEASURED].map(|time| {
        let end = due + time;
        while due < end {
            let (line, _, stream) = &mut ports[sent % NODES];
            line.write_all((stream.next_line() + "\n").as_bytes()).unwrap();
            (due, sent) = (due + Duration::from_millis(1600) / SPEED / NODES as u32, sent + 1);
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
        (sent, cpu_seconds(&red))
    });
    let arrived = || bench.read("mosquitto.received").matches("spillwatch/peer;").count();
    try_for_a_while(|| (arrived() >= sent - NODES).then_some(()))
        .expect("Node-RED forwards the lines");
    ((after - before) / (last - first) as f64, red.peak_mebibytes())
}

pub fn bytes() {
    let bench = real_site(300);
    let broker = connect(&bench);
    let (_gateway, _nodes) = (start_daemon(&bench), play(&bench, 300));
    std::thread::sleep(Duration::from_secs(100));
    // MQTT adds at most seven bytes to the topic and the payload.
    let packet =
        |message: &Message| 7 + message.topic("spillwatch").len() + message.to_packed().len();
    let (mut bytes, mut batches) = (0, Vec::new());
    for message in broker.messages() {
        let Body::Samples(samples) = &message.body else { continue };
        let row = |it: &spillwatch_messages::Sample| {
            let counts = it.readings.iter().map(|count| count.unwrap() as i64);
            Vec::from_iter([it.time.as_millisecond()].into_iter().chain(counts))
        };
        batches.push(Vec::from_iter(samples.samples.iter().map(row)));
        bytes += packet(&message);
    }
    let (count, theirs) = (batches.concat().len() as f64, ask_peer("sizes", &json!([batches])));
    let peers = Vec::from_iter(
        theirs
            .as_object()
            .unwrap()
            .iter()
            .map(|(peer, size)| (&**peer, size.as_f64().unwrap() / count)),
    );
    report(
        &format!("each of {count} samples, in {} messages", batches.len()),
        "bytes",
        bytes as f64 / count,
        &peers,
    );
}
