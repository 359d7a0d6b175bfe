//! Remote configuration of the real daemon.

use std::net::TcpListener;
use std::time::Duration;

use nix::sys::signal::Signal;
use spillwatch_messages::push::{Kind, Order, State, model_file_topic, sha256};
use spillwatch_messages::{Body, Health};
use spillwatch_simulator::{Substance, write_campaign};

use crate::operator::*;
use crate::support::*;

fn enrolled(bench: &Bench) -> (Operator, Mosquitto<'_>) {
    let (operator, broker) = (Operator::new(), guarded_broker("old", bench));
    operator.enrol(bench, broker.port);
    (operator, broker)
}

fn is_drained(health: &Health) -> bool {
    health.links[0].last_delivery.is_some() && health.backlog == Default::default()
}

fn minutes(broker: &Mosquitto) -> Vec<i64> {
    let minutes = |body| if let Body::Summaries(it) = body { it.minutes } else { Vec::new() };
    let all = broker.messages().into_iter().flat_map(|message| minutes(message.body));
    all.map(|minute| minute.time.as_second() / 60).collect()
}

/// A gateway that has made a backlog while its broker was away, and has stopped.
fn leave_backlog(bench: &Bench, broker: &mut Mosquitto, samples: u64) {
    broker.stop();
    let _node = bench.plug_in([], 20_000.0);
    let gateway = bench.start_gateway();
    bench.wait_until("there is a backlog", |health| health.nodes[0].samples > samples);
    gateway.stop();
    broker.restart();
}

#[test]
fn forged_altered_replayed_misaddressed_and_overreaching_pushes_are_refused_each_with_its_reason() {
    let bench = bench_with_certificates();
    let (operator, broker) = enrolled(&bench);
    let _gateway = bench.start_gateway();
    let (first, second) = (
        operator.config(1, "store.commit_every = '1 min'"),
        operator.config(2, "detection.sensitivity = 2"),
    );
    assert_eq!(
        [push(&broker, &first), push(&broker, &second)],
        ["applied", "applied: no longer pushed: store.commit_every"]
    );

    let text = String::from_utf8(operator.config(3, "detection.sensitivity = 3")).unwrap();
    let elsewhere = operator.seal("mill-lane", 3, Order::Config { toml: String::new() });
    let model = operator.seal("test", 3, Order::Model { node: None, sha256: String::new() });
    for (payload, reason) in [
        (b"detection.sensitivity = 3".to_vec(), "it is not signed"),
        (text.lines().last().unwrap().into(), "it is not signed"),
        (text.replace("= 3", "= 9").into(), "it was altered after it was signed"),
        (Operator::new().config(3, ""), "it is signed with a key that is not in remote.keys"),
        (operator.config(2, "# another"), "it is not newer than the last one"),
        (elsewhere, "it is meant for site mill-lane"),
        (model, "it is a model push, on the topic of another kind"),
        (vec![b'x'; 100_000], "it has 100000 bytes, and the limit is 32768"),
        (operator.config(4, "remote.keys = []"), "remote.keys: this cannot be pushed"),
        (operator.config(5, "mqtt.password.file = '/etc/shadow'"), "this cannot be pushed"),
        (
            operator.config(6, "detection.sensitivity = 50"),
            "detection.sensitivity: expected 0.1 to 10",
        ),
        (
            operator.config(7, "nodes.outlet.enabled = false"),
            "nodes.outlet: the site's own file has no",
        ),
    ] {
        let answer = push(&broker, &payload);
        assert!(answer.starts_with("refused: ") && answer.contains(reason), "{answer}");
    }
    broker.retain(CONFIG, &first);
    let replay = receipt(&broker, &first, |state| state == State::Refused);
    assert!(replay.to_string().contains("it is not newer than the last one"), "{replay}");

    let status = stdout(&mut bench.gateway("status"));
    for line in [
        "pushed file 2",
        "pushed   detection.sensitivity = 2\n",
        "default  store.commit_every = \"5m\"\n",
        "local    mqtt.password = \"(secret)\"\n",
        "mqtt.ca_file expires at 20",
    ] {
        assert!(status.contains(line) && !status.contains("sesame"), "{status}");
    }
    assert_eq!(broker.connections(), 1);
}

