//! Bad input, and brokers that will not do as asked.

use super::*;

#[test]
fn bad_input_is_explained_and_nothing_is_published() {
    let desk = Desk::new();
    desk.bench.append("typo.toml", "detection.sensitivty = 2");
    desk.bench.append("long.toml", "#".repeat(32 << 10));
    desk.bench.append("cut.model", b"SPWMODEL\x01\0\0\0abcdef");
    desk.bench
        .append("public.toml", desk.bench.read("operator.toml").replace("'key'", "'key.pub'"));
    for (arguments, problem) in [
        ("typo.toml --to a", "Did you mean `sensitivity`?"),
        ("long.toml --to a", "a gateway takes 32768 at most"),
        ("cut.model --to a", "damaged or cut short"),
        ("absent.toml --to a", "cannot read absent.toml"),
        ("keen.toml --to a b/#", "--to b/#: a name has"),
        ("keen.toml --node inlet --to a", "settings name their own nodes"),
        ("keen.toml --operator public.toml --to a", "not its .pub"),
        ("keen.toml --status --to a", "cannot be used with"),
        ("--samples 1h 2h --to a", "FROM must come before TO"),
        ("--samples 8d 1h --to a", "7 days at most"),
        ("--maintenance 61min --to a", "from 0 to 60"),
        ("--rebaseline --to a", "no [sites.a]"),
    ] {
        let error = refusal(&mut desk.bench.desk(&format!("push {arguments}")));
        assert!(error.contains(problem), "{arguments}: {error}");
    }
    assert_eq!(desk.retained("#"), "");
}

#[test]
fn a_dead_broker_or_a_refused_login_is_a_quick_error() {
    let desk = Desk::with_broker("allow_anonymous false", "");
    let dead = format!("signing_key = 'key'\nmqtt.broker = 'mqtt://127.0.0.1:{}'", free_port());
    desk.bench.append("dead.toml", dead);
    let began = Instant::now();
    assert!(desk.push("keen.toml --to a").2.contains("refused the login"));
    assert!(desk.push("keen.toml --to a --operator dead.toml").2.contains("no connection to"));
    assert!(began.elapsed() < Duration::from_secs(8));
}

#[test]
fn a_broker_that_acknowledges_and_discards_is_noticed() {
    let rules = "topic read #\ntopic write spillwatch/a/#\n";
    let desk = Desk::with_broker("allow_anonymous true\nacl_file rules", rules);
    let (status, shown, error) = desk.push("keen.toml --to a b");
    assert_eq!((status, &*shown), (1, ""));
    assert!(error.contains("spillwatch/b/push/config and did not send it back (1 of 2"), "{error}");

    desk.add_network_server("chirpstack");
    let (status, shown, error) = desk.push("--rebaseline --to far");
    assert!(status == 1 && shown.is_empty() && error.contains("command/down and did"), "{error}");
}
