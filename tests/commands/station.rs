//! The station's pages and API, on the database of format version 1. Its broker never answers.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use base64::prelude::*;
use serde_json::json;

use crate::support::*;

const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");
const HOSTILE: &str = "=1+1 <script>alert(\"x\")</script>";

/// Two sites. At `s0`, incident 1 is ammonia by both links with its samples, and 2 is an open spill with a hostile name.
fn bench(settings: &str) -> (Bench, TcpListener) {
    let (bench, broker) = (Bench::new(""), TcpListener::bind("127.0.0.1:0").unwrap());
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/station-1.tar.gz");
    stdout(bench.command("tar", "-xzf").arg(fixture));
    let mqtt = format!("mqtt.broker = 'mqtt://{}'", broker.local_addr().unwrap());
    let keep = "keep = { samples = '100 years', history = '100 years' }";
    let own = format!(
        "register = 'register.toml'\nweb.listen = '127.0.0.1:0'\n{keep}\n{mqtt}\n{settings}"
    );
    bench.append("station.toml", own);
    (bench, broker)
}

#[test]
fn a_database_of_version_1_has_all_that_it_had() {
    let (bench, _broker) = bench("");
    let station = Station::start(&bench, "station.toml");
    let answers: serde_json::Map<_, _> = serde_json::from_str(&bench.read("answers.json")).unwrap();
    assert_eq!(answers.len(), 7);
    for (path, then) in answers {
        match then.as_str() {
            Some(table) => assert!(station.text(&path) == table, "{path}"),
            None => assert_holds(&station.json(&path), &then, &path),
        }
    }
    assert_eq!(station.json("/api/status")["outbox"][0]["letters"], 1);
}

