//! Keeps each site's entry and state up to date: from the register, from health, and from heartbeats.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use spillwatch_fleet::Register;
use spillwatch_messages::lorawan::Heartbeat;
use spillwatch_messages::{Health, Id, NodeHealth, Phase};

use super::{Ledger, millis};
use crate::incident::{Incident, Link, cause};
use crate::intake::{from_message, is_trusted};
use crate::readings::Shelf;
use crate::site::{Site, Standing};
use crate::store::{Json, Sql, find};

const EXPIRY_WARNING: SignedDuration = SignedDuration::from_hours(30 * 24);

impl Ledger<'_> {
    /// A site that has left the register keeps its history. Nothing more can come from it, so what it has open ends.
    pub fn enrol(&self, register: &Register) -> Result<()> {
        for mut site in find::sites(self.db)? {
            if site.standing == Standing::Listed && !register.sites.contains_key(&site.name) {
                (site.standing, site.dev_eui) = (Standing::Retired, None);
                let open = "SELECT body FROM incidents WHERE is_open AND site = ?";
                for mut incident in self.db.bodies::<Incident>(open, [&site.name])? {
                    incident.facts.phase = Phase::Closed;
                    incident.facts.detail = Some("The site has left the register.".into());
                    self.change(incident)?;
                }
                self.save_site(&site)?;
            }
        }
        for (name, entry) in &register.sites {
            let known = self.site(name)?;
            self.save_site(&Site {
                address: entry.address.clone(),
                latitude: entry.latitude,
                longitude: entry.longitude,
                dev_eui: entry.dev_eui,
                node_codes: entry.nodes.clone(),
                health_every_s: entry.health_every.map(|span| span.0.as_secs().clamp(1, 1 << 30)),
                heartbeat_every_s: entry
                    .heartbeat_every
                    .map(|span| span.0.as_secs().clamp(1, 1 << 30)),
                standing: Standing::Listed,
                ..known
            })?;
        }
        for (name, code) in &register.substances {
            self.db.run("INSERT OR REPLACE INTO substances VALUES (?, ?)", (code, name))?;
        }
        Ok(())
    }

    /// An alert from a site that nobody has listed is still an alert.
    pub(super) fn site(&self, name: &str) -> Result<Site> {
        let new = || Site { name: name.into(), since: self.now, ..Site::default() };
        Ok(find::site(self.db, name)?.unwrap_or_else(new))
    }

    /// Its deadline moves only if what it rests on has changed, since [`Self::watch_silence`] adds to it too.
    pub(super) fn save_site(&self, site: &Site) -> Result<()> {
        let watch = &self.rules.watch;
        let deadline = site.last_contact.map_or_else(
            || site.since.as_millisecond() + millis(watch.never_heard_after.0),
            |time| time.as_millisecond() + millis(site.patience(watch)),
        );
        let deadline = (site.standing != Standing::Retired).then_some(deadline);
        self.db.run(
            "INSERT INTO sites VALUES (?1, ?2, ?3, ?3, ?4) ON CONFLICT DO UPDATE
             SET dev_eui = ?2, overdue = iif(deadline IS ?3, overdue, ?3), deadline = ?3, body = ?4",
            (&site.name, site.dev_eui.map(String::from), deadline, Json(site)),
        )?;
        Ok(())
    }

    pub(super) fn heard(&self, site: &mut Site, link: Link, time: Timestamp) -> Result<()> {
        if site.last_contact > Some(time) {
            return Ok(());
        }
        (site.last_contact, site.last_link) = (Some(time), Some(link));
        if site.standing == Standing::Retired {
            site.standing = Standing::Unlisted;
        }
        self.clear(Some(&site.name), cause::SILENT)?;
        self.clear(Some(&site.name), cause::NEVER_HEARD)
    }

    pub(super) fn file_health(
        &self,
        site: &mut Site,
        id: Id,
        health: Health,
        is_retained: bool,
    ) -> Result<()> {
        let is_sure = is_trusted(health.time, health.time_quality, self.now);
        let time = if is_sure { health.time.min(self.now) } else { self.now };
        let last: Option<(String, i64)> =
            self.db.rows("SELECT id, time FROM health WHERE site = ?", [&site.name])?.pop();
        let is_stale = last.is_some_and(|(last, last_ms)| match last.parse::<Id>() {
            Ok(last) if last.epoch == id.epoch => last.counter >= id.counter,
            _ => time.as_millisecond() < last_ms,
        });
        if is_stale && is_retained {
            return Ok(());
        }
        if is_retained && site.standing != Standing::Retired {
            self.heard(site, Link::Mqtt, time)?;
        }
        for incident in &health.open_incidents {
            self.file_copy(&site.name, None, from_message(incident.clone(), true, time))?;
        }
        let reported = with_health(site.clone(), &health, self.now);
        if !is_stale {
            let row = (&site.name, id.to_string(), time.as_millisecond(), Json(&health));
            self.db.run("INSERT OR REPLACE INTO health VALUES (?, ?, ?, ?)", row)?;
            self.close_forgotten(&site.name, id, &health)?;
            site.warnings.clone_from(&reported.warnings);
        }
        self.report(site, reported, time, is_stale)
    }

    pub(super) fn file_heartbeat(
        &self,
        site: &mut Site,
        heartbeat: &Heartbeat,
        first_in_trouble: Option<String>,
        time: Timestamp,
    ) -> Result<()> {
        // A heartbeat has no days, so they follow the charge from the last health.
        let (now, then) = (heartbeat.battery_percent, site.battery_percent.filter(|it| *it > 0));
        let change = now.zip(then).map(|(now, then)| f32::from(now) / f32::from(then));
        let reported = Site {
            battery_percent: heartbeat.battery_percent,
            battery_days: site.battery_days.zip(change).map(|(days, change)| days * change),
            backlog: Some(heartbeat.backlog),
            nodes: heartbeat.nodes.into(),
            nodes_in_trouble: heartbeat.nodes_in_trouble.into(),
            first_in_trouble,
            not_storing: heartbeat.not_storing,
            maintenance: heartbeat.maintenance,
            ..site.clone()
        };
        self.report(site, reported, time, false)
    }

    /// A late report goes into the history, and leaves the present state alone.
    fn report(
        &self,
        site: &mut Site,
        reported: Site,
        time: Timestamp,
        is_stale: bool,
    ) -> Result<()> {
        Shelf { db: self.db, site: &site.name, now_ms: self.now_ms() }
            .put_report(&reported, time)?;
        if is_stale || site.reported > Some(time) || site.standing == Standing::Retired {
            return Ok(());
        }
        let in_trouble_since = reported.trouble().and(site.in_trouble_since.or(Some(time)));
        *site = Site { reported: Some(time), in_trouble_since, ..reported };
        self.watch_battery(site)?;
        self.watch_trouble(site, time)
    }
}

