//! The ledger on virtual time, with a database in memory.

mod engine;
mod intake;
mod merging;
mod notifying;
mod readings;
mod settings;
mod watching;

use std::time::Duration;

use jiff::Timestamp;
use rusqlite::Connection;
use spillwatch_daemon::Span;
use spillwatch_fleet::{Eui, Register, ServerKind};
use spillwatch_messages::lorawan::{ALERT_PORT, Alert, HEARTBEAT_PORT, Heartbeat, substance_code};
use spillwatch_messages::{Body, Message, Phase, timestamp};
use spillwatch_simulator::Reporter;
use spillwatch_simulator::site::START_MS;

use crate::incident::{Incident, Link};
use crate::intake::Feed;
use crate::ledger::{self, Change, Deafness, Delivery, Ledger, Rules};
use crate::notice::Notice;
use crate::site::Site;
use crate::store::find::{self, Filter};

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_mins(1);
const HOUR: Duration = Duration::from_hours(1);
const DAY: Duration = Duration::from_hours(24);
const PAGER: &str = "pager";

struct Rig {
    db: Connection,
    rules: Rules,
    now: Timestamp,
    deafness: Option<Deafness>,
}

/// The gateway of site `s0`, `s1` and so on.
fn gateway(number: u64) -> Reporter {
    Reporter::new(&format!("s{number}"), 0x70b3_d57e_d000_0000 + number)
}

fn register(sites: u64, heard_every: Duration) -> Register {
    let entry = |gateway: Reporter| {
        let site = spillwatch_fleet::Site {
            address: Some("2 Mill Lane".into()),
            dev_eui: Some(Eui(gateway.dev_eui)),
            heartbeat_every: Some(Span(heard_every)),
            nodes: [("inlet".into(), 3)].into(),
            ..Default::default()
        };
        (gateway.site, site)
    };
    let substances = [("AMMONIA".into(), substance_code("AMMONIA"))].into();
    Register { substances, sites: (0..sites).map(gateway).map(entry).collect() }
}

fn heartbeat(battery_percent: u8, latest: Option<&spillwatch_messages::Incident>) -> Heartbeat {
    Heartbeat {
        battery_percent: Some(battery_percent),
        nodes: 1,
        nodes_in_trouble: 0,
        first_in_trouble: None,
        not_storing: false,
        maintenance: false,
        backlog: 0,
        latest: latest.map(|incident| Alert::of(incident, 3).state),
    }
}

impl Rig {
    /// Its sites are not expected to be heard for a long time.
    fn new(sites: u64) -> Self {
        Self::with(&register(sites, 1000 * DAY))
    }

    fn with(register: &Register) -> Self {
        let mut db = Connection::open_in_memory().unwrap();
        crate::store::migrate(&mut db).unwrap();
        let rules =
            Rules { url: "http://station".into(), people: vec![PAGER.into()], ..Rules::default() };
        let mut rig = Self { db, rules, now: timestamp(START_MS), deafness: None };
        rig.write(|ledger| ledger.enrol(register));
        rig.pass(Duration::ZERO);
        rig
    }

    #[track_caller]
    fn write<T>(&mut self, work: impl FnOnce(&Ledger) -> anyhow::Result<T>) -> T {
        ledger::write(&mut self.db, &self.rules, self.now, work).unwrap()
    }

    fn pass(&mut self, time: Duration) {
        let (end, deafness) = (self.now + time, self.deafness.clone());
        loop {
            self.now = end.min(self.now + MINUTE);
            self.write(|ledger| ledger.tick(deafness.as_ref()));
            if self.now == end {
                return;
            }
        }
    }

    fn deliver(&mut self, feed: &Feed, (topic, payload): &(String, Vec<u8>), is_retained: bool) {
        self.write(|ledger| ledger.receive(feed, &[Delivery { topic, payload, is_retained }]));
    }

    fn publish(&mut self, message: &Message, is_retained: bool) {
        let feed = Feed::Gateways { prefix: "spillwatch".into() };
        self.deliver(&feed, &(message.topic("spillwatch"), message.to_packed()), is_retained);
    }

    fn by_mqtt(&mut self, gateway: &mut Reporter, body: Body) {
        self.publish(&gateway.message(body), false);
    }

    fn alert(&mut self, gateway: &mut Reporter, incident: &spillwatch_messages::Incident) {
        self.by_mqtt(gateway, Body::Incident(incident.clone()));
    }

    fn frame(&mut self, gateway: &Reporter, port: u8, payload: &[u8]) {
        let event = gateway.via_chirpstack(self.now, port, payload);
        self.deliver(&Feed::NetworkServer(ServerKind::Chirpstack), &event, false);
    }

    fn alert_by_lorawan(&mut self, gateway: &Reporter, incident: &spillwatch_messages::Incident) {
        let age_s = self.now.duration_since(incident.onset).as_secs().cast_unsigned();
        self.frame(gateway, ALERT_PORT, &Alert { age_s, ..Alert::of(incident, 3) }.encode());
    }

    fn beat(&mut self, gateway: &Reporter, heartbeat: Heartbeat) {
        self.frame(gateway, HEARTBEAT_PORT, &heartbeat.encode());
    }

    fn acknowledge(&mut self, number: i64) {
        let change = Change { acknowledge: true, ..Change::default() };
        self.write(|ledger| ledger.amend(number, change, Some("duty".into())));
    }

    /// In the order of their numbers.
    fn incidents(&self) -> Vec<Incident> {
        let mut all = Filter::default().list(&self.db, 0, 10_000).unwrap();
        all.sort_by_key(|incident| incident.number);
        all
    }

    #[track_caller]
    fn incident(&self) -> Incident {
        let [incident] = self.incidents().try_into().unwrap();
        incident
    }

    fn site(&self, name: &str) -> Site {
        find::site(&self.db, name).unwrap().unwrap()
    }

    /// Delivers all that waits for an outlet.
    fn notices(&mut self, outlet: &str) -> Vec<Notice> {
        let mut all = Vec::new();
        while let letters = self.write(|ledger| ledger.next_letters(outlet, 1))
            && !letters.is_empty()
        {
            self.write(|ledger| ledger.delivered(&letters));
            all.extend(letters.into_iter().map(|letter| letter.notice));
        }
        all
    }

    /// The subjects of what people have been sent since this was last asked.
    fn told(&mut self) -> Vec<String> {
        self.notices(PAGER).iter().map(|it| it.subject().replace(", simulated", "")).collect()
    }

    fn skipped(&self) -> Vec<String> {
        find::skipped(&self.db, Timestamp::UNIX_EPOCH)
            .unwrap()
            .into_iter()
            .map(|it| it.reason)
            .collect()
    }
}

const NOTHING: [&str; 0] = [];
