//! Edits of the local file, with no broker.

use std::time::Duration;

use nix::sys::signal::Signal;
use spillwatch_messages::Health;

use crate::support::*;

fn names(health: &Health) -> Vec<&str> {
    health.nodes.iter().map(|node| node.name.as_str()).collect()
}

#[test]
fn nodes_come_and_go_around_one_whose_spill_stays_open_and_whose_samples_stay_whole() {
    let bench = Bench::new(NODE);
    let node = bench.plug_in_for(Duration::from_hours(10), [10], 300.0);
    let gateway = bench.start_gateway();
    let open = |health: &Health| health.open_incidents.first().map(|it| it.incident);
    let incident = open(&bench.wait_until("a spill is open", |health| open(health).is_some()));

    let before = "nodes.a = { kind = 'follow', folder = 'logs' }\nnodes.b = { kind = 'serial', port = 'none' }\n";
    bench.append("logs/1.csv", "pH,EC\n7.1,450\n7.2,451\n7.1,452\n7.2,450\n7.1,451\n");
    bench.append("gateway.toml", format!("{before}detection.sensitivity = 1.5\n"));
    assert_eq!(stdout(&mut bench.gateway("reload")), "Reloaded. Restarted: a, b.\n");
    let health = bench.wait_until("the log is read", |health| health.nodes[0].samples == 5);
    assert_eq!((names(&health), open(&health)), (vec!["a", "b", "inlet"], incident));

    bench.edit("nodes.b = {", "nodes.b = { enabled = false,");
    gateway.signal(Signal::SIGHUP);
    bench.wait_until("one has gone", |health| names(health) == ["a", "inlet"]);
    bench.edit("port = 'tty'", "port = 'tty', baud = 57600");
    assert_eq!(stdout(&mut bench.gateway("reload")), "Reloaded. Restarted: inlet.\n");
    assert_eq!(stdout(&mut bench.gateway("reload")), "Reloaded. Restarted: nothing.\n");
    bench.append("logs/1.csv", "7.3,453\n");
    let taken = node.taken();
    let health = bench
        .wait_until("both go on", |it| it.nodes[0].samples == 6 && it.nodes[1].samples > taken);
    assert_eq!(open(&health), incident);
    assert_unbroken(&bench.export("--node inlet"));
}

#[test]
fn a_broken_edit_changes_nothing_and_the_next_start_is_on_the_last_good_file_and_says_so() {
    for (mistake, problem) in [
        ("detection.sensitivty = 3", "Did you mean `sensitivity`?"),
        ("[mqtt", "gateway.toml:6: "),
        ("detection.model = 'missing'", "detection.model: "),
    ] {
        let bench = Bench::new(&format!("{NODE}\ndetection.sensitivity = 2"));
        let broker = Broker::start(&bench, usize::MAX);
        let gateway = bench.start_gateway();
        bench.append("gateway.toml", mistake);
        assert!(refusal(&mut bench.gateway("reload")).contains(problem));
        assert!(broker.wait_for_notice("config_broken").contains(problem));
        gateway.stop();

        assert!(refusal(&mut bench.gateway("check")).contains(problem));
        std::fs::write(bench.path("data/in-force/config.a"), [0; 500]).unwrap();
        let _gateway = bench.start_gateway();
        let status = stdout(&mut bench.gateway("status"));
        assert!(
            status.contains(problem) && status.contains("local    detection.sensitivity = 2"),
            "{status}"
        );
        bench.edit(mistake, "");
        stdout(&mut bench.gateway("reload"));
        bench.wait_until("it is mended", |health| health.config.problem.is_none());
    }
}

#[test]
fn a_backlog_goes_to_a_broker_that_a_reload_adds_and_a_new_site_name_waits_for_a_restart() {
    let bench = Bench::new(NODE);
    let _node = bench.plug_in([20], 1000.0);
    let _gateway = bench.start_gateway();
    bench.wait_until("an incident waits", |health| health.backlog.incidents > 1);
    let broker = Broker::start(&bench, usize::MAX);
    assert_eq!(stdout(&mut bench.gateway("reload")), "Reloaded. Restarted: MQTT.\n");
    broker.wait_for_closed(1);
    bench.edit("'test'", "'other'");
    assert!(refusal(&mut bench.gateway("reload")).contains("needs a restart"));
}

#[test]
fn a_secret_or_a_model_that_has_gone_missing_does_not_stop_detection_at_the_next_start() {
    let bench = Bench::new(&format!(
        "{NODE}\ndetection.model = 'm'\nmqtt.username = 'u'\nmqtt.password.file = 'pw'"
    ));
    let broker = Broker::start(&bench, usize::MAX);
    ["m", "pw"].iter().for_each(|file| bench.append(file, "text"));
    bench.start_gateway().stop();
    ["m", "pw"].iter().for_each(|file| std::fs::remove_file(bench.path(file)).unwrap());
    let _node = bench.plug_in([20], 1000.0);
    let _gateway = bench.start_gateway();
    let health = bench.wait_until("an incident waits", |health| health.backlog.incidents > 0);
    assert!(health.config.problem.is_some());
    ["m", "pw"].iter().for_each(|file| bench.append(file, "text"));
    stdout(&mut bench.gateway("reload"));
    broker.wait_for_closed(1);
}
