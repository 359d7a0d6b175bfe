//! What waits in the outbox. Samples wait on the shelf, and their parcels only name them.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use spillwatch_messages::{Economy, Id, Incident, Notice, Phase, timestamp};

use super::Shelf;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Parcel {
    Incident(Box<Revision>),
    Notice { notice: Notice, uptime_ms: i64 },
    Samples { node: String, rows: Range<u64>, incident: Option<Id> },
    Summaries { node: String, rows: Range<u64> },
}

/// A lane is emptied before the next one is begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Lane {
    Incidents = 0,
    Notices = 1,
    IncidentSamples = 2,
    Summaries = 3,
    AllSamples = 4,
}

impl Lane {
    pub fn is_worth(self, economy: Economy) -> bool {
        match self {
            Lane::Incidents | Lane::Notices => true,
            Lane::IncidentSamples => economy <= Economy::Saving,
            Lane::Summaries | Lane::AllSamples => economy == Economy::Normal,
        }
    }
}

impl Parcel {
    pub fn lane(&self) -> Lane {
        match self {
            Parcel::Incident(_) => Lane::Incidents,
            Parcel::Notice { .. } => Lane::Notices,
            Parcel::Samples { incident: Some(_), .. } => Lane::IncidentSamples,
            Parcel::Summaries { .. } => Lane::Summaries,
            Parcel::Samples { incident: None, .. } => Lane::AllSamples,
        }
    }

    /// Its node and rows, if it has readings.
    pub fn rows(&self) -> Option<(&str, &Range<u64>)> {
        match self {
            Parcel::Samples { node, rows, .. } | Parcel::Summaries { node, rows } => {
                Some((node, rows))
            }
            Parcel::Incident(_) | Parcel::Notice { .. } => None,
        }
    }

    pub fn surrounds(&self) -> Option<Id> {
        if let Parcel::Samples { incident, .. } = self { *incident } else { None }
    }

    pub fn revision(&self) -> Option<&Revision> {
        if let Parcel::Incident(revision) = self { Some(revision) } else { None }
    }

    pub fn is_pressing(&self) -> bool {
        match self {
            Parcel::Incident(revision) => revision.is_pressing(),
            Parcel::Notice { .. } => true,
            Parcel::Samples { .. } | Parcel::Summaries { .. } => false,
        }
    }
}

/// One state of an incident, and where its samples are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Revision {
    pub message: Incident,
    /// The row that brought this revision.
    pub row: u64,
    /// The boot and sequence number of that row.
    pub sample: (u32, u32),
    pub onset_row: u64,
    /// From the onset to when the gateway made this revision, which a backlog can put long after its sample.
    #[serde(default)]
    pub age_ms: i64,
    /// The samples around the incident. While a spill is open, the end is `u64::MAX`.
    pub samples: Range<u64>,
}

impl Revision {
    /// A harmless name still leaves at once, since it stands down the alarm before it.
    pub(crate) fn is_pressing(&self) -> bool {
        self.message.urgent || self.message.phase != Phase::Closed || self.message.is_test()
    }

    pub(crate) fn corrected(self, shelf: &Shelf) -> Incident {
        let mut message = self.message;
        let shift_ms =
            shelf.corrections.shift_ms(&message.node, self.row, &mut message.time_quality);
        let times = [&mut message.onset, &mut message.alarm]
            .into_iter()
            .chain(&mut message.named)
            .chain(&mut message.end);
        times.for_each(|time| *time = timestamp(time.as_millisecond() + shift_ms));
        message
    }
}
