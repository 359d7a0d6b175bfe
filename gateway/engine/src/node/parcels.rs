//! Cuts a node's rows into parcels: summaries, the samples around incidents, and all samples if those are wanted.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use spillwatch_messages::Id;
use spillwatch_messages::block::Row;

use crate::post::Post;
use crate::store::{Parcel, minute_of};

/// These keep a message well under the 128 KiB that cloud brokers allow.
const ROWS_A_PARCEL: u64 = 400;
const MINUTES_A_PARCEL: u32 = 60;

/// How much is cut, although it fills no parcel. A small one costs more bytes for each sample.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cut {
    /// The samples of an incident that has changed.
    News,
    /// Those of all incidents.
    Incidents,
    All,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Parcels {
    /// Whole minutes that are in no parcel yet. Its end is where the present minute starts.
    unsummarised: Range<u64>,
    whole_minutes: u32,
    minute: i64,
    unsent_from: u64,
    /// The rows around each incident that are in no parcel yet.
    excerpts: Vec<(Id, Range<u64>)>,
    /// One of those incidents has changed.
    #[serde(skip)]
    has_news: bool,
}

impl Parcels {
    pub fn starting_at(row: u64) -> Self {
        Self { unsummarised: row..row, unsent_from: row, ..Self::default() }
    }

    pub fn summaries_cut_to(&self) -> u64 {
        self.unsummarised.start
    }

    pub fn has_uncut(&self, next_row: u64) -> bool {
        !self.unsummarised.is_empty() || self.unsent_from < next_row
    }

    pub fn has_excerpts(&self) -> bool {
        !self.excerpts.is_empty()
    }

    pub fn note(&mut self, node: &str, row: Row<'_>, post: &mut Post) {
        if std::mem::replace(&mut self.minute, minute_of(row)) != self.minute {
            self.unsummarised.end = row.row;
            self.whole_minutes += 1;
            if self.whole_minutes >= MINUTES_A_PARCEL {
                self.cut_summaries(node, post);
            }
        }
        if row.row >= self.unsent_from + ROWS_A_PARCEL {
            self.cut_all_samples(node, row.row, post);
        }
    }

    /// Starts sending the rows around an incident, or says where they end.
    pub fn surround(&mut self, incident: Id, rows: Range<u64>, is_new: bool) {
        self.has_news = true;
        if is_new {
            self.excerpts.push((incident, rows));
        } else if let Some((_, left)) = self.excerpts.iter_mut().find(|(id, _)| *id == incident) {
            left.end = rows.end;
        }
    }

    pub fn cut(&mut self, node: &str, next_row: u64, cut: Cut, post: &mut Post) {
        if !std::mem::take(&mut self.has_news) && cut == Cut::News {
            return;
        }
        for (incident, left) in &mut self.excerpts {
            let ready = left.start..left.end.min(next_row).max(left.start);
            left.start = ready.end;
            send_samples(node, ready, Some(*incident), post);
        }
        self.excerpts.retain(|(_, left)| !left.is_empty());
        if cut == Cut::All {
            self.cut_summaries(node, post);
            self.cut_all_samples(node, next_row, post);
        }
    }

    /// Cuts everything, since the next row has another layout.
    pub fn finish(&mut self, node: &str, next_row: u64, post: &mut Post) {
        self.unsummarised.end = next_row;
        self.cut(node, next_row, Cut::All, post);
        *self = Self::starting_at(next_row);
    }

    fn cut_summaries(&mut self, node: &str, post: &mut Post) {
        let rows = self.unsummarised.clone();
        (self.unsummarised.start, self.whole_minutes) = (rows.end, 0);
        if !rows.is_empty() {
            post.send(Parcel::Summaries { node: node.into(), rows });
        }
    }

    fn cut_all_samples(&mut self, node: &str, next_row: u64, post: &mut Post) {
        let rows = std::mem::replace(&mut self.unsent_from, next_row)..next_row;
        if post.all_samples {
            send_samples(node, rows, None, post);
        }
    }
}

pub(crate) fn send_samples(node: &str, rows: Range<u64>, incident: Option<Id>, post: &mut Post) {
    for start in rows.clone().step_by(ROWS_A_PARCEL as usize) {
        post.send(Parcel::Samples {
            node: node.into(),
            rows: start..rows.end.min(start + ROWS_A_PARCEL),
            incident,
        });
    }
}
