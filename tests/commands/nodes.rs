use std::io::Write;
use std::time::Duration;

use nix::sys::termios::{ControlFlags, SetArg, tcgetattr, tcsetattr};
use spillwatch_simulator::{Dose, Probe, PtyNode, Source, Substance};

use crate::support::*;

/// A log in the vendor's layout, with a spill from row 400.
fn vendor_log(rows: usize) -> String {
    let (at, lasts) = (Duration::from_secs(640), Duration::from_mins(8));
    let mut probe = Probe::new(
        1,
        vec![Dose { substance: Substance::named("ammonia").unwrap(), at, lasts, strength: 1.0 }],
    );
    let names =
        String::from_iter(probe.channels().iter().map(|channel| format!("{}_0000;", channel.name)));
    let row = |row| {
        let counts = String::from_iter(
            probe.next_counts().unwrap().iter().map(|count| format!("{count}.0;")),
        );
        format!("{:.3};----;{counts}{row}.5;WATER;\r\n", 1.25 + 1.6 * row as f64)
    };
    format!("Timestamp;Temp;{names}DISTANCE;ANALYTE;\r\n{}", String::from_iter((0..rows).map(row)))
}

#[test]
fn a_followed_log_gives_what_replay_gives_through_torn_lines_and_a_kill() {
    let bench = Bench::new("nodes.probe = { kind = 'follow', folder = 'measures' }");
    let log = vendor_log(1200);
    let pieces: Vec<&[u8]> = log.as_bytes().chunks(log.len() / 12 + 1).collect();
    bench.append("measures/a.csv", "");
    let gateway = bench.start_gateway();
    pieces[..5].iter().for_each(|piece| bench.append("measures/a.csv", piece));
    let open = bench
        .wait_until("the spill is open", |health| health.open_incidents.len() == 1)
        .open_incidents;
    drop(gateway);
    bench.append("measures/a.csv", pieces[5]);
    let gateway = bench.start_gateway();
    assert_eq!(
        bench.wait_until("it is back", |_| true).open_incidents[0].incident,
        open[0].incident
    );
    pieces[6..].iter().for_each(|piece| bench.append("measures/a.csv", piece));
    bench.wait_until("all is read", |health| {
        health.nodes[0].samples == 1200 && health.open_incidents.is_empty()
    });

    let while_running = bench.export("");
    gateway.stop();
    assert_eq!(bench.export("--node probe"), while_running);
    assert_eq!(while_running.len(), 1200);
    assert_unbroken(&while_running);
    let replayed = json_lines(&mut bench.desk("replay measures/a.csv --json"));
    let alarm = &while_running[replayed[0]["alarm_row"].as_u64().unwrap() as usize];
    assert_eq!((replayed.len(), alarm["time"].parse().ok()), (1, Some(open[0].alarm)));
    let between =
        format!("--from {} --to {}", while_running[100]["time"], while_running[110]["time"]);
    assert_eq!(bench.export(&between), while_running[100..110]);
}

#[test]
fn a_board_that_prints_lines_raises_a_limit_and_is_missed_when_unplugged() {
    let terminal =
        nix::pty::posix_openpt(nix::fcntl::OFlag::O_RDWR | nix::fcntl::OFlag::O_CLOEXEC).unwrap();
    nix::pty::unlockpt(&terminal).unwrap();
    let port = nix::pty::ptsname_r(&terminal).unwrap();
    let mut mode = tcgetattr(&terminal).unwrap();
    mode.control_flags.insert(ControlFlags::HUPCL);
    tcsetattr(&terminal, SetArg::TCSANOW, &mode).unwrap();
    let node = format!("kind = 'lines', port = '{port}', channels = ['pH', '=EC'], period = '2 s'");
    let bench = Bench::new(&format!("nodes.tank = {{ {node} }}\ndetection.limits.ph.below = 5"));
    let _gateway = bench.start_gateway();
    bench.wait_until("the port is read", |health| {
        (&terminal).write_all(b"7.21,455\r\n").unwrap();
        health.nodes[0].samples > 0
    });
    (&terminal).write_all("4.5,nan\r\n".repeat(20).as_bytes()).unwrap();
    let health =
        bench.wait_until("the limit is crossed", |health| !health.open_incidents.is_empty());
    assert_eq!(health.open_incidents[0].cause, "limit");
    let rows = bench.export("");
    assert_eq!(
        [&rows[0]["pH"], &rows[0]["'=EC"], &rows[rows.len() - 1]["'=EC"]],
        ["7.21", "455", ""]
    );
    let hangs_up = tcgetattr(&terminal).unwrap().control_flags.contains(ControlFlags::HUPCL);
    assert!(!hangs_up, "closing the port would reset the board");
    drop(terminal);
    bench.wait_until("the port is missed", |health| health.nodes[0].problem.is_some());
}

#[test]
fn data_follows_each_board_when_their_ports_swap_names() {
    let bench = Bench::new(
        "nodes.a = { kind = 'serial', port = 'one' }\nnodes.b = { kind = 'serial', port = 'two' }",
    );
    let start = |port, id| {
        PtyNode::start(Box::new(Probe::new(1, vec![])), &bench.path(port), id, 100.0).unwrap()
    };
    let _boards = [start("one", 1), start("two", 2)];
    let gateway = bench.start_gateway();
    let before = bench
        .wait_until("both are read", |health| health.nodes.iter().all(|node| node.samples > 0));
    drop(gateway);
    for (from, to) in [("one", "spare"), ("two", "one"), ("spare", "two")] {
        std::fs::rename(bench.path(from), bench.path(to)).unwrap();
    }
    let _gateway = bench.start_gateway();
    let after =
        bench.wait_until("both go on", |health| health.nodes.iter().all(|node| node.samples > 150));
    for (before, after) in before.nodes.iter().zip(&after.nodes) {
        assert_eq!(before.board, after.board);
        assert_unbroken(&bench.export(&format!("--node {}", after.name)));
    }
}
