//! Finds the incident that a copy belongs to, and stores each change of it.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use spillwatch_messages::lorawan::{State, shorten};
use spillwatch_messages::{Health, Id, Phase};

use super::Ledger;
use crate::incident::{Facts, Incident, Link};
use crate::intake::is_trusted;
use crate::merge::{self, Arrival};
use crate::store::{Json, Sql, find};

/// A short id comes round again in time, so copies must also be this near in their onsets or their arrivals.
const SAME_ONSET: SignedDuration = SignedDuration::from_hours(24);
const SAME_ARRIVAL: SignedDuration = SignedDuration::from_hours(30 * 24);
/// For this long, a heartbeat may have been on its way while something newer overtook it.
const IN_FLIGHT: SignedDuration = SignedDuration::from_mins(1);

impl Ledger<'_> {
    /// A copy has either the gateway's whole id or LoRaWAN's `state`.
    pub(super) fn file_copy(
        &self,
        site: &str,
        state: Option<&State>,
        mut copy: Arrival,
    ) -> Result<()> {
        let short = copy.facts.gateway_id.map(shorten).or(state.map(|it| (it.epoch, it.counter)));
        let short = short.map(|(epoch, counter)| u32::from(epoch) << 16 | u32::from(counter));
        let alike: Vec<Incident> = self.db.bodies(
            "SELECT body FROM incidents WHERE site = ? AND short_id = ? ORDER BY number DESC",
            (site, short),
        )?;
        let id = copy.facts.gateway_id;
        let exact = alike.iter().find(|it| id.is_some() && it.facts.gateway_id == id);
        let known = exact.or_else(|| alike.iter().find(|it| could_be(it, &copy)));
        let mut arrivals = known.map_or(Ok(Vec::new()), |it| find::arrivals(self.db, it.number))?;
        if let Some(known) = known.filter(|_| is_heartbeat(&copy)) {
            let is_later =
                arrivals.iter().all(|it| copy.heard.duration_since(it.heard) > IN_FLIGHT);
            let is_news = copy.facts.phase > known.facts.phase
                || (copy.facts.phase == known.facts.phase && is_later);
            if !is_news || copy.facts.gist() == known.facts.gist() {
                return Ok(());
            }
            copy.facts.revision = known.facts.revision.saturating_add(1);
        }
        if let Some(name) = copy.facts.substance.as_ref().filter(|_| copy.link == Link::Mqtt) {
            let row = (copy.facts.substance_code, name);
            self.db.run("INSERT OR IGNORE INTO substances VALUES (?, ?)", row)?;
        }
        let mut incident = match known {
            Some(known) => known.clone(),
            None => self.begin(Some(site), short, copy.facts.clone(), copy.began)?,
        };
        let before = arrivals.clone();
        merge::add(&mut arrivals, copy);
        if arrivals != before {
            merge::apply(&mut incident, &arrivals);
            let row = (incident.number, Json(&arrivals));
            self.db.run("INSERT OR REPLACE INTO arrivals VALUES (?, ?)", row)?;
        }
        if known == Some(&incident) { Ok(()) } else { self.change(incident) }
    }

    /// Closes what a gateway no longer has open, if its closing can no longer come: the gateway lost its store, or sent
    /// it before the station listened.
    pub(super) fn close_forgotten(&self, site: &str, id: Id, health: &Health) -> Result<()> {
        let open = "SELECT body FROM incidents WHERE is_open AND site = ? AND short_id NOT NULL";
        for incident in self.db.bodies::<Incident>(open, [site])? {
            let Some(own) = incident.facts.gateway_id else { continue };
            let is_older = own.counter < id.counter
                || (is_trusted(health.time, health.time_quality, self.now)
                    && health.time.duration_since(incident.arrived) > IN_FLIGHT);
            let is_listed = health.open_incidents.iter().any(|it| it.incident == own);
            if is_older && !is_listed && health.backlog.incidents == 0 {
                let Incident { facts, began, began_is_sure, .. } = incident;
                let detail = Some("The gateway no longer has it open.".into());
                let facts = Facts { phase: Phase::Closed, detail, ..facts };
                let (link, heard) = (Link::Mqtt, self.now);
                let copy = Arrival { link, in_passing: true, heard, began, began_is_sure, facts };
                self.file_copy(site, None, copy)?;
            }
        }
        Ok(())
    }

    /// Gives it a number. Nobody hears of it until [`Self::change`].
    pub(super) fn begin(
        &self,
        site: Option<&str>,
        short_id: Option<u32>,
        facts: Facts,
        began: Timestamp,
    ) -> Result<Incident> {
        let number = self.db.value(
            "INSERT INTO incidents (number, site, short_id, cause, is_open, attention, began, body)
             VALUES (max((SELECT ifnull(max(number), 0) + 1 FROM incidents), ?), ?, ?, ?, 0, 0, 0, '') RETURNING number",
            (find::fact(self.db, "least_number")?.unwrap_or(0i64), site, short_id, &facts.cause),
        )?;
        Ok(Incident {
            number,
            version: 0,
            site: site.map(String::from),
            facts,
            began,
            began_is_sure: true,
            arrived: self.now,
            links: Vec::new(),
            acknowledged: None,
            acknowledged_by: None,
            lab_result: None,
            group: None,
        })
    }

    /// Stores it, and tells whoever should know.
    pub(super) fn change(&self, mut incident: Incident) -> Result<()> {
        let left = incident.group.take_if(|_| incident.facts.crowd().is_none());
        self.save(&mut incident)?;
        self.consider(incident)?;
        left.map_or(Ok(()), |group| self.review_group(group))
    }

    /// Stores and republishes it.
    pub(super) fn save(&self, incident: &mut Incident) -> Result<()> {
        incident.version += 1;
        let Incident { number, facts, began, group, .. } = &*incident;
        let attention = match (incident.needs_attention(), facts.is_of_the_water()) {
            (false, _) => 0,
            (true, false) => 1,
            (true, true) => 2 + u8::from(facts.is_open()),
        };
        self.db.run(
            "UPDATE incidents SET is_open = ?, attention = ?, began = ?, crowd = ?, grouped = ?, body = ? WHERE number = ?",
            (facts.is_open(), attention, began.as_millisecond(), facts.crowd(), group, Json(&*incident), number),
        )?;
        self.republish(incident)
    }
}

fn is_heartbeat(copy: &Arrival) -> bool {
    copy.link == Link::Lorawan && copy.in_passing
}

/// They have the same short id. A heartbeat repeats the latest incident however old it is.
fn could_be(incident: &Incident, copy: &Arrival) -> bool {
    let is_near = incident.began.duration_since(copy.began).abs() < SAME_ONSET
        || incident.arrived.duration_since(copy.heard).abs() < SAME_ARRIVAL;
    incident.facts.gateway_id.and(copy.facts.gateway_id).is_none()
        && incident.facts.cause == copy.facts.cause
        && (is_near || is_heartbeat(copy))
}
