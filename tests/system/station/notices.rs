use std::io::Write;
use std::time::{Duration, Instant};

use base64::prelude::*;
use jiff::Timestamp;
use serde_json::{Value, json};
use spillwatch_messages::Body;
use spillwatch_messages::lorawan::{ALERT_PORT, Alert};
use spillwatch_simulator::Reporter;

use super::receivers::{Received, Receiver};
use super::*;

const SITES: &str = "site,address,dev_eui\nmill,2 Mill Lane,70B3D57ED0000001\nford,,\n";
const KEY: &str = "a key of twenty-four bytes or more";

fn mill() -> Reporter {
    Reporter::new("mill", 0x70b3_d57e_d000_0001)
}

fn webhook(receiver: &Receiver) -> String {
    let (port, secret) = (receiver.port, BASE64_STANDARD.encode(KEY));
    format!(
        "[webhooks.pager]\nurl = 'http://127.0.0.1:{port}/token-1234'\nsecret = 'whsec_{secret}'"
    )
}

/// Each revision by LoRaWAN, and twice by MQTT.
fn spill(gateway: &mut Reporter, substance: &str) -> Vec<Vec<(String, Vec<u8>)>> {
    let copies = gateway.spill(Timestamp::now(), substance).map(|incident| {
        let frame =
            gateway.via_chirpstack(Timestamp::now(), ALERT_PORT, &Alert::of(&incident, 1).encode());
        let message = letter(&gateway.message(Body::Incident(incident)));
        vec![message.clone(), frame, message]
    });
    copies.into()
}

/// OpenSSL is asked, as the manual tells a receiver to.
fn verified(bench: &Bench, Received { headers, body, .. }: &Received) -> Value {
    let signed = format!("{}.{}.{body}", headers["webhook-id"], headers["webhook-timestamp"]);
    std::fs::write(bench.path("signed"), signed).unwrap();
    let digest = bench
        .command("openssl", "dgst -sha256 -binary -hmac")
        .args([KEY, "signed"])
        .output()
        .unwrap();
    assert_eq!(
        headers["webhook-signature"],
        format!("v1,{}", BASE64_STANDARD.encode(digest.stdout))
    );
    serde_json::from_str(body).unwrap()
}

#[test]
fn a_webhook_gets_each_change_once_signed_and_in_order_across_refusals_and_a_kill() {
    let (bench, pager) = (Bench::new(""), Receiver::web());
    let fleet = Fleet::provision(&bench, SITES, "", &webhook(&pager));
    let station = Station::listening(&bench, CONFIG);
    pager.refuse(true);
    let [raised, named, closed] = spill(&mut mill(), "AMMONIA").try_into().unwrap();
    // The register has no substance codes, so the name is known only from the copy by MQTT.
    publish(&mut fleet.tester(), &[&raised[..], &named[..1]].concat());
    station.wait_for("/api/incidents/1", |incident| incident["substance"] == "AMMONIA");
    publish(&mut fleet.tester(), &named[1..]);
    try_for_a_while(|| (pager.all().len() > 1).then_some(())).unwrap();
    assert!(station.text("/").contains("Sending to webhook pager fails: it answered 503"));
    drop(station);
    let (topic, frame) = &closed[1];
    fleet.tester().publish(&[(topic.clone(), frame)], QoS::AtMostOnce, false).unwrap();
    pager.refuse(false);

    let station = Station::listening(&bench, CONFIG);
    pager.wait_for(3);
    station.post("/api/incidents/1", json!({ "acknowledge": true }));
    let notices = Vec::from_iter(pager.wait_for(4).iter().map(|it| verified(&bench, it)));
    assert_eq!(
        Vec::from_iter(notices.iter().map(|it| &it["event"])),
        ["new", "changed", "closed", "acknowledged"]
    );
    assert_eq!(notices[0]["id"], pager.all()[0].headers["webhook-id"]);
    let text = notices[1]["text"].as_str().unwrap();
    assert!(
        text.starts_with(
            "Update: AMMONIA (93% sure) at mill, simulated, node inlet: 2 Mill Lane\nIt began"
        ),
        "{text}"
    );
    assert!(
        station
            .text(&notices[1]["incident"]["url"].as_str().unwrap()[station.url.len()..])
            .contains("LoRaWAN")
    );
    assert!(!bench.read("station.log").contains("token-1234"));
}

#[test]
fn mail_repeats_until_it_is_acknowledged_keeps_names_as_text_and_passes_a_dead_mailbox() {
    let (bench, mail) = (Bench::new(""), Receiver::mail());
    let server = format!("server = '127.0.0.1'\nport = {}\nsecurity = 'none'", mail.port);
    let people = "from = 'station@example.org'\nto = ['nobody@example.org', 'duty@example.org']";
    let fleet = Fleet::provision(
        &bench,
        SITES,
        "",
        &format!("[email]\n{server}\n{people}\n[notices]\nrepeat_every = '1 s'"),
    );
    let station = Station::listening(&bench, CONFIG);
    publish(
        &mut fleet.tester(),
        &spill(&mut mill(), "<b>LYE</b>\r\nBcc: x@example.org\r\n.\r\n")[1][..1],
    );

    let [first, reminder, ..] = &mail.wait_for(2)[..] else { unreachable!() };
    assert_eq!((&*first.headers["to"], first.headers.get("bcc")), ("duty@example.org", None));
    assert!(first.headers["content-type"].starts_with("text/plain"));
    assert!(
        first.body.starts_with("<b>LYE</b>") && first.body.contains("2 Mill Lane"),
        "{first:#?}"
    );
    assert!(reminder.headers["subject"].starts_with("Reminder: "));
    assert_eq!(reminder.headers["references"], first.headers["references"]);
    station.post("/api/incidents/1", json!({ "acknowledge": true }));
    try_for_a_while(|| {
        mail.all().pop().filter(|it| it.headers["subject"].starts_with("Acknowledged"))
    })
    .unwrap();
    assert!(station.text("/").contains("Sending to nobody@example.org fails"));
}

