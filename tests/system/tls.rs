use spillwatch_messages::Body;

use crate::support::*;

/// Why the gateway could not deliver its health, if it could not.
fn problem(bench: &Bench, listener: &str, mqtt: &str) -> Option<String> {
    let broker = Mosquitto::start(bench, &format!("{SERVER}\n{listener}"));
    bench.append("gateway.toml", format!("[mqtt]\nbroker = '127.0.0.1:{}'\n{mqtt}", broker.port));
    let _gateway = bench.start_gateway();
    let settled = |health: &spillwatch_messages::Health| {
        health.links[0].problem.is_some() || health.links[0].last_delivery.is_some()
    };
    let problem = bench.wait_until("the link has been tried", settled).links.remove(0).problem;
    if problem.is_none() {
        let arrived = try_for_a_while(|| {
            broker.messages().into_iter().find(|it| matches!(it.body, Body::Health(_)))
        });
        assert_eq!(arrived.unwrap().site, "test");
    }
    problem
}

#[test]
fn a_password_from_a_file_logs_in_and_a_wrong_one_is_reported_without_showing_it() {
    for (password, accepted) in [("open-sesame\r\n", true), ("shut-sesame", false)] {
        let bench = bench_with_certificates();
        stdout(&mut bench.command("mosquitto_passwd", "-c -b passwords site open-sesame"));
        bench.append("password", password);
        let mqtt = "ca_file = 'ca.pem'\nusername = 'site'\npassword.file = 'password'";
        assert_eq!(problem(&bench, "password_file passwords", mqtt).is_none(), accepted);
        assert!(!bench.read("gateway.log").contains("sesame"));
    }
}

#[test]
fn a_client_certificate_logs_in_and_must_match_its_key() {
    let bench = bench_with_certificates();
    let mqtt = "ca_file = 'ca.pem'\ncertificate_file = 'gateway.pem'\nkey.file = 'gateway.key'";
    assert_eq!(
        problem(&bench, "require_certificate true\nuse_identity_as_username true", mqtt),
        None
    );
    std::fs::copy(bench.path("stranger.key"), bench.path("gateway.key")).unwrap();
    assert!(
        refusal(&mut bench.gateway("check"))
            .contains("mqtt.key: it does not go with mqtt.certificate_file")
    );
}

#[test]
fn a_broker_that_another_authority_signed_is_refused() {
    let problem =
        problem(&bench_with_certificates(), "allow_anonymous true", "ca_file = 'stranger.pem'");
    assert!(
        problem.as_ref().is_some_and(|problem| problem.contains("UnknownIssuer")),
        "{problem:?}"
    );
}
