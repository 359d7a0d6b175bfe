//! What people do: acknowledge an incident, add to it, and mute a site.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Deserialize;
use spillwatch_daemon::parse_label;

use super::Ledger;
use crate::store::find::{self, Note};
use crate::store::{Json, Sql};

const LONGEST_NOTE: usize = 4000;
const LONGEST_RESULT: usize = 100;
const LONGEST_MUTE: Duration = Duration::from_hours(30 * 24);

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Change {
    pub acknowledge: bool,
    pub note: Option<String>,
    /// Empty text takes it back.
    pub lab_result: Option<String>,
}

/// The fault is the asker's.
#[derive(Debug)]
pub enum Refusal {
    Missing(String),
    Invalid(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Refusal::Missing(text) | Refusal::Invalid(text)) = self;
        f.write_str(text)
    }
}

impl std::error::Error for Refusal {}

impl Refusal {
    pub fn no_incident(number: i64) -> Self {
        Self::Missing(format!("there is no incident {number}"))
    }

    pub fn no_site(name: &str) -> Self {
        Self::Missing(format!("there is no site {name}"))
    }
}

impl Ledger<'_> {
    pub fn amend(&self, number: i64, change: Change, by: Option<String>) -> Result<()> {
        let before = find::incident(self.db, number)?.ok_or(Refusal::no_incident(number))?;
        let mut incident = before.clone();
        let mut notes = Vec::from_iter(change.note.map(|note| note.trim().replace("\r\n", "\n")));
        ensure!(
            notes.iter().all(|note| note.chars().count() <= LONGEST_NOTE),
            Refusal::Invalid(format!("a note has at most {LONGEST_NOTE} characters"))
        );
        if let Some(result) = change.lab_result {
            incident.lab_result = lab_result(result.trim())?;
        }
        if incident.lab_result != before.lab_result {
            notes.push(match &incident.lab_result {
                Some(result) => format!("The lab found {result}."),
                None => "The lab's result is taken back.".into(),
            });
        }
        for text in notes.into_iter().filter(|text| !text.is_empty()) {
            let note = Note { time: self.now, by: by.clone(), text };
            self.db.run("INSERT INTO notes VALUES (?, ?)", (number, Json(note)))?;
        }
        if change.acknowledge && incident.acknowledged.is_none() {
            (incident.acknowledged, incident.acknowledged_by) = (Some(self.now), by);
        }
        if incident == before { Ok(()) } else { self.change(incident) }
    }

    /// No length ends a mute.
    pub fn mute(&self, name: &str, length: Duration) -> Result<()> {
        ensure!(length <= LONGEST_MUTE, Refusal::Invalid("a mute lasts 30 days at most".into()));
        let mut site = find::site(self.db, name)?.ok_or_else(|| Refusal::no_site(name))?;
        let until = (!length.is_zero()).then(|| self.now + length);
        if let Some(old) = std::mem::replace(&mut site.muted_until, until) {
            let row = (self.now_ms(), name, old.as_millisecond());
            self.db.run("UPDATE incidents SET due = ? WHERE site = ? AND due = ?", row)?;
        }
        self.save_site(&site)
    }
}

/// It becomes the label of a training run.
fn lab_result(text: &str) -> Result<Option<String>, Refusal> {
    if text.is_empty() {
        return Ok(None);
    }
    let is_plain = text.chars().count() <= LONGEST_RESULT && !text.contains(char::is_control);
    parse_label(text).ok().filter(|_| is_plain).map(Some).ok_or_else(|| {
        Refusal::Invalid(format!(
            "the lab's result is the name of a substance, in up to {LONGEST_RESULT} characters. Put anything else in a note"
        ))
    })
}
