//! Whole commands on one core, beside the published pipeline.

use std::process::Command;

use crate::process::{Cost, cost};
use crate::report;
use crate::spills::{Stream, training};
use crate::support::*;

fn pipeline(bench: &Bench, arguments: &str) -> Command {
    let mut command = Command::new("python3");
    command
        .current_dir(bench.path(""))
        .arg(shared("tools/paper-pipeline"))
        .args(arguments.split(' '));
    command
}

fn compare(bench: &Bench, commands: [Command; 2]) {
    let [ours, theirs]: [Cost; 2] = commands.map(|command| cost(bench, 5, &command));
    report("time", "s", ours.seconds, &[("the published pipeline", theirs.seconds)]);
    report("peak memory", "MiB", ours.mebibytes, &[("the published pipeline", theirs.mebibytes)]);
}

pub fn train() {
    let bench = Bench::new("");
    compare(
        &bench,
        [training(bench.desk("train"), "ours"), training(pipeline(&bench, "train"), "theirs")],
    );
}

pub fn replay() {
    let bench = Bench::new("");
    bench.append("log.csv", Stream::load().log(200_000));
    stdout(&mut training(bench.desk("train"), "ours"));
    stdout(&mut training(pipeline(&bench, "train"), "theirs"));
    compare(
        &bench,
        [
            bench.desk("replay log.csv --json --model ours"),
            pipeline(&bench, "replay log.csv --json --model theirs"),
        ],
    );
}
