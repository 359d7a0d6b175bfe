//! Rain looks like an unknown spill at many sites, and a failed network like many silent gateways. Each becomes one incident.

use std::time::Duration;

use anyhow::Result;
use spillwatch_drawing::words::count;
use spillwatch_messages::Phase;

use super::{Ledger, millis};
use crate::incident::{Incident, cause};
use crate::store::{Sql, find};

/// Unless it is set, many is this, or one site in [`SHARE`] of a large fleet, where a few coincide by chance.
const MANY: u32 = 5;
const SHARE: u32 = 50;
/// After this long a new group begins, so that an acknowledged one cannot swallow incidents for days.
const LONGEST: Duration = Duration::from_hours(6);
const SITES_NAMED: usize = 10;

impl Ledger<'_> {
    /// Says whether a group now stands for it.
    pub(super) fn join_group(&self, incident: &Incident) -> Result<bool> {
        let Some(crowd) = incident.facts.crowd() else { return Ok(false) };
        let (began_ms, within_ms) = (incident.began.as_millisecond(), self.within_ms());
        let near = (crowd, began_ms - within_ms, began_ms + within_ms);
        const NEAR: &str = "FROM incidents WHERE crowd = ? AND began BETWEEN ? AND ?";
        let fleet: u32 = self.db.value("SELECT count(*) FROM sites", [])?;
        let many = self.rules.notices.many_sites.unwrap_or(MANY.max(fleet / SHARE));
        let sites = format!("SELECT count(*) FROM (SELECT DISTINCT site {NEAR} LIMIT {many})");
        if self.db.value::<u32>(&sites, near)? < many {
            return Ok(false);
        }
        let known = self.db.value::<Option<i64>>(&format!("SELECT max(grouped) {NEAR}"), near)?;
        let known = known.map_or(Ok(None), |number| find::incident(self.db, number))?;
        let known = known.filter(|it| began_ms - it.began.as_millisecond() < millis(LONGEST));
        let members: Vec<Incident> = self
            .db
            .bodies(&format!("SELECT body {NEAR} AND grouped IS NULL ORDER BY began"), near)?;
        let began = members.first().map_or(incident.began, |first| first.began);
        let is_new = known.is_none();
        let mut group = match known {
            Some(group) => group,
            None => self.begin(None, None, self.own_facts(crowd, began), began)?,
        };
        group.facts.simulated = members.iter().all(|member| member.facts.simulated);
        for mut member in members {
            member.group = Some(group.number);
            self.save(&mut member)?;
        }
        // An open one is reviewed at the next tick, once for all who have joined by then.
        if is_new || !group.facts.is_open() {
            self.review(group)?;
        }
        Ok(true)
    }

    pub(super) fn review_groups(&self) -> Result<()> {
        let sql = "SELECT body FROM incidents INDEXED BY open_incidents WHERE is_open AND site IS NULL AND cause IN (?, ?)";
        let open = self.db.bodies(sql, (cause::MANY_UNKNOWN, cause::MANY_SILENT))?;
        open.into_iter().try_for_each(|group| self.review(group))
    }

    pub(super) fn review_group(&self, number: i64) -> Result<()> {
        find::incident(self.db, number)?.map_or(Ok(()), |group| self.review(group))
    }

    /// It is over when all its members are, and no more can join. If all have left it, it needs nobody.
    fn review(&self, mut group: Incident) -> Result<()> {
        let sites: Vec<(String, bool, i64)> = self.db.rows(
            "SELECT site, max(is_open), max(began) FROM incidents WHERE grouped = ? GROUP BY site",
            [group.number],
        )?;
        let before = group.facts.clone();
        let is_live = |(_, is_open, began_ms): &(_, bool, i64)| {
            *is_open || self.now_ms() < began_ms + self.within_ms()
        };
        if group.facts.is_open() && !sites.iter().any(is_live) {
            (group.facts.phase, group.facts.end) = (Phase::Closed, Some(self.now));
        }
        group.facts.urgent = !sites.is_empty();
        let names = Vec::from_iter(sites.iter().take(SITES_NAMED).map(|(site, ..)| &**site));
        group.facts.detail = Some(match sites.len() {
            0 => "Each of its spills has been named since.".into(),
            all => format!(
                "At {}: {}{}. {}",
                count(all, "site"),
                names.join(", "),
                if all > names.len() { " and more" } else { "" },
                match &*group.facts.cause {
                    cause::MANY_UNKNOWN =>
                        "Rain can do this. A spill that gets a name is told on its own.",
                    _ => "A network may be down.",
                }
            ),
        });
        if group.facts == before { Ok(()) } else { self.change(group) }
    }

    fn within_ms(&self) -> i64 {
        millis(self.rules.notices.many_within.0)
    }
}
