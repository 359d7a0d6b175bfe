//! The alerts that the station raises itself, because a gateway cannot.

use std::time::Duration;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use spillwatch_drawing::words::{duration, number};
use spillwatch_messages::{Phase, TimeQuality};

use super::{Ledger, millis};
use crate::incident::{Facts, Incident, cause};
use crate::site::Site;
use crate::store::{Sql, find};

const BROKER_DOWN_AFTER: SignedDuration = SignedDuration::from_mins(5);
/// A node that is only being plugged in again wakes nobody.
const TROUBLE_AFTER: SignedDuration = SignedDuration::from_mins(30);
/// How often it is written down that the station listens.
const LISTENING_EVERY: Duration = Duration::from_secs(30);
/// A battery has been swapped or charged only once it is this far above where the alert began.
const RECOVERY_PERCENT: u8 = 10;
/// A battery that never holds many days is not low while it is fuller than this.
const HALF: u8 = 50;

/// Some broker cannot be heard.
#[derive(Clone)]
pub struct Deafness {
    pub since: Timestamp,
    pub reason: String,
}

impl Ledger<'_> {
    pub(super) fn watch_brokers(&self, deafness: Option<&Deafness>) -> Result<()> {
        match deafness {
            None => self.clear(None, cause::BROKER_DOWN),
            Some(Deafness { since, reason })
                if self.now.duration_since(*since) >= BROKER_DOWN_AFTER =>
            {
                self.raise(None, cause::BROKER_DOWN, *since, format!("{reason}."))
            }
            Some(_) => Ok(()),
        }
    }

    /// Time for which the station did not listen is held against no gateway.
    pub(super) fn watch_silence(&self) -> Result<()> {
        let away_ms = self.now_ms() - find::fact(self.db, "listening")?.unwrap_or(0);
        if away_ms > 4 * millis(LISTENING_EVERY) {
            for site in find::sites(self.db)? {
                let silent_ms =
                    self.now_ms() - site.last_contact.unwrap_or(site.since).as_millisecond();
                let row = (away_ms.min(silent_ms).max(0), site.name);
                self.db.run("UPDATE sites SET overdue = overdue + ? WHERE name = ?", row)?;
            }
        }
        if away_ms.abs() >= millis(LISTENING_EVERY) {
            self.keep_fact("listening", self.now_ms())?;
        }
        let overdue: Vec<Site> = self.db.bodies(
            "UPDATE sites SET overdue = NULL WHERE overdue <= ? RETURNING body",
            [self.now_ms()],
        )?;
        // All are stored before any is told, so that many become one notice.
        let mut raised = Vec::new();
        for site in overdue {
            let patience = duration(site.patience(&self.rules.watch).as_secs_f64());
            let (cause, detail) = match site.last_contact {
                Some(_) => (cause::SILENT, format!("It had not been heard for {patience}.")),
                None => (
                    cause::NEVER_HEARD,
                    "It had sent nothing since it entered the register.".into(),
                ),
            };
            let began = site.last_contact.unwrap_or(site.since);
            raised.extend(self.open_alert(Some(&site.name), cause, began, detail)?);
        }
        raised.into_iter().try_for_each(|number| self.consider_number(number))
    }

    pub(super) fn watch_battery(&self, site: &Site) -> Result<()> {
        let Some(percent) = site.battery_percent else { return Ok(()) };
        let watch = &self.rules.watch;
        let is_low = |more_percent: u8, more_days: f32| {
            let has_few_days =
                site.battery_days.is_some_and(|it| it <= watch.battery_days + more_days);
            percent <= watch.battery_percent + more_percent
                || (has_few_days && percent <= HALF + more_percent)
        };
        if is_low(0, 0.0) {
            let days =
                site.battery_days.map(|it| format!(", or about {} days", number(it.into(), 2)));
            let detail = format!("It fell to {percent}%{}.", days.unwrap_or_default());
            self.raise(Some(&site.name), cause::BATTERY, self.now, detail)
        } else if is_low(RECOVERY_PERCENT, 1.0) {
            Ok(())
        } else {
            self.clear(Some(&site.name), cause::BATTERY)
        }
    }

    /// A probe fault is an incident already.
    pub(super) fn watch_trouble(&self, site: &Site, reported: Timestamp) -> Result<()> {
        let Some((trouble, since)) = site.trouble().zip(site.in_trouble_since) else {
            return self.clear(Some(&site.name), cause::GATEWAY_FAULT);
        };
        let faulty: u32 = self.db.value(
            "SELECT count(DISTINCT body ->> 'node') FROM incidents WHERE is_open AND site = ? AND cause = ?",
            (&site.name, cause::PROBE_FAULT),
        )?;
        let is_untold = site.not_storing || site.nodes_in_trouble > faulty;
        if is_untold && reported.duration_since(since) >= TROUBLE_AFTER {
            let detail = format!("It reported that {trouble}.");
            self.raise(Some(&site.name), cause::GATEWAY_FAULT, since, detail)?;
        }
        Ok(())
    }

    pub(super) fn clear(&self, site: Option<&str>, cause: &str) -> Result<()> {
        let Some(mut alert) = self.alert(site, cause)? else { return Ok(()) };
        (alert.facts.phase, alert.facts.end) = (Phase::Closed, Some(self.now));
        self.change(alert)
    }

    /// Of one of the station's own causes, raised now.
    pub(super) fn own_facts(&self, cause: &str, began: Timestamp) -> Facts {
        let time_quality = TimeQuality::Synchronised;
        Facts { onset: Some(began), alarm: Some(self.now), time_quality, ..Facts::of(cause) }
    }

    fn raise(
        &self,
        site: Option<&str>,
        cause: &str,
        began: Timestamp,
        detail: String,
    ) -> Result<()> {
        self.open_alert(site, cause, began, detail)?.map_or(Ok(()), |it| self.consider_number(it))
    }

    /// Gives its number if it is new. One that is open already only gets the new detail.
    fn open_alert(
        &self,
        site: Option<&str>,
        cause: &str,
        began: Timestamp,
        detail: String,
    ) -> Result<Option<i64>> {
        let (mut alert, is_new) = match self.alert(site, cause)? {
            Some(alert) => (alert, false),
            None => (self.begin(site, None, self.own_facts(cause, began), began)?, true),
        };
        if alert.facts.detail.replace(detail.clone()) != Some(detail) {
            self.save(&mut alert)?;
        }
        Ok(is_new.then_some(alert.number))
    }

    fn alert(&self, site: Option<&str>, cause: &str) -> Result<Option<Incident>> {
        let sql = "SELECT body FROM incidents INDEXED BY open_incidents
                   WHERE is_open AND site IS ? AND cause = ? AND short_id IS NULL";
        Ok(self.db.body(sql, (site, cause))?)
    }
}