#[test]
fn an_oversized_retained_message_is_reported_and_the_data_still_drains() {
    let bench = bench_with_certificates();
    let (operator, mut broker) = enrolled(&bench);
    leave_backlog(&bench, &mut broker, 20_000);
    broker.retain(CONFIG, &vec![b'x'; 5 << 20]);
    let _gateway = bench.start_gateway();
    assert!(broker.wait_for_notice("push_oversized").contains("A message of 52429"));
    bench.wait_until("the backlog has drained", is_drained);
    assert!(try_for_a_while(|| (minutes(&broker).len() >= 530).then_some(())).is_some());
    assert_eq!(push(&broker, &operator.config(1, "")), "applied");
}

#[test]
fn the_same_config_a_hundred_times_restarts_nothing_and_a_spill_carries_on() {
    let bench = bench_with_certificates();
    let (operator, broker) = enrolled(&bench);
    let _node = bench.plug_in_for(Duration::from_hours(10), [10], 300.0);
    let _gateway = bench.start_gateway();
    let before = bench.wait_until("a spill is open", |health| !health.open_incidents.is_empty());
    let config = operator.config(1, "mqtt.health_every = '1 h'\ndetection.sensitivity = 1.2");
    assert_eq!(push(&broker, &config), "applied");
    (0..100).for_each(|_| broker.retain(CONFIG, &config));
    let after = bench.wait_until("it answers", |_| true);
    assert_eq!(after.open_incidents[0].incident, before.open_incidents[0].incident);
    let moved = &before.open_incidents[0].channels[0];
    let baseline = |health: &Health| {
        health.nodes[0].channels.iter().find(|it| it.name == *moved).unwrap().baseline
    };
    assert_eq!(baseline(&after).unwrap(), baseline(&before).unwrap());

    // The same text under a new number is a new trial, and still restarts nothing.
    assert_eq!(
        push(
            &broker,
            &operator.config(2, "mqtt.health_every = '1 h'\ndetection.sensitivity = 1.2")
        ),
        "applied"
    );
    let receipts = broker.messages().into_iter().filter(|it| matches!(it.body, Body::Receipt(_)));
    assert_eq!((receipts.count(), broker.connections()), (4, 1));
    assert!(
        incidents(&broker.messages())
            .iter()
            .all(|it| it.incident == before.open_incidents[0].incident)
    );
    assert_unbroken(&bench.export(""));
}

#[test]
fn a_backlog_drains_to_the_broker_that_a_push_names_and_the_move_survives_a_restart() {
    let bench = bench_with_certificates();
    let (operator, mut old) = enrolled(&bench);
    leave_backlog(&bench, &mut old, 100_000);
    let new = guarded_broker("new", &bench);
    let authority = bench.read("ca.pem");
    let config = operator
        .config(1, &format!("[mqtt]\nbroker = '127.0.0.1:{}'\nca = '''{authority}'''", new.port));
    old.retain(CONFIG, &config);
    let gateway = bench.start_gateway();
    receipt(&old, &config, |state| state == State::OnTrial);
    assert_eq!(answer(&new, &config), "applied");
    let health = bench.wait_until("the backlog has drained", is_drained);
    assert_eq!(health.config.certificates[0].key, "mqtt.ca");
    let whole = || {
        let mut all = [minutes(&old), minutes(&new)].concat();
        all.sort_unstable();
        all.dedup();
        (all.len() > 2600 && all.windows(2).all(|pair| pair[1] == pair[0] + 1)).then_some(())
    };
    assert!(try_for_a_while(whole).is_some() && minutes(&new).len() > 2000);

    drop(gateway);
    let _gateway = bench.start_gateway();
    bench.wait_until("it has connected", is_drained);
    assert_eq!((old.connections(), new.connections()), (1, 2));

    // Back on the old broker, the push that still lies there is not taken for a replay.
    let back = operator.config(2, &format!("mqtt.broker = '127.0.0.1:{}'", old.port));
    new.retain(CONFIG, &back);
    assert_eq!(answer(&old, &back), "applied");
    bench.wait_until("all is sent", is_drained);
    assert!(!bench.read("gateway.log").contains("push was refused"));
}

