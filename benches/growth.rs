//! Each command on one core: on a small input, a usual one, and ten times that.

use std::time::Instant;

use spillwatch_simulator::{SUBSTANCES, write_campaign};

use crate::daemon::{SAMPLES_A_DAY, connect, plug_in, samples, site, wait_long};
use crate::process::{Cost, cost, start_daemon};
use crate::spills::{Stream, training};
use crate::support::*;

pub fn all() {
    logs();
    runs();
    tables();
    sites();
    stores();
}

fn show(what: &str, size: &str, Cost { seconds, mebibytes }: Cost) {
    println!("  {what}, {size}: {seconds:.3} s, {mebibytes:.0} MiB");
}

fn time_each(bench: &Bench, size: &str, lines: &[&str]) {
    lines.iter().for_each(|line| show(line, size, cost(bench, 1, &bench.desk(line))));
}

fn logs() {
    for rows in [2000, 200_000, 2_000_000] {
        let bench = Bench::new("");
        bench.append("log", Stream::load().log(rows));
        stdout(&mut training(bench.desk("train"), "model"));
        time_each(
            &bench,
            &format!("{rows} rows"),
            &["inspect log", "replay log --model model --report page.html"],
        );
    }
}

fn runs() {
    for each in [3, 10, 100] {
        let bench = Bench::new("");
        write_campaign(&bench.path("runs"), &Vec::from_iter(&SUBSTANCES), each, 1).unwrap();
        let lines =
            ["train runs --out model", "train runs --out model --method paper", "evaluate runs"];
        time_each(&bench, &format!("{} runs", each * SUBSTANCES.len()), &lines);
    }
}

/// Each copy of the rivers' table has stations of its own.
fn tables() {
    let rivers = String::from_utf8_lossy(&std::fs::read(data("grades/water_dataX.csv")).unwrap())
        .into_owned();
    let (header, rows) = rivers.split_once('\n').unwrap();
    for count in [200, 2000, 20_000] {
        let (bench, copy) =
            (Bench::new(""), |copy| rows.lines().map(move |row| format!("{copy}-{row}\n")));
        bench.append(
            "rivers",
            format!("{header}\n{}", String::from_iter((0..).flat_map(copy).take(count))),
        );
        time_each(
            &bench,
            &format!("{count} rows"),
            &["grade apply rivers", "grade evaluate river rivers"],
        );
    }
}

fn sites() {
    for count in [1, 100, 1000] {
        let bench = Bench::new("");
        let broker = Mosquitto::start(&bench, "allow_anonymous true");
        let (mqtt, names) = (
            format!("mqtt.broker = 'mqtt://127.0.0.1:{}'", broker.port),
            Vec::from_iter((0..count).map(|n| format!("s{n}"))),
        );
        bench.append("sites.csv", format!("site\n{}\n", names.join("\n")));
        bench.append("fleet/template.toml", &mqtt);
        time_each(&bench, &format!("{count} sites"), &["provision sites.csv"]);
        stdout(&mut bench.desk("keygen key --no-password"));
        bench.append("operator.toml", format!("signing_key = 'key'\n{mqtt}"));
        bench.append("new.toml", "detection.sensitivity = 2");
        let push = bench.desk(&format!("push new.toml --wait 0s --to {}", names.join(" ")));
        show("push", &format!("{count} sites"), cost(&bench, 1, &push));
    }
}

/// One node that has been offline, with every sample to send.
fn stores() {
    for days in [1, 30, 300] {
        let (bench, size) = (site(1, "mqtt.all_samples = true"), format!("{days} days"));
        let mut broker = connect(&bench);
        broker.stop();
        let (gateway, node) = (start_daemon(&bench), plug_in(&bench, 1, 300_000.0));
        wait_long(&bench, |health| samples(health) >= days * SAMPLES_A_DAY);
        drop(node);
        ["status", "export"]
            .into_iter()
            .for_each(|line| show(line, &size, cost(&bench, 1, &bench.gateway(line))));
        gateway.stop();
        broker.restart();
        let (began, gateway) = (Instant::now(), start_daemon(&bench));
        wait_long(&bench, |health| health.backlog == Default::default());
        show(
            "draining",
            &size,
            Cost { seconds: began.elapsed().as_secs_f64(), mebibytes: gateway.peak_mebibytes() },
        );
    }
}
