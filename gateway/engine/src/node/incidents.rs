//! Gives a detector's incidents their ids, revisions and wall times.

use serde::{Deserialize, Serialize};
use spillwatch_detect::{self as detect, Cause, Finding, Mark};
use spillwatch_messages::{Id, Incident, Phase, timestamp};

use super::Node;
use crate::Shared;
use crate::store::{Parcel, Revision};

/// Enough water before a spill for `train` and `replay` to learn the baseline from.
const ROWS_BEFORE: u64 = 300;
const ROWS_AFTER: u64 = 100;

/// An open incident, as it is known upstream.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Ticket {
    id: Id,
    revision: u32,
}

impl Node {
    pub(super) fn report(&mut self, finding: Finding, shared: &mut Shared) {
        let (phase, found) = match finding {
            Finding::Notice(notice) => {
                return shared.announce(Some(self.name()), notice.code(), notice.to_string());
            }
            Finding::Incident(phase, found) => (phase, found),
        };
        let sample = (self.saved.timeline.origin.boot, self.saved.next_sequence.wrapping_sub(1));
        let new_ticket = || {
            let earlier = shared.store.earlier_id(&self.settings.name, sample);
            Ticket { id: earlier.unwrap_or_else(|| shared.post.next_id()), revision: 0 }
        };
        let ticket = self.saved.tickets.entry(found.number).or_insert_with(new_ticket);
        ticket.revision += 1;
        let ticket = *ticket;
        if phase == detect::Phase::Closed {
            self.saved.tickets.remove(&found.number);
        }
        // A probe can stay faulty for weeks, so only a spill is sent from end to end.
        let last_row = if found.cause == Cause::Spill { found.end } else { Some(found.alarm) };
        let first_row = found.onset.row.saturating_sub(ROWS_BEFORE).max(self.saved.layout_from);
        let samples = first_row..last_row.map_or(u64::MAX, |last| last.row + ROWS_AFTER);
        self.saved.parcels.surround(ticket.id, samples.clone(), ticket.revision == 1);
        let (row, onset_row) = (self.saved.rows.saturating_sub(1), found.onset.row);
        let age_ms = self.saved.timeline.clock_at(shared.now) - found.onset.clock_ms.cast_signed();
        let message = self.describe(ticket, found);
        tracing::info!("Incident {message}");
        shared.post.send(Parcel::Incident(Box::new(Revision {
            message,
            row,
            sample,
            onset_row,
            age_ms,
            samples,
        })));
    }

    pub fn open_incidents(&self) -> impl Iterator<Item = Incident> {
        let open = self.detector.iter().flat_map(|detector| detector.open_incidents());
        open.filter_map(|found| Some(self.describe(*self.saved.tickets.get(&found.number)?, found)))
    }

    fn describe(&self, ticket: Ticket, found: detect::Incident) -> Incident {
        let timeline = &self.saved.timeline;
        let time = |mark: Mark| timestamp(timeline.wall_ms(mark.clock_ms));
        let (cause, fault) = match found.cause {
            Cause::Spill => ("spill", None),
            Cause::Limit => ("limit", None),
            Cause::ProbeFault(fault) => ("probe_fault", Some(fault.to_string())),
        };
        let phase = match (found.end, found.named) {
            (Some(_), _) => Phase::Closed,
            (None, Some(_)) => Phase::Named,
            (None, None) => Phase::Raised,
        };
        let until_ms = found.end.map(|end| end.clock_ms).or(timeline.last_ms).unwrap_or(0);
        let by_simulated_model =
            found.model.is_some() && self.model().is_some_and(|model| model.simulated());
        Incident {
            incident: ticket.id,
            revision: ticket.revision,
            phase,
            node: self.name().into(),
            cause: cause.into(),
            fault,
            substance: (found.cause == Cause::Spill)
                .then(|| found.substance().unwrap_or("unknown").into()),
            confidence: found.verdict.as_ref().map(|verdict| verdict.confidence),
            runner_up: found.verdict.and_then(|verdict| verdict.runner_up),
            after_acid: found.after_acid,
            urgent: !found.harmless,
            simulated: self.is_simulated() || by_simulated_model,
            onset: time(found.onset),
            alarm: time(found.alarm),
            named: found.named.map(time),
            end: found.end.map(time),
            time_quality: timeline.origin.time_quality,
            duration_s: until_ms.saturating_sub(found.onset.clock_ms) / 1000,
            peak_strength: found.peak_strength,
            channels: found.channels,
            model: found.model,
        }
    }
}