#[test]
fn a_dead_broker_is_left_when_power_fails_during_its_trial_or_when_the_trial_ends() {
    let bench = bench_with_certificates();
    let ((operator, broker), card) = (enrolled(&bench), Card::new(&bench, 64));
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let to_the_dead = format!("mqtt.broker = '{}'", silent.local_addr().unwrap());
    let gateway = bench.start_gateway();
    assert_eq!(push(&broker, &operator.config(1, "detection.sensitivity = 2")), "applied");
    let config = operator.config(2, &to_the_dead);
    broker.retain(CONFIG, &config);
    bench.wait_until("the trial runs", |health| health.config.on_trial && !health.links[0].up);
    gateway.signal(Signal::SIGSTOP);
    card.lose_power();
    drop(gateway);
    card.unmount();
    card.mount("loop");

    let _gateway = bench.start_gateway();
    assert_eq!(
        answer(&broker, &config),
        "rolled back: the gateway crashed, stopped or lost power during the trial"
    );
    assert_eq!(
        push(&broker, &operator.config(3, &to_the_dead)),
        "rolled back: the broker was not reached: the broker does not answer"
    );
    assert_eq!(bench.wait_until("it answers", |_| true).config.pushed, Some(1));
}

#[test]
fn a_broker_whose_rules_throw_the_gateways_messages_away_fails_its_trial() {
    let bench = bench_with_certificates();
    let (operator, broker) = enrolled(&bench);
    bench.append("other.acl", "pattern readwrite another-prefix/%u/#\n");
    let rules = format!("{SERVER}\npassword_file passwords\nacl_file other.acl");
    let strict = Mosquitto::named("strict", &bench, &rules);
    let _gateway = bench.start_gateway();
    let answer =
        push(&broker, &operator.config(1, &format!("mqtt.broker = '127.0.0.1:{}'", strict.port)));
    assert!(answer.starts_with("rolled back") && answer.contains("access rules"), "{answer}");
}

#[test]
fn a_pushed_model_names_the_next_spill_also_after_a_restart_until_it_is_dropped_on_the_spot() {
    let bench = bench_with_certificates();
    let (operator, broker) = enrolled(&bench);
    let substances = ["ammonia", "nelsen"].map(|name| Substance::named(name).unwrap());
    write_campaign(&bench.path("runs"), &substances, 4, 1).unwrap();
    stdout(&mut bench.desk("train runs --out site.model"));
    let model = std::fs::read(bench.path("site.model")).unwrap();
    let order = operator.seal("test", 1, Order::Model { node: None, sha256: sha256(&model) });
    broker.retain(&model_file_topic("spillwatch", "test"), &model);
    broker.retain(&Kind::Model.topic("spillwatch", "test"), &order);
    let gateway = bench.start_gateway();
    assert_eq!(answer(&broker, &order), "applied");
    drop(gateway);

    let _node = bench.plug_in([20], 600.0);
    let _gateway = bench.start_gateway();
    let named =
        |body| if let Body::Incident(it) = body { it.named.and(it.substance) } else { None };
    assert_eq!(broker.wait_for("name", named), "AMMONIA");
    stdout(&mut bench.gateway("reload --drop-pushed"));
    let dropped = receipt(&broker, &order, |state| state == State::RolledBack);
    assert_eq!(dropped.to_string(), "rolled back: it was dropped on the spot");
    let health = bench.wait_until("it answers", |_| true);
    assert_eq!((health.config.pushed_model, &health.nodes[0].model), (None, &None));
}
