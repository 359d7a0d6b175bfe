//! What a process costs.

use std::process::{Command, Stdio};
use std::time::Instant;

use nix::unistd::Pid;

use crate::support::*;

pub struct Cost {
    pub seconds: f64,
    pub mebibytes: f64,
}

/// The least time of so many turns.
pub fn fastest<T>(turns: usize, mut work: impl FnMut() -> T) -> f64 {
    let turn = |_| {
        let began = Instant::now();
        std::hint::black_box(work());
        began.elapsed().as_secs_f64()
    };
    (0..turns).map(turn).fold(f64::INFINITY, f64::min)
}

/// Of the whole process, on one core.
pub fn cost(bench: &Bench, turns: usize, command: &Command) -> Cost {
    let mut timed = bench.command("taskset", "-c 0 /usr/bin/time -f %M -o peak");
    timed.arg(command.get_program()).args(command.get_args()).stdout(Stdio::null());
    let seconds = fastest(turns, || stdout(&mut timed));
    Cost { seconds, mebibytes: bench.read("peak").trim().parse::<f64>().unwrap() / 1024.0 }
}

/// The daemon as it is shipped, which `.ci/bench` builds.
pub fn daemon(bench: &Bench) -> Command {
    let path = std::env::var_os("SPILLWATCH_DAEMON").expect("this is run by .ci/bench");
    bench.command(path, "run --config gateway.toml")
}

pub fn start_daemon(bench: &Bench) -> Running {
    let running = bench.spawn(&mut daemon(bench), "gateway.log");
    bench.wait_until("the gateway answers", |_| true);
    running
}

/// Of all its threads.
pub fn cpu_seconds(process: &Running) -> f64 {
    let clock = nix::time::clock_getcpuclockid(Pid::from_raw(process.0.id().cast_signed()));
    std::time::Duration::from(clock.unwrap().now().unwrap()).as_secs_f64()
}
