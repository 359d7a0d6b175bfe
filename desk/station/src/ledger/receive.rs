//! Files each delivery where it belongs. One that cannot be filed is skipped, and holds up no other.

use anyhow::{Context, Result};
use rusqlite::ErrorCode;
use spillwatch_messages::lorawan::State;
use spillwatch_messages::{Body, Message};

use super::Ledger;
use crate::incident::Link;
use crate::intake::{Feed, Inbound, Payload, Uplink, from_alert, from_message, from_state};
use crate::readings::Shelf;
use crate::site::Site;
use crate::store::{Json, Sql};

/// So many topics keep their last reason for being skipped.
const MOST_SKIPPED: u32 = 200;
const LONGEST_REASON: usize = 200;

pub struct Delivery<'a> {
    pub topic: &'a str,
    pub payload: &'a [u8],
    pub is_retained: bool,
}

impl Ledger<'_> {
    /// It fails only if the database does, and then none of them may be acknowledged.
    pub fn receive(&self, feed: &Feed, deliveries: &[Delivery]) -> Result<()> {
        // An empty message only clears a retained one.
        for Delivery { topic, payload, is_retained } in
            deliveries.iter().filter(|it| !it.payload.is_empty())
        {
            self.db.run("SAVEPOINT delivery", [])?;
            let filed =
                feed.decode(topic, payload, *is_retained, self.now).and_then(|it| match it {
                    Inbound::Message { message, is_retained } => {
                        self.file_message(*message, is_retained)
                    }
                    Inbound::Uplink(uplink) => self.file_uplink(&uplink),
                });
            match filed {
                Err(error) if is_of_the_database(&error) => return Err(error),
                Err(error) => {
                    self.db.run("ROLLBACK TO delivery", [])?;
                    self.skip(topic, &format!("{error:#}"))?;
                }
                Ok(()) => {}
            }
            self.db.run("RELEASE delivery", [])?;
        }
        self.count("received", deliveries.len())
    }

    fn file_message(
        &self,
        Message { site, id, body, .. }: Message,
        is_retained: bool,
    ) -> Result<()> {
        let mut site = self.site(&site)?;
        let shelf = Shelf { db: self.db, site: &site.name.clone(), now_ms: self.now_ms() };
        // What a broker has retained may be months old, so it is no sign of life.
        if !is_retained {
            self.heard(&mut site, Link::Mqtt, self.now)?;
        }
        match body {
            Body::Incident(incident) => {
                self.file_copy(&site.name, None, from_message(incident, false, self.now))?;
            }
            Body::Health(health) => self.file_health(&mut site, id, health, is_retained)?,
            Body::Notice(notice) => {
                let row = (&site.name, id.to_string(), self.now_ms(), Json(notice));
                self.db.run("INSERT OR IGNORE INTO gateway_notices VALUES (?, ?, ?, ?)", row)?;
            }
            Body::Samples(samples) => shelf.put_samples(id, &samples)?,
            Body::Summaries(summaries) => shelf.put_summaries(id, &summaries)?,
            Body::Receipt(_) => {}
        }
        self.save_site(&site)
    }

    fn file_uplink(&self, uplink: &Uplink) -> Result<()> {
        let eui = uplink.dev_eui.to_string();
        let site: Option<Site> =
            self.db.body("SELECT body FROM sites WHERE dev_eui = ?", [&eui])?;
        let mut site =
            site.with_context(|| format!("the register has no site with DevEUI {eui}"))?;
        if site.last_contact <= Some(uplink.heard) || site.lorawan_dbm.is_none() {
            (site.lorawan_dbm, site.lorawan_snr_db) = (uplink.dbm, uplink.snr_db);
            site.spreading_factor = uplink.spreading_factor;
        }
        self.heard(&mut site, Link::Lorawan, uplink.heard)?;
        let copy = |site: &Site, state: &State| {
            let names = "SELECT name FROM substances WHERE code = ?";
            let substance = self.db.column(names, [state.substance])?.pop();
            anyhow::Ok(from_state(state, node_name(site, state.node), substance, uplink.heard))
        };
        match &uplink.payload {
            Payload::Alerts(alerts) => {
                for alert in alerts {
                    let arrival = from_alert(alert, copy(&site, &alert.state)?);
                    self.file_copy(&site.name, Some(&alert.state), arrival)?;
                }
            }
            Payload::Heartbeat(heartbeat) => {
                if let Some(state) = &heartbeat.latest {
                    self.file_copy(&site.name, Some(state), copy(&site, state)?)?;
                }
                let first = heartbeat.first_in_trouble.map(|code| node_name(&site, code));
                self.file_heartbeat(&mut site, heartbeat, first, uplink.heard)?;
            }
            Payload::Empty => {}
        }
        self.save_site(&site)
    }

    /// The log hears of a topic once a minute at most, and the count has them all.
    fn skip(&self, topic: &str, reason: &str) -> Result<()> {
        let [topic, reason] =
            [topic, reason].map(|it| &it[..it.floor_char_boundary(LONGEST_REASON)]);
        let last: Option<(i64, String)> =
            self.db.rows("SELECT time, reason FROM skipped WHERE topic = ?", [topic])?.pop();
        if last.is_none_or(|(ms, why)| ms / 60_000 != self.now_ms() / 60_000 || why != reason) {
            tracing::warn!("Skipped a message on {topic}: {reason}");
        }
        self.db.run(
            "INSERT INTO skipped VALUES (?1, ?2, ?3, 1) ON CONFLICT DO UPDATE SET reason = ?2, time = ?3, count = count + 1",
            (topic, reason, self.now_ms()),
        )?;
        self.db.run(
            "DELETE FROM skipped WHERE topic IN (SELECT topic FROM skipped ORDER BY time DESC LIMIT -1 OFFSET ?)",
            [MOST_SKIPPED],
        )?;
        self.count("skipped", 1)
    }
}

fn node_name(site: &Site, code: u8) -> String {
    let named = site.node_codes.iter().find(|(_, its)| **its == code);
    named.map_or_else(|| format!("code {code}"), |(name, _)| name.clone())
}

/// As opposed to one that this delivery would cause at every try.
fn is_of_the_database(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    code.is_some_and(|code| ![ErrorCode::ConstraintViolation, ErrorCode::TooBig].contains(&code))
}