fn with_health(site: Site, health: &Health, now: Timestamp) -> Site {
    let is_in_trouble = |node: &&NodeHealth| {
        let mut faults = health.open_incidents.iter().filter(|it| it.fault.is_some());
        node.problem.is_some() || faults.any(|it| it.node == node.name)
    };
    let in_trouble = Vec::from_iter(health.nodes.iter().filter(is_in_trouble));
    let battery = health.power.battery.as_ref();
    let refused = health.nodes.iter().filter(|node| node.model_refused.is_some());
    let expiring = health.config.certificates.iter();
    let expiring = expiring.filter(|it| it.expires.duration_since(now) < EXPIRY_WARNING);
    let warnings = (refused.map(|node| format!("{} cannot use its model", node.name)))
        .chain(expiring.map(|it| format!("{} expires on {}", it.key, it.expires.strftime("%F"))))
        .chain(health.config.problem.as_ref().map(|_| "its configuration is broken".into()))
        .chain(
            battery.and_then(|it| it.problem.as_ref()).map(|_| "its gauge cannot be read".into()),
        );
    Site {
        battery_percent: battery.and_then(|it| it.percent),
        battery_days: battery.and_then(|it| it.days_left).filter(|days| days.is_finite()),
        cellular_dbm: health.links.iter().find_map(|link| link.signal_dbm),
        backlog: Some(health.backlog.incidents.saturating_add(health.backlog.others)),
        nodes: health.nodes.len() as u32,
        nodes_in_trouble: in_trouble.len() as u32,
        first_in_trouble: in_trouble.first().map(|node| node.name.clone()),
        not_storing: health.store.problem.is_some(),
        maintenance: health.nodes.iter().any(|it| it.condition.as_deref() == Some("maintenance")),
        warnings: warnings.collect(),
        ..site
    }
}
