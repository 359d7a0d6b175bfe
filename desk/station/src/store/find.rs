//! Questions about sites and incidents, for the ledger, the pages and the API alike.

use std::collections::HashMap;

use jiff::Timestamp;
use rusqlite::types::{FromSql, Value};
use rusqlite::{Connection, Result, params_from_iter};
use serde::{Deserialize, Serialize};
use spillwatch_messages::{Health, Notice, timestamp};

use super::Sql;
use crate::incident::Incident;
use crate::merge::Arrival;
use crate::site::Site;

#[derive(Debug, Serialize, Deserialize)]
pub struct Note {
    pub time: Timestamp,
    pub by: Option<String>,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct Skipped {
    pub topic: String,
    pub reason: String,
    pub time: Timestamp,
    pub count: i64,
}

#[derive(Clone, Default)]
pub struct Filter {
    pub site: Option<String>,
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
    pub only: Option<Only>,
    pub group: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Only {
    Attention,
    Open,
}

/// A value that the station keeps about itself.
pub fn fact<T: FromSql>(db: &Connection, name: &str) -> Result<Option<T>> {
    Ok(db.column("SELECT value FROM facts WHERE name = ?", [name])?.pop())
}

pub fn site(db: &Connection, name: &str) -> Result<Option<Site>> {
    db.body("SELECT body FROM sites WHERE name = ?", [name])
}

pub fn site_of(db: &Connection, incident: &Incident) -> Result<Option<Site>> {
    incident.site.as_ref().map_or(Ok(None), |name| site(db, name))
}

pub fn sites(db: &Connection) -> Result<Vec<Site>> {
    db.bodies("SELECT body FROM sites ORDER BY name", [])
}

pub fn health(db: &Connection, site: &str) -> Result<Option<Health>> {
    db.body("SELECT body FROM health WHERE site = ?", [site])
}

pub fn gateway_notices(db: &Connection, site: &str, most: u32) -> Result<Vec<Notice>> {
    db.bodies(
        "SELECT body FROM gateway_notices WHERE site = ? ORDER BY arrived DESC, rowid DESC LIMIT ?",
        (site, most),
    )
}

pub fn incident(db: &Connection, number: i64) -> Result<Option<Incident>> {
    db.body("SELECT body FROM incidents WHERE number = ?", [number])
}

pub fn arrivals(db: &Connection, number: i64) -> Result<Vec<Arrival>> {
    Ok(db.body("SELECT body FROM arrivals WHERE incident = ?", [number])?.unwrap_or_default())
}

pub fn notes(db: &Connection, number: i64) -> Result<Vec<Note>> {
    db.bodies("SELECT body FROM notes WHERE incident = ? ORDER BY rowid", [number])
}

/// Every name that the register or a gateway has given.
pub fn substances(db: &Connection) -> Result<Vec<String>> {
    db.column("SELECT name FROM substances WHERE code > 0 ORDER BY name", [])
}

/// The causes of each site's open incidents.
pub fn open_causes(db: &Connection) -> Result<HashMap<String, Vec<String>>> {
    let mut causes = HashMap::<_, Vec<_>>::new();
    let sql = "SELECT DISTINCT site, cause FROM incidents WHERE is_open AND site NOT NULL";
    for (site, cause) in db.rows(sql, [])? {
        causes.entry(site).or_default().push(cause);
    }
    Ok(causes)
}

pub fn skipped(db: &Connection, since: Timestamp) -> Result<Vec<Skipped>> {
    let sql = "SELECT topic, reason, time, count FROM skipped WHERE time >= ? ORDER BY time DESC";
    let read = |(topic, reason, ms, count)| Skipped { topic, reason, time: timestamp(ms), count };
    Ok(db.rows(sql, [since.as_millisecond()])?.into_iter().map(read).collect())
}

impl Filter {
    pub fn only(only: Only) -> Self {
        Self { only: Some(only), ..Self::default() }
    }

    pub fn count(&self, db: &Connection) -> Result<usize> {
        let (rest, values) = self.conditions();
        Ok(db.value::<u32>(&format!("SELECT count(*) {rest}"), params_from_iter(values))? as usize)
    }

    /// The latest first. Among those that need attention, the water comes before equipment, and what goes on before
    /// what is over.
    pub fn list(&self, db: &Connection, skip: usize, most: usize) -> Result<Vec<Incident>> {
        let (rest, values) = self.conditions();
        let order = match self.only {
            Some(Only::Attention) => "attention DESC, began DESC, site DESC, number DESC",
            _ => "began DESC, number DESC",
        };
        let sql = format!("SELECT body {rest} ORDER BY {order} LIMIT {most} OFFSET {skip}");
        db.bodies(&sql, params_from_iter(values))
    }

    fn conditions(&self) -> (String, Vec<Value>) {
        let ms = |time: Timestamp| Value::from(time.as_millisecond());
        let mut sql = String::from(match self.only {
            Some(Only::Attention) => "FROM incidents WHERE attention > 0",
            Some(Only::Open) => "FROM incidents INDEXED BY open_incidents WHERE is_open",
            None => "FROM incidents WHERE 1",
        });
        let mut values = Vec::new();
        for (condition, value) in [
            (" AND site = ?", self.site.clone().map(Value::from)),
            (" AND began >= ?", self.from.map(ms)),
            (" AND began < ?", self.to.map(ms)),
            (" AND grouped = ?", self.group.map(Value::from)),
        ] {
            sql.extend(value.as_ref().map(|_| condition));
            values.extend(value);
        }
        (sql, values)
    }
}