#[test]
fn scada_reads_merged_incidents_and_no_gateway_can_speak_for_another() {
    let bench = Bench::new("");
    let fleet = Fleet::provision(&bench, SITES, "", "");
    let station = Station::listening(&bench, CONFIG);
    let login =
        |name: &str, file: &str| fleet.login(name, bench.read(&format!("fleet/{file}")).trim());
    let mut scada = login("scada", "scada.password");
    scada.subscribe(&["spillwatch/+/incident".into(), "spillwatch/+/merged".into()]).unwrap();

    let (topic, forged) = spill(&mut mill(), "FORGED").remove(1).remove(0);
    let own = |kind: &str| (format!("spillwatch/ford/{kind}"), forged.clone());
    publish(
        &mut login("ford", "sites/ford/mqtt-password"),
        &[(topic, forged.clone()), own("merged"), own("incident")],
    );
    station.wait_for("/api/status", |status| status["skipped"] == 1);
    let genuine = spill(&mut mill(), "AMMONIA").remove(1).remove(0);
    publish(&mut login("mill", "sites/mill/mqtt-password"), &[genuine]);

    let first = scada.next_message(Instant::now() + Duration::from_mins(1)).unwrap().unwrap();
    let merged: Value = serde_json::from_slice(&first.payload).unwrap();
    assert_eq!(first.topic, "spillwatch/mill/merged");
    assert_eq!(
        [&merged["substance"], &merged["address"], &merged["phase"]],
        ["AMMONIA", "2 Mill Lane", "named"]
    );
    assert!(
        bench
            .read("station.log")
            .contains("Skipped a message on spillwatch/ford/incident: it belongs on")
    );
}

#[test]
fn a_login_that_may_not_read_alerts_is_a_trouble() {
    let bench = Bench::new("");
    let _fleet = Fleet::provision(&bench, SITES, "", "");
    let settings = bench
        .read(CONFIG)
        .replace("\"station\"", "\"operator\"")
        .replace("\"station.password", "\"operator.password");
    std::fs::write(bench.path(CONFIG), settings).unwrap();
    let station = Station::start(&bench, CONFIG);
    station.wait_for("/api/status", |status| {
        status["troubles"].to_string().contains("may keep alerts from this login")
    });
}

#[test]
fn a_restored_backup_gives_no_number_twice() {
    let (bench, mut gateway) = (Bench::new(""), mill());
    let fleet = Fleet::provision(&bench, SITES, "", "");
    let mut numbers = Vec::new();
    for is_restored in [false, true] {
        let station = Station::listening(&bench, CONFIG);
        if !is_restored {
            stdout(&mut bench.desk(&format!("station --config {CONFIG} --backup copy.db")));
        }
        publish(&mut fleet.tester(), &spill(&mut gateway, "AMMONIA")[0]);
        numbers.push(
            station.wait_for("/api/incidents", |it| it["total"].as_u64() > Some(0))["incidents"][0]
                ["number"]
                .as_u64(),
        );
        station.process.stop();
        stdout(&mut bench.command("rm", "-f fleet/station.db-wal fleet/station.db-shm"));
        stdout(&mut bench.command("cp", "copy.db fleet/station.db"));
    }
    assert!(numbers[0] == Some(1) && numbers[1] > Some(999), "{numbers:?}");
}

#[test]
fn it_pings_only_while_it_hears_its_brokers() {
    let (bench, monitor) = (Bench::new(""), Receiver::web());
    let ping = format!("[ping]\nurl = 'http://127.0.0.1:{}/'\nevery = '1 s'", monitor.port);
    let fleet = Fleet::provision(&bench, SITES, "", &ping);
    let station = Station::listening(&bench, CONFIG);
    monitor.wait_for(2);
    let port = fleet.port;
    drop(fleet);
    station.wait_for("/api/status", |status| status["troubles"][1].is_string());
    std::thread::sleep(Duration::from_secs(1));
    let count = monitor.all().len();
    std::thread::sleep(Duration::from_secs(3));
    assert_eq!(monitor.all().len(), count);
    let _mosquitto = run_broker("mosquitto", &bench, port);
    monitor.wait_for(count + 1);
}

#[test]
fn what_a_full_disk_keeps_it_from_storing_it_does_not_acknowledge() {
    let bench = Bench::new("");
    let fleet = Fleet::provision(&bench, SITES, "", "");
    let _card = Card::new(&bench, 16);
    std::fs::write(
        bench.path(CONFIG),
        format!("database = '../data/station.db'\n{}", bench.read(CONFIG)),
    )
    .unwrap();
    let station = Station::listening(&bench, CONFIG);
    let mut filler = std::fs::File::create(bench.path("data/filler")).unwrap();
    while filler.write_all(&[1; 4096]).and_then(|()| filler.sync_all()).is_ok() {}
    publish(&mut fleet.tester(), &spill(&mut mill(), "AMMONIA").concat());
    station.wait_for("/api/status", |status| {
        status["troubles"].to_string().contains("The database fails")
    });
    drop((station, filler));

    std::fs::remove_file(bench.path("data/filler")).unwrap();
    let station = Station::listening(&bench, CONFIG);
    station.wait_for("/api/incidents/1", |incident| incident["arrivals"][5].is_object());
}
