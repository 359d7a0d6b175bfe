//! The real daemon with a simulated modem, whose state decides what reaches Mosquitto.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use spillwatch_messages::{Body, Health, LinkHealth, TimeQuality};
use spillwatch_simulator::modem::{Conditions, DataPath, PtyModem, Service, Sim};

use crate::clock::in_1970;
use crate::operator::*;
use crate::support::*;

/// Drops in this order, so that the modem goes before its folder.
struct Site<'a> {
    modem: PtyModem,
    broker: Mosquitto<'a>,
    operator: Operator,
}

impl<'a> Site<'a> {
    fn new(bench: &'a Bench, conditions: Conditions, settings: &str) -> Self {
        let modem = PtyModem::start(&bench.path("modem"), &bench.path("key"), conditions).unwrap();
        let (operator, broker) = (Operator::new(), guarded_broker("broker", bench));
        operator.enrol(bench, relay(modem.data_path(), broker.port));
        bench.append(
            "gateway.toml",
            format!("[modem]\nport = 'modem'\npower_key = './key'\n{settings}\n"),
        );
        Self { modem, broker, operator }
    }

    fn wait_for_health(&self) -> Health {
        self.broker
            .wait_for("health", |body| if let Body::Health(it) = body { Some(it) } else { None })
    }

    #[track_caller]
    fn wait_until_off(&self) {
        assert!(try_for_a_while(|| (!self.modem.is_on()).then_some(())).is_some());
    }
}

/// Swallows whatever comes while the modem passes no data, and says nothing.
fn relay(path: DataPath, port: u16) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let own_port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(("127.0.0.1", port)) else { continue };
            for (from, to) in [(&near, &far), (&far, &near)] {
                let (mut from, mut to, path) =
                    (from.try_clone().unwrap(), to.try_clone().unwrap(), path.clone());
                thread::spawn(move || {
                    let mut chunk = [0; 16_384];
                    while let Ok(count @ 1..) = from.read(&mut chunk) {
                        let _ =
                            to.write_all(if path.passes_data() { &chunk[..count] } else { &[] });
                    }
                    to.shutdown(Shutdown::Both)
                });
            }
        }
    });
    own_port
}

fn modem_of(health: &Health) -> &LinkHealth {
    health.links.iter().find(|link| link.name == "modem").unwrap()
}

#[track_caller]
fn wait_for_problem(bench: &Bench, words: &str) {
    bench.wait_until(words, |health| {
        modem_of(health).problem.as_ref().is_some_and(|it| it.contains(words))
    });
}

#[test]
fn a_slow_and_talkative_modem_connects_takes_a_push_goes_off_and_is_woken_by_a_spill() {
    let bench = bench_with_certificates();
    let conditions = Conditions {
        start_delay: Duration::from_secs(8),
        chatter: true,
        sim: Sim::Pin("4242".into()),
        apn: Some("iot.example".into()),
        ..Conditions::default()
    };
    let site = Site::new(&bench, conditions, "pin = '4242'\napn = 'iot.example'");
    let config = site.operator.config(1, "modem.connect_every = '12 h'");
    site.broker.retain(CONFIG, &config);
    let gateway = bench.start_gateway();
    assert_eq!(answer(&site.broker, &config), "applied");
    assert!(modem_of(&site.wait_for_health()).signal_dbm.is_some());
    site.wait_until_off();
    assert_eq!((site.modem.power_ups(), site.broker.connections()), (1, 1));

    let before = site.broker.messages().len();
    let _node = bench.plug_in([20], 600.0);
    site.broker.wait_for("summaries", |body| matches!(body, Body::Summaries(_)).then_some(()));
    let kinds = Vec::from_iter(site.broker.messages().drain(before..).map(|it| it.topic("")));
    let first = |kind| kinds.iter().position(|topic| topic.ends_with(kind)).unwrap();
    assert!(first("incident") == 0 && first("health") < first("summaries"), "{kinds:?}");
    gateway.stop();
    assert!(!site.modem.is_on() && site.modem.pin_tries_left() == 3);
    assert!(!bench.read("gateway.log").contains("4242"));
}

