use crate::support::*;

#[test]
fn a_misspelt_key_or_a_missing_model_starts_nothing() {
    for (line, expected) in [
        (
            "detection.modle = 'm'",
            "gateway.toml:4: detection.modle: there is no such key. Did you mean `model`?",
        ),
        ("detection.model = 'm'", "gateway.toml: detection.model: "),
    ] {
        let bench = Bench::new(&format!("{NODE}\n{line}"));
        for command in ["check", "run"] {
            let refusal = refusal(&mut bench.gateway(command));
            assert!(refusal.contains(expected), "{refusal}");
        }
        assert!(!bench.path("data").exists());
    }
}

#[test]
fn a_damaged_model_fails_the_check_and_does_not_stop_the_gateway() {
    let bench = Bench::new(&format!("{NODE}\ndetection.model = 'm'"));
    bench.append("m", [0; 100]);
    assert!(refusal(&mut bench.gateway("check")).contains("nodes.inlet: "));
    bench.start_gateway().stop();
}

#[test]
fn status_says_what_is_wrong_and_no_output_has_the_password() {
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mqtt = format!(
        "mqtt = {{ broker = 'mqtt://{closed_port}', username = 'u', password.credential = 'pw' }}"
    );
    let bench = Bench::new(&format!("{NODE}\n{mqtt}"));
    bench.append("credentials/pw", "open-sesame\n");
    assert!(refusal(&mut bench.gateway("status")).contains("no gateway is running"));
    assert!(refusal(&mut bench.gateway("run")).contains("LoadCredential=pw:"));

    let gateway = bench
        .spawn(bench.gateway("run").env("CREDENTIALS_DIRECTORY", "credentials"), "gateway.log");
    bench.wait_until("the link has failed", |health| health.links[0].problem.is_some());
    let status = stdout(&mut bench.gateway("status"));
    assert!(
        status.contains("! The port is not open") && status.contains("mqtt down ("),
        "{status}"
    );
    let others = [stdout(&mut bench.gateway("status --json")), stdout(&mut bench.gateway("check"))];
    gateway.stop();
    assert!(![status, others.concat(), bench.read("gateway.log")].concat().contains("sesame"));
}

#[test]
fn a_second_gateway_on_one_store_is_refused() {
    let bench = Bench::new(NODE);
    let _first = bench.start_gateway();
    assert!(refusal(&mut bench.gateway("run")).contains("another gateway is running"));
    bench.wait_until("the first still answers", |_| true);
}

#[test]
fn the_threads_of_an_idle_store_stay_asleep() {
    let bench = Bench::new(NODE);
    let gateway = bench.start_gateway();
    // Left to themselves they would wake seven times a second.
    let is_calm = || {
        let before = gateway.wake_ups();
        std::thread::sleep(std::time::Duration::from_secs(2));
        (gateway.wake_ups() - before < 7).then_some(())
    };
    assert!(try_for_a_while(is_calm).is_some());
}
