//! `spillwatch keygen` and `spillwatch push`, against Mosquitto and the real gateway.

mod downlinks;
mod mistakes;

use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use spillwatch_messages::push::sha256;

use crate::support::*;

/// An operator with a key and a broker, and the file of a gateway that trusts both.
struct Desk {
    bench: Bench,
    port: u16,
    _broker: Running,
}

impl Desk {
    fn new() -> Self {
        Self::with_broker("allow_anonymous true\nqueue_qos0_messages true", "")
    }

    /// `settings` can name the file `rules`.
    fn with_broker(settings: &str, rules: &str) -> Self {
        let (bench, port) = (Bench::new(NODE), free_port());
        bench.append("rules", rules);
        bench.append("broker.conf", format!("user root\nlistener {port} 127.0.0.1\n{settings}\n"));
        let broker =
            bench.spawn(&mut bench.command("/usr/sbin/mosquitto", "-c broker.conf"), "log");
        try_for_a_while(|| std::net::TcpStream::connect(("127.0.0.1", port)).ok()).unwrap();
        let remote = stdout(&mut bench.desk("keygen key --no-password"));
        let mqtt = format!("mqtt.broker = 'mqtt://127.0.0.1:{port}'\n");
        bench.append("gateway.toml", format!("{mqtt}{remote}trial = '10 s'\n"));
        bench.append("operator.toml", format!("signing_key = 'key'\n{mqtt}"));
        bench.append("keen.toml", "detection.sensitivity = 2");
        Self { bench, port, _broker: broker }
    }

