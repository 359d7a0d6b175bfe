//! Letters wait here for each outlet, stored with the change that caused them, until they are delivered.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::Connection;
use serde::Serialize;
use spillwatch_messages::timestamp;

use super::{Ledger, millis};
use crate::incident::Incident;
use crate::notice::{Event, Notice, Report};
use crate::store::{Json, Sql, find};

/// The outlet that gets every change, whoever is asleep or muted.
pub const REPUBLISH: &str = "mqtt";

const LONGEST_PAUSE: Duration = Duration::from_mins(5);
const GIVE_UP_AFTER: Duration = Duration::from_hours(7 * 24);

pub struct Letter {
    id: i64,
    tries: u32,
    pub notice: Notice,
}

#[derive(Serialize)]
pub struct Waiting {
    pub outlet: String,
    pub letters: u32,
    pub since: Timestamp,
}

pub fn waiting(db: &Connection) -> rusqlite::Result<Vec<Waiting>> {
    let rows = db.rows("SELECT outlet, count(*), min(posted) FROM outbox GROUP BY outlet", [])?;
    let read = |(outlet, letters, ms)| Waiting { outlet, letters, since: timestamp(ms) };
    Ok(rows.into_iter().map(read).collect())
}

impl Ledger<'_> {
    /// Drops what waits for an outlet that is no longer configured, and lets the rest be tried at once.
    pub fn reopen_outbox(&self) -> Result<()> {
        for Waiting { outlet, letters, .. } in waiting(self.db)? {
            let is_republished = outlet == REPUBLISH && self.rules.republishes;
            if !is_republished && !self.rules.people.contains(&outlet) {
                tracing::warn!(
                    "Dropped {letters} unsent for {outlet}, which is no longer configured"
                );
                self.db.run("DELETE FROM outbox WHERE outlet = ?", [outlet])?;
            }
        }
        Ok(self.db.run("UPDATE outbox SET due = 0 WHERE due > 0", []).map(drop)?)
    }

    /// An incident's letters keep their order. One that is refused holds up no other incident's.
    pub fn next_letters(&self, outlet: &str, most: u32) -> Result<Vec<Letter>> {
        let rows = self.db.rows(
            "SELECT id, tries, body FROM outbox AS letter WHERE outlet = ?1 AND due <= ?2
             AND NOT EXISTS (SELECT 1 FROM outbox WHERE outlet = ?1 AND incident = letter.incident AND id < letter.id)
             ORDER BY tries, id LIMIT ?3",
            (outlet, self.now_ms(), most),
        )?;
        Ok(rows.into_iter().map(|(id, tries, Json(notice))| Letter { id, tries, notice }).collect())
    }

    pub fn delivered(&self, letters: &[Letter]) -> Result<()> {
        for letter in letters {
            self.db.run("DELETE FROM outbox WHERE id = ?", [letter.id])?;
        }
        Ok(())
    }

    pub fn failed(&self, letters: &[Letter]) -> Result<()> {
        for Letter { id, tries, notice } in letters {
            // A station that was off for a week still gives each letter its tries.
            let old = (id, self.ms_before(GIVE_UP_AFTER));
            if self.db.run("DELETE FROM outbox WHERE id = ? AND posted < ? AND tries >= 10", old)?
                > 0
            {
                tracing::warn!("Gave up after a week of tries: {}", notice.subject());
            }
            let due_ms = self.now_ms() + millis(LONGEST_PAUSE).min(1000 << (*tries).min(10));
            self.db
                .run("UPDATE outbox SET tries = tries + 1, due = ? WHERE id = ?", (due_ms, id))?;
        }
        Ok(())
    }

    /// No reminder is added behind a letter that still waits.
    pub(super) fn post(&self, event: Event, incident: &Incident) -> Result<()> {
        for outlet in &self.rules.people {
            let sql = "SELECT EXISTS (SELECT 1 FROM outbox WHERE outlet = ? AND incident = ?)";
            if event != Event::Reminder || !self.db.value::<bool>(sql, (outlet, incident.number))? {
                self.enqueue(outlet, event, incident)?;
            }
        }
        Ok(())
    }

    pub(super) fn republish(&self, incident: &Incident) -> Result<()> {
        if self.rules.republishes {
            self.enqueue(REPUBLISH, Event::Changed, incident)
        } else {
            Ok(())
        }
    }

    fn enqueue(&self, outlet: &str, event: Event, incident: &Incident) -> Result<()> {
        let site = find::site_of(self.db, incident)?;
        let report = Report::of(incident.clone(), site.as_ref(), &self.rules.url);
        let notice = Notice { id: crate::random_hex(16), event, incident: report };
        self.db.run(
            "INSERT INTO outbox (outlet, incident, posted, tries, due, body) VALUES (?, ?, ?, 0, 0, ?)",
            (outlet, incident.number, self.now_ms(), Json(notice)),
        )?;
        Ok(())
    }
}