/// Later releases may add fields.
fn assert_holds(now: &serde_json::Value, then: &serde_json::Value, path: &str) {
    match then {
        serde_json::Value::Object(fields) => {
            let fields = fields.iter().filter(|(key, _)| *key != "url");
            fields.for_each(|(key, then)| assert_holds(&now[key], then, &format!("{path} {key}")));
        }
        serde_json::Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(index, then)| assert_holds(&now[index], then, path));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn names_and_notes_stay_text_in_pages_and_tables() {
    let (bench, _broker) = bench("");
    let station = Station::start(&bench, "station.toml");
    station.post(
        "/api/incidents/1",
        json!({ "note": format!("{HOSTILE}\nmore"), "lab_result": HOSTILE }),
    );
    let search = "/?find=%22%3E%3Cscript%3Ealert";
    for path in [
        "/",
        search,
        "/sites/s0",
        "/incidents",
        "/incidents/1",
        "/incidents/2",
        "/sites/%3Cscript%3Ealert",
    ] {
        let page = station.ask("GET", path, &[], "");
        assert!(
            page.body().contains("&lt;script&gt;alert") && !page.body().contains("<script>"),
            "{path}"
        );
        assert!(
            page.headers()["content-security-policy"]
                .to_str()
                .unwrap()
                .contains("default-src 'self'")
        );
    }
    for path in ["/incidents.csv", "/sites.csv", "/incidents/1/run.csv"] {
        let table = station.text(path);
        let cells = Vec::from_iter(
            csv::Reader::from_reader(table.as_bytes()).into_records().map(Result::unwrap),
        );
        assert!(cells.iter().flatten().any(|cell| cell == format!("'{HOSTILE}")), "{path}");
        assert!(!cells.iter().flatten().any(|cell| cell.starts_with('=')), "{path}");
    }
    let download = station.ask("GET", "/incidents/1/run.csv", &[], "");
    assert_eq!(
        download.headers()["content-disposition"],
        "attachment; filename=\"_1_1__script_alert__x____script__1.csv\""
    );
}

#[test]
fn another_site_can_neither_change_nor_read_anything() {
    let (bench, _broker) = bench("");
    let station = Station::start(&bench, "station.toml");
    let acknowledge =
        |path: &str, header| station.ask("POST", path, &[FORM, header], "acknowledge=true");
    for header in [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("host", "rebound.example.org"),
        ("x-forwarded-for", "192.0.2.1"),
    ] {
        assert_eq!(acknowledge("/incidents/2", header).status(), 403, "{header:?}");
    }
    assert_eq!(
        station.ask("GET", "/api/sites", &[("host", "rebound.example.org")], "").status(),
        403
    );
    assert_eq!(station.json("/api/incidents/2")["needs_attention"], true);
    let answer = acknowledge("/incidents/2?back=//elsewhere.example.org", ("origin", &station.url));
    assert_eq!(answer.headers()["location"], "/incidents/2#notes");
    assert_eq!(station.json("/api/incidents/2")["needs_attention"], false);
}

#[test]
fn a_note_from_an_old_page_does_not_take_back_the_labs_result() {
    let (bench, _broker) = bench("");
    let station = Station::start(&bench, "station.toml");
    station.ask("POST", "/incidents/1", &[FORM], "note=Late&lab_result_was=&lab_result=");
    assert_eq!(station.json("/api/incidents/1")["lab_result"], "Ammonia");
    station.ask("POST", "/incidents/1", &[FORM], "note=&lab_result_was=Ammonia&lab_result=");
    assert!(station.json("/api/incidents/1")["lab_result"].is_null());
}

#[test]
fn a_link_of_the_register_that_it_does_not_listen_to_is_on_every_page() {
    let (bench, _broker) = bench("");
    let page = Station::start(&bench, "station.toml").text("/incidents");
    assert!(page.contains("1 site with LoRaWAN, and the settings have no [network_server]"));
}

#[test]
fn with_logins_everything_needs_one_and_changes_carry_the_name() {
    let (bench, _broker) = bench("web.logins.duty = 'correct horse battery'");
    let station = Station::start(&bench, "station.toml");
    let login = |text: &str| format!("Basic {}", BASE64_STANDARD.encode(text));
    for path in ["/", "/metrics", "/api/sites", "/incidents.csv", "/nothing"] {
        assert!(station.ask("GET", path, &[], "").headers().contains_key("www-authenticate"));
        for wrong in ["duty:correct horse", "other:correct horse battery", ":"] {
            assert_eq!(
                station.ask("GET", path, &[("authorization", &login(wrong))], "").status(),
                401
            );
        }
    }
    let right = login("duty:correct horse battery");
    let headers = [("authorization", &*right), ("content-type", "application/json")];
    let answer = station.ask("POST", "/api/incidents/2", &headers, r#"{"acknowledge":true}"#);
    assert!(answer.body().contains(r#""acknowledged_by":"duty""#), "{answer:?}");
}

#[test]
fn it_refuses_to_start_open_to_others_weakly_guarded_or_twice() {
    let (bench, _broker) = bench("");
    let settings = bench.read("station.toml");
    for (changed, problem) in [
        (settings.replace("127.0.0.1:0", "0.0.0.0:0"), "add a login"),
        (format!("{settings}web.logins.duty = 'short'"), "12 characters or more"),
        (
            format!("{settings}webhooks.a = {{ url = 'http://127.0.0.1:1', secret = 'short' }}"),
            "openssl rand",
        ),
    ] {
        std::fs::write(bench.path("other.toml"), changed).unwrap();
        assert!(refusal(&mut bench.desk("station --config other.toml")).contains(problem));
    }
    let _station = Station::start(&bench, "station.toml");
    assert!(refusal(&mut bench.desk("station")).contains("another station is using"));
}

#[test]
fn a_wrong_request_is_told_why() {
    let (bench, _broker) = bench("");
    let station = Station::start(&bench, "station.toml");
    let long_note = json!({ "note": "x".repeat(4001) }).to_string();
    for (path, body, status, why) in [
        ("/api/incidents/99", "", 404, "there is no incident 99"),
        ("/api/incidents?site=nowhere", "", 404, "there is no site nowhere"),
        ("/api/incidents?from=yesterday-ish", "", 400, "from: expected a time"),
        ("/api/incidents?limit=5000", "", 400, "1000 at most"),
        ("/api/incidents?sight=s0", "", 400, "unknown field `sight`"),
        ("/api/sites/s0/readings?node=outlet", "", 404, "no readings of a node outlet"),
        ("/api/sites/s0/readings?from=2027-02-01&to=2027-01-01", "", 400, "must come before"),
        ("/api/incidents/1", &long_note, 400, "at most 4000"),
        ("/api/incidents/1", r#"{"lab_result":"unknown"}"#, 400, "name of a substance"),
        ("/api/sites/s0/mute", r#"{"for":"1 year"}"#, 400, "30 days at most"),
        ("/incidents/2/run.csv", "", 400, "with the lab's result"),
    ] {
        let method = if body.is_empty() { "GET" } else { "POST" };
        let answer = station.ask(method, path, &[("content-type", "application/json")], body);
        assert!(answer.status() == status && answer.body().contains(why), "{path}: {answer:?}");
        assert_eq!(answer.body().starts_with("{\"error\":"), path.starts_with("/api/"));
    }
    for times in
        ["from=-009000-01-01&to=9999-01-01", "last=999999years", "last=1ms", "to=1960-01-01"]
    {
        for path in ["/sites/s0", "/incidents/1", "/sites/s0/minutes.csv"] {
            station.text(&format!("{path}?{times}"));
        }
    }
}

#[test]
fn a_backup_taken_while_it_runs_restores_everything_up_to_then() {
    let (bench, _broker) = bench("");
    let station = Station::start(&bench, "station.toml");
    station.post("/api/incidents/2", json!({ "note": "before" }));
    stdout(&mut bench.desk("station --backup copy.db"));
    assert_eq!(bench.path("copy.db").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(refusal(&mut bench.desk("station --backup copy.db")).contains("not written over"));
    station.post("/api/incidents/2", json!({ "note": "after" }));
    station.process.stop();

    stdout(&mut bench.command("rm", "-f station.db station.db-wal station.db-shm"));
    stdout(&mut bench.command("cp", "copy.db station.db"));
    let station = Station::start(&bench, "station.toml");
    assert!(station.json("/api/incidents/2")["version"].as_u64() > Some(1000));
    let notes = station.json("/api/incidents/2")["notes"].take();
    assert_eq!((&notes[0]["text"], notes.as_array().unwrap().len()), (&json!("before"), 1));
}

#[test]
fn a_changed_register_is_read_while_it_runs_and_a_broken_one_is_reported() {
    let (bench, _broker) = bench("");
    let station = Station::start(&bench, "station.toml");
    bench.append("register.toml", "\n[sites.new]\nlatitude = 41.5\n");
    station.wait_for("/api/status", |status| {
        status["troubles"].to_string().contains("both latitude and")
    });
    bench.append("register.toml", "longitude = 13.8\n");
    station.wait_for("/api/sites/new", |site| site["longitude"] == 13.8);
    let metrics = station.text("/metrics");
    for line in [
        "spillwatch_site_silent{site=\"new\"} 0",
        "spillwatch_site_battery_ratio{site=\"s0\"} 0.8",
        "spillwatch_incidents_needing_attention 1",
    ] {
        assert!(metrics.lines().any(|it| it == line), "{metrics}");
    }
}
