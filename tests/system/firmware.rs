//! Both implementations of the node serve the real daemon, over a noisy line and through its restarts.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use nix::sys::termios::{SetArg, cfmakeraw, tcgetattr, tcsetattr};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use spillwatch_node::probe::bench;

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// About one frame of live samples in twenty, and a third of those of a backlog.
const DAMAGED_BYTES: f64 = 0.001;

/// Flips, drops and invents bytes.
fn noisy(mut from: impl Read + Send + 'static, mut to: impl Write + Send + 'static, seed: u64) {
    thread::spawn(move || {
        let (mut chance, mut chunk) = (StdRng::seed_from_u64(seed), [0; 512]);
        while let Ok(count @ 1..) = from.read(&mut chunk) {
            let damage = |&byte: &u8| match chance.random_bool(DAMAGED_BYTES) {
                true => (0..chance.random_range(0..3)).map(|_| chance.random()).collect(),
                false => vec![byte],
            };
            let _ = to.write_all(&Vec::from_iter(chunk[..count].iter().flat_map(damage)));
        }
    });
}

fn serves_the_daemon(node: &mut Command) {
    let bench = Bench::new("nodes.inlet = { kind = 'serial', port = 'tty', period = '10 ms' }");
    let line = nix::pty::openpty(None, None).unwrap();
    let mut mode = tcgetattr(&line.slave).unwrap();
    cfmakeraw(&mut mode);
    tcsetattr(&line.slave, SetArg::TCSANOW, &mode).unwrap();
    std::os::unix::fs::symlink(nix::unistd::ttyname(&line.slave).unwrap(), bench.path("tty"))
        .unwrap();
    let mut node = Running(node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let near = File::from(line.master);
    noisy(node.0.stdout.take().unwrap(), near.try_clone().unwrap(), 1);
    noisy(near, node.0.stdin.take().unwrap(), 2);

    let mut samples = 0;
    for is_killed in [true, false, true, false] {
        let gateway = bench.start_gateway();
        samples = bench.wait_until("more has come", |it| it.nodes[0].samples > samples + 500).nodes
            [0]
        .samples;
        if is_killed {
            drop(gateway)
        } else {
            gateway.stop()
        }
        thread::sleep(Duration::from_secs(2));
    }
    let _gateway = bench.start_gateway();
    let health = bench.wait_until("it has caught up", |it| it.nodes[0].samples > samples + 300);
    let node = &health.nodes[0];
    assert!(node.lost == 0 && node.simulated && node.board_health.is_some(), "{node:?}");
    let rows = bench.export("");
    assert_unbroken(&rows);
    for (sequence, row) in (0..).zip(&rows) {
        for channel in 0..10 {
            assert_eq!(
                row[&format!("BENCH_{channel}")],
                bench::count(sequence, channel).to_string()
            );
        }
    }
    println!("{}: {} samples, none lost or changed", node.firmware.as_ref().unwrap(), rows.len());
}

#[test]
fn the_rust_node_on_risc_v_loses_no_sample() {
    serves_the_daemon(&mut Command::new(format!("{ROOT}/.ci/qemu-node")));
}

#[test]
fn the_c_node_loses_no_sample() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("node");
    let build = "cc -o \"$0\" node/*.c firmware/*.c probes/bench.c host/main.c";
    let source = format!("{ROOT}/node-firmware/esp8266");
    stdout(Command::new("sh").args(["-c", build]).arg(&program).current_dir(source));
    serves_the_daemon(&mut Command::new(program));
}