    /// The exit status, standard output and standard error.
    fn push(&self, arguments: &str) -> (i32, String, String) {
        let output = self.bench.desk(&format!("push {arguments}")).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    fn lines(&self, arguments: &str) -> Vec<Value> {
        json_lines(&mut self.bench.desk(&format!("push --json {arguments}")))
    }

    fn client(&self, program: &str, arguments: &str) -> std::process::Command {
        self.bench.command(program, &format!("-h 127.0.0.1 -p {} -q 1 {arguments}", self.port))
    }

    fn retain(&self, topic: &str, payload: &str) {
        stdout(self.client("mosquitto_pub", &format!("-r -t {topic} -m")).arg(payload));
    }

    fn retained(&self, topic: &str) -> String {
        let output = self.client("mosquitto_sub", &format!("-t {topic} -C 1 -W 1 -N")).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    }

    /// As the gateway of `site` would answer the settings that the broker holds for it.
    fn answer(&self, site: &str, serial: u64, state: &str, reason: Option<&str>) {
        let push = sha256(self.retained(&format!("spillwatch/{site}/push/config")).as_bytes());
        let receipt = json!({
            "format": 1, "site": site, "id": "00000001-1", "type": "receipt", "kind": "config",
            "push": push, "serial": serial, "state": state, "reason": reason
        });
        self.retain(&format!("spillwatch/{site}/receipt/config"), &receipt.to_string());
    }

    /// From now on the broker keeps these messages for [`Desk::heard`].
    fn listen(&self, topic: &str) {
        stdout(&mut self.client("mosquitto_sub", &format!("-c -i ear -t {topic} -E")));
    }

    fn heard(&self, count: usize) -> Vec<(String, Value)> {
        let arguments = format!("-c -i ear -t none -F %t;%x -C {count} -W 30");
        let read = |(topic, payload): (&str, &str)| {
            let bytes = hex::decode(payload).unwrap();
            let json =
                spillwatch_messages::Message::from_bytes(&bytes).map_or(bytes, |it| it.to_json());
            (topic.into(), serde_json::from_slice(&json).unwrap())
        };
        let lines = stdout(&mut self.client("mosquitto_sub", &arguments));
        lines.lines().map(|line| read(line.split_once(';').unwrap())).collect()
    }
}

fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[test]
fn keygen_keeps_the_key_private_and_never_overwrites_it() {
    let bench = Bench::new("");
    assert!(refusal(&mut bench.desk("keygen a.key")).contains("add --no-password"));
    let printed = stdout(&mut bench.desk("keygen a.key --no-password"));
    assert!(printed.contains(bench.read("a.key.pub").lines().last().unwrap()));
    assert_eq!(bench.path("a.key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let key = bench.read("a.key");
    assert!(refusal(&mut bench.desk("keygen a.key --no-password")).contains("a.key exists"));
    assert_eq!(bench.read("a.key"), key);
}

#[test]
fn the_gateway_applies_or_refuses_settings_and_the_wait_ends_with_its_answer() {
    let desk = Desk::new();
    let _gateway = desk.bench.start_gateway();
    let began = Instant::now();
    assert_eq!(desk.push("keen.toml --to test"), (0, "test: applied\n".into(), "".into()));
    assert!(began.elapsed() < Duration::from_mins(1));
    let serial = desk.lines("--status --to test")[0]["serial"].as_u64();
    desk.bench.wait_until("it is in force", |it| serial.is_some() && it.config.pushed == serial);

    desk.bench.append("other.toml", "nodes.outlet.detection.sensitivity = 2");
    let (status, shown, _) = desk.push("other.toml --to test");
    assert!(status == 1 && shown.starts_with("test: refused: "), "{shown}");
    assert!(shown.contains("nodes.outlet"), "{shown}");
}

#[test]
fn a_push_waits_for_its_gateway_and_status_needs_no_key() {
    let desk = Desk::new();
    let (status, shown, notes) = desk.push("keen.toml --to test tset --wait 0s");
    assert_eq!((status, shown.matches(": waiting: never heard from").count(), &*notes), (0, 2, ""));
    assert!(desk.push("keen.toml --to test --wait 0s").2.contains("has not yet answered"));

    std::fs::rename(desk.bench.path("key"), desk.bench.path("away")).unwrap();
    let gateway = desk.bench.start_gateway();
    assert_eq!(desk.push("--status --to test --wait 1min").1, "test: applied\n");
    let states =
        desk.lines("--status --to tset test other").into_iter().map(|it| it["state"].clone());
    assert_eq!(Vec::from_iter(states), ["waiting", "applied", "no_push"]);

    gateway.stop();
    std::fs::rename(desk.bench.path("away"), desk.bench.path("key")).unwrap();
    desk.bench.append("move.toml", "mqtt.topic_prefix = 'sewer'");
    let (_, shown, notes) = desk.push("move.toml --to test --wait 0s");
    assert!(
        shown.starts_with("test: waiting: last heard 20") && notes.is_empty(),
        "{shown}{notes}"
    );
    assert!(shown.ends_with("the final answer goes to the prefix sewer\n"), "{shown}");
}

#[test]
fn a_gateway_with_no_keys_is_said_to_take_no_pushes() {
    let desk = Desk::new();
    let config = desk.bench.read("gateway.toml").replace("keys =", "#");
    std::fs::write(desk.bench.path("gateway.toml"), config).unwrap();
    let _gateway = desk.bench.start_gateway();
    try_for_a_while(|| desk.retained("spillwatch/test/health").chars().next()).unwrap();
    assert!(desk.push("keen.toml --to test --wait 0s").1.contains("waiting: it takes no pushes"));
}

#[test]
fn each_site_shows_its_own_receipt_and_a_rollback_fails_the_command() {
    let desk = Desk::new();
    desk.push("keen.toml --to b a --wait 0s");
    desk.answer("a", 1, "rolled_back", Some("no\u{1b}[2J broker"));
    desk.answer("b", 1, "on_trial", None);
    let (status, shown, _) = desk.push("--status --to b a");
    assert_eq!((status, &*shown), (1, "b: on trial\na: rolled back: no\u{fffd}[2J broker\n"));
}

#[test]
fn the_serial_passes_that_of_a_fast_clock_but_not_an_absurd_one() {
    let desk = Desk::new();
    let next_year = jiff::Timestamp::now().as_millisecond().unsigned_abs() + 365 * 86_400_000;
    desk.answer("fast", next_year, "applied", None);
    assert_eq!(desk.lines("keen.toml --to fast --wait 0s")[0]["serial"], next_year + 1);
    assert_eq!(desk.lines("keen.toml --to fast --wait 0s")[0]["serial"], next_year + 2);

    desk.answer("forged", u64::MAX, "applied", None);
    let (status, _, error) = desk.push("keen.toml --to sound forged");
    assert!(status == 1 && error.contains("spillwatch/forged/receipt/config"), "{error}");
    assert_eq!(desk.retained("spillwatch/sound/#"), "");
}

#[test]
fn five_hundred_sites_are_pushed_to_in_one_call() {
    let desk = Desk::new();
    let sites = Vec::from_iter((0..500).map(|number| format!("site-{number}")));
    let pushed = desk.lines(&format!("keen.toml --wait 0s --to {}", sites.join(" ")));
    assert_eq!(Vec::from_iter(pushed.iter().map(|it| it["site"].as_str().unwrap())), sites);
    assert_eq!(desk.lines(&format!("--status --to {}", sites.join(","))), pushed);
}

#[test]
fn a_model_is_put_to_work_and_stored_samples_are_sent() {
    let desk = Desk::new();
    let substances =
        ["ammonia", "nelsen"].map(|it| spillwatch_simulator::Substance::named(it).unwrap());
    spillwatch_simulator::write_campaign(&desk.bench.path("runs"), &substances, 3, 1).unwrap();
    stdout(&mut desk.bench.desk("train runs --out trained"));
    let _node = desk.bench.plug_in([], 50.0);
    let _gateway = desk.bench.start_gateway();
    desk.bench.wait_until("samples come", |health| health.nodes[0].samples > 10);

    assert_eq!(desk.push("trained --node inlet --to test").1, "test: applied\n");
    desk.bench.wait_until("it has the model", |health| health.nodes[0].model.is_some());

    desk.listen("spillwatch/test/samples");
    let asked = &desk.lines("--samples 7d 0s --node inlet --to test")[0];
    assert_eq!([&asked["kind"], &asked["state"]], ["samples", "applied"]);
    assert_eq!(desk.heard(1)[0].1["node"], "inlet");
    let shown = desk.push("--status --to test").1;
    assert!(
        shown.starts_with("test: applied (model)\n") && shown.ends_with("(samples)\n"),
        "{shown}"
    );
}
