//! Every decision of the station. A ledger is one transaction at one instant, with no clock or network of its own.

mod changes;
mod groups;
mod incidents;
mod notify;
mod outbox;
mod receive;
mod sites;
mod watch;

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, ToSql, TransactionBehavior};

pub use changes::{Change, Refusal};
pub use outbox::{Letter, REPUBLISH, Waiting, waiting};
pub use receive::Delivery;
pub use watch::Deafness;

use crate::config::{Keep, Notices, Watch};
use crate::readings;
use crate::store::{Sql, find};

#[derive(Clone, Default)]
pub struct Rules {
    pub notices: Notices,
    pub watch: Watch,
    pub keep: Keep,
    /// Of the station's first page.
    pub url: String,
    /// The outlets that reach people.
    pub people: Vec<String>,
    pub republishes: bool,
}

pub struct Ledger<'a> {
    db: &'a Connection,
    rules: &'a Rules,
    now: Timestamp,
}

/// All of `work` is stored, or none.
pub fn write<T>(
    db: &mut Connection,
    rules: &Rules,
    now: Timestamp,
    work: impl FnOnce(&Ledger) -> Result<T>,
) -> Result<T> {
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let result = work(&Ledger { db: &transaction, rules, now })?;
    transaction.commit()?;
    Ok(result)
}

impl Ledger<'_> {
    /// Does what has come due. It is called every second or so.
    pub fn tick(&self, deafness: Option<&Deafness>) -> Result<()> {
        self.watch_brokers(deafness)?;
        if deafness.is_none() {
            self.watch_silence()?;
        }
        self.review_groups()?;
        self.notify_due()?;
        self.forget()
    }

    /// Brokers keep this station's messages under it while it is away.
    pub fn identity(&self) -> Result<String> {
        let identity = find::fact(self.db, "identity")?.unwrap_or_else(|| crate::random_hex(8));
        self.keep_fact("identity", &identity)?;
        Ok(identity)
    }

    /// Numbers and versions that were given out after the backup must not be given again. Fewer than one a second were.
    pub fn note_any_restore(&self) -> Result<()> {
        let marks = self
            .db
            .column::<i64>("DELETE FROM facts WHERE name = 'backed_up' RETURNING value", [])?;
        let Some(backed_up_ms) = marks.first() else { return Ok(()) };
        let leap = 1000 + (self.now_ms() - backed_up_ms).max(0) / 1000;
        let last: i64 = self.db.value("SELECT ifnull(max(number), 0) FROM incidents", [])?;
        self.keep_fact(
            "least_number",
            last.max(find::fact(self.db, "least_number")?.unwrap_or(0)) + leap,
        )?;
        self.db.run(
            "UPDATE incidents SET body = json_set(body, '$.version', (body ->> 'version') + ?) WHERE is_open OR attention > 0",
            [leap],
        )?;
        Ok(())
    }

    /// A little at a time, so that a shorter setting holds nothing up. Age counts from arrival, since a gateway's clock
    /// may be years out.
    fn forget(&self) -> Result<()> {
        let Keep { samples, history } = &self.rules.keep;
        let (samples, history) = (self.ms_before(samples.0), self.ms_before(history.0));
        readings::forget(self.db, samples, history)?;
        self.db.run(
            "DELETE FROM gateway_notices WHERE rowid IN (SELECT rowid FROM gateway_notices WHERE arrived < ? LIMIT 1000)",
            [history],
        )?;
        Ok(())
    }

    fn keep_fact(&self, name: &str, value: impl ToSql) -> Result<()> {
        self.db.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, value))?;
        Ok(())
    }

    fn count(&self, name: &str, more: usize) -> Result<()> {
        self.keep_fact(name, find::fact(self.db, name)?.unwrap_or(0) + more as i64)
    }

    fn now_ms(&self) -> i64 {
        self.now.as_millisecond()
    }

    fn ms_before(&self, span: Duration) -> i64 {
        self.now_ms() - millis(span)
    }
}

fn millis(span: Duration) -> i64 {
    span.as_millis().min(1 << 50) as i64
}
