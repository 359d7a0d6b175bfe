//! Decides when people are told of an incident.

use anyhow::Result;
use spillwatch_messages::Phase;

use super::{Ledger, millis};
use crate::incident::{Incident, cause};
use crate::notice::Event;
use crate::store::{Json, Sql, find};

/// The gist that people last heard, and whether it was acknowledged by then.
type Told = ((Phase, u16, bool), bool);

impl Ledger<'_> {
    pub(super) fn notify_due(&self) -> Result<()> {
        let due = "SELECT number FROM incidents WHERE due <= ? ORDER BY due LIMIT 1000";
        let due = self.db.column(due, [self.now_ms()])?;
        due.into_iter().try_for_each(|number| self.consider_number(number))
    }

    pub(super) fn consider_number(&self, number: i64) -> Result<()> {
        find::incident(self.db, number)?.map_or(Ok(()), |incident| self.consider(incident))
    }

    /// Tells them now, or notes when to think again. It may be called at any time.
    pub(super) fn consider(&self, incident: Incident) -> Result<()> {
        let sql = "SELECT told, due FROM incidents WHERE number = ?";
        let (told, due_ms): (Option<Json<Told>>, Option<i64>) =
            self.db.rows(sql, [incident.number])?.pop().unwrap_or_default();
        let (told, facts) = (told.map(|Json(told)| told), &incident.facts);
        let state = (facts.gist(), incident.acknowledged.is_some());
        let note = |told: Option<Told>, due_ms: Option<i64>| {
            let row = (told.map(Json), due_ms, incident.number);
            Ok(self
                .db
                .run("UPDATE incidents SET told = ?, due = ? WHERE number = ?", row)
                .map(drop)?)
        };

        let is_worth_telling = facts.urgent || facts.cause == cause::TEST;
        if incident.group.is_some() || (told.is_none() && !is_worth_telling) {
            return note(told, None);
        }
        let site = find::site_of(self.db, &incident)?.filter(|site| site.is_muted(self.now));
        if let Some(until) = site.and_then(|site| site.muted_until) {
            // What begins and ends within a mute is never told.
            return note(told, (told.is_some() || facts.is_open()).then(|| until.as_millisecond()));
        }
        let event = match told {
            // Someone saw it on the page, before a wait or a mute was over.
            None if incident.acknowledged.is_some() => return note(Some(state), None),
            None => {
                let named_by =
                    incident.arrived.as_millisecond() + millis(self.rules.notices.wait_for_name.0);
                if facts.is_unknown_spill() && self.now_ms() < named_by {
                    return note(None, Some(named_by));
                }
                if self.join_group(&incident)? {
                    return note(None, None);
                }
                Event::New
            }
            Some(((phase, ..), _)) if phase != facts.phase && !facts.is_open() => Event::Closed,
            Some((gist, _)) if gist != facts.gist() => Event::Changed,
            Some(told) if told != state => Event::Acknowledged,
            Some(_) if !incident.needs_attention() => return note(told, None),
            Some(_) if due_ms.is_some_and(|due_ms| due_ms > self.now_ms()) => return Ok(()),
            Some(_) => Event::Reminder,
        };
        self.post(event, &incident)?;
        let again_ms = self.now_ms() + millis(self.rules.notices.repeat_every.0);
        note(Some(state), incident.needs_attention().then_some(again_ms))
    }
}