#[test]
fn a_modem_that_claims_service_and_passes_nothing_is_reset_and_then_power_cycled() {
    let bench = bench_with_certificates();
    let stuck = Conditions { starts_on: true, passes_nothing: true, ..Conditions::default() };
    let site = Site::new(&bench, stuck, "");
    let _gateway = bench.start_gateway();
    site.broker.wait_for_notice("modem_power_cycled");
    assert_eq!((site.modem.radio_resets(), site.modem.power_ups()), (1, 1));

    // Within the hour, the same trouble gets radio resets alone.
    site.wait_until_off();
    site.modem.change(|conditions| conditions.passes_nothing = true);
    bench.append("gateway.toml", "connect_every = '12 h'\n");
    stdout(&mut bench.gateway("reload"));
    assert!(try_for_a_while(|| (site.modem.radio_resets() == 3).then_some(())).is_some());
    site.wait_until_off();
    assert_eq!((site.modem.power_ups(), site.broker.connections()), (2, 1));
}

#[test]
fn no_sim_and_a_denied_registration_are_named_and_outlived() {
    let bench = bench_with_certificates();
    let site = Site::new(
        &bench,
        Conditions { sim: Sim::Absent, ..Conditions::default() },
        "connect_every = '2 s'",
    );
    let _gateway = bench.start_gateway();
    wait_for_problem(&bench, "no SIM");
    site.modem
        .change(|conditions| (conditions.sim, conditions.service) = (Sim::Open, Service::Denied));
    wait_for_problem(&bench, "denies registration");
    site.modem.change(|conditions| conditions.service = Service::Home);
    assert!(site.broker.wait_for_notice("modem_failed").contains("no SIM"));
}

#[test]
fn a_port_that_vanishes_in_mid_dialogue_is_found_again() {
    let bench = bench_with_certificates();
    let searching = Conditions { service: Service::Searching, ..Conditions::default() };
    let site = Site::new(&bench, searching, "connect_every = '2 s'");
    let _gateway = bench.start_gateway();
    try_for_a_while(|| site.modem.commands().contains(&"AT+CEREG?".into()).then_some(())).unwrap();
    site.modem.unplug();
    wait_for_problem(&bench, "port");
    site.modem.change(|conditions| conditions.service = Service::Home);
    site.modem.plug_in();
    assert_eq!(modem_of(&site.wait_for_health()).problem, None);
}

#[test]
fn a_wrong_pin_is_tried_once_through_restarts_and_the_right_one_still_opens_the_sim() {
    let bench = bench_with_certificates();
    let locked = Conditions { sim: Sim::Pin("4242".into()), ..Conditions::default() };
    let site = Site::new(&bench, locked, "pin = '1111'\nconnect_every = '1 s'");
    for starts in 1..=3 {
        let _gateway = bench.start_gateway();
        try_for_a_while(|| (site.modem.power_ups() >= 2 * starts).then_some(())).unwrap();
    }
    assert_eq!(site.modem.pin_tries_left(), 2);
    bench.edit("1111", "4242");
    let _gateway = bench.start_gateway();
    site.wait_for_health();
}

#[test]
fn an_alert_goes_by_sms_while_the_broker_is_down() {
    let bench = bench_with_certificates();
    let sms = "sms = { to = ['0044 7700 900-123'], after = '2 s' }";
    let mut site = Site::new(&bench, Conditions { chatter: true, ..Conditions::default() }, sms);
    site.broker.stop();
    let _node = bench.plug_in([20], 600.0);
    let _gateway = bench.start_gateway();
    let (number, text) = try_for_a_while(|| site.modem.texts().pop()).unwrap();
    assert_eq!(number, "+447700900123");
    assert!(text.starts_with("test: a spill, simulated, at inlet, "), "{text}");
    let reads = ["AT+CMGR", "AT+CMGL"];
    assert!(!site.modem.commands().iter().any(|it| reads.iter().any(|read| it.starts_with(read))));
}

#[test]
fn the_networks_time_lets_tls_work_on_a_gateway_that_boots_in_1970() {
    let bench = bench_with_certificates();
    bench.append("gateway.toml", "clock.sync_file = 'never'\n");
    // The network's clock has whole seconds, and the certificates are brand new.
    thread::sleep(Duration::from_secs(2));
    let site = Site::new(&bench, Conditions::default(), "");
    let _gateway = in_1970(&bench);
    let health = site.wait_for_health();
    assert_eq!(health.time_quality, TimeQuality::Synchronised);
    assert!(Timestamp::now().duration_since(health.time).abs() < SignedDuration::from_mins(1));
}
