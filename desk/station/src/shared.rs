//! What the station's threads share: the one connection that writes, and what is wrong at present.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::Connection;

use crate::ledger::{self, Deafness, Ledger, Refusal, Rules};

const UNPOISONED: &str = "a panic ends the process";

pub struct Shared {
    pub rules: Rules,
    pub path: PathBuf,
    pub zone: TimeZone,
    db: Mutex<Connection>,
    written: Condvar,
    troubles: Mutex<BTreeMap<Part, Deafness>>,
}

/// Something of the station's that can fail while the rest goes on.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Database,
    Broker,
    NetworkServer,
    Register,
    /// Of the sites in the register.
    Coverage,
    Outlet(String),
    Ping,
}

impl Shared {
    pub fn new(db: Connection, path: PathBuf, rules: Rules, zone: TimeZone) -> Self {
        let (written, troubles) = Default::default();
        Self { rules, path, zone, db: db.into(), written, troubles }
    }

    pub fn write<T>(&self, work: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        let mut db = self.hold();
        let before = db.total_changes();
        let result = ledger::write(&mut db, &self.rules, Timestamp::now(), work);
        match &result {
            Err(error) if !error.is::<Refusal>() => self.fail(Part::Database, error),
            Ok(_) if db.total_changes() != before => {
                self.recover(&Part::Database);
                self.written.notify_all();
            }
            _ => {}
        }
        result
    }

    /// Nothing is written while this is held.
    pub fn hold(&self) -> MutexGuard<'_, Connection> {
        self.db.lock().expect(UNPOISONED)
    }

    pub fn wait_for_a_write(&self, at_most: Duration) {
        drop(self.written.wait_timeout(self.hold(), at_most).expect(UNPOISONED));
    }

    /// The log hears of it once, and again if the reason changes.
    pub fn fail(&self, part: Part, error: &anyhow::Error) {
        let reason = format!("{}: {error:#}", part.failure());
        if self.note(part, reason.clone()).as_ref() != Some(&reason) {
            tracing::warn!("{reason}");
        }
    }

    /// Gives the reason that it replaces.
    pub fn note(&self, part: Part, reason: String) -> Option<String> {
        let mut troubles = self.troubles.lock().expect(UNPOISONED);
        let since = troubles.get(&part).map_or_else(Timestamp::now, |known| known.since);
        troubles.insert(part, Deafness { since, reason }).map(|known| known.reason)
    }

    pub fn recover(&self, part: &Part) {
        if self.troubles.lock().expect(UNPOISONED).remove(part).is_some() {
            tracing::info!("{} works", part.name());
        }
    }

    pub fn has_failed(&self, part: &Part) -> bool {
        self.troubles.lock().expect(UNPOISONED).contains_key(part)
    }

    pub fn troubles(&self) -> Vec<String> {
        self.troubles.lock().expect(UNPOISONED).values().map(|it| it.reason.clone()).collect()
    }

    pub fn deafness(&self) -> Option<Deafness> {
        let troubles = self.troubles.lock().expect(UNPOISONED);
        [Part::Broker, Part::NetworkServer].iter().find_map(|part| troubles.get(part)).cloned()
    }
}

impl Part {
    fn name(&self) -> String {
        match self {
            Part::Database => "The database".into(),
            Part::Broker => "The connection to the broker".into(),
            Part::NetworkServer => "The connection to the network server".into(),
            Part::Register => "The register".into(),
            Part::Coverage => "Listening to every site".into(),
            Part::Outlet(name) => format!("Sending to {name}"),
            Part::Ping => "The ping".into(),
        }
    }

    pub fn failure(&self) -> String {
        match self {
            Part::Register => "The register as last read stays in force".into(),
            other => format!("{} fails", other.name()),
        }
    }
}
