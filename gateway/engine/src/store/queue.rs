//! One entry of the outbox.
//!
//! sled keeps much of what it stores in memory, and a month offline makes tens of thousands of parcels. So those that
//! follow on from each other share an entry, which stands under the id of its first.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use spillwatch_messages::Id;

use super::Parcel;

/// The entry is written again for each, so it must stay short.
const MOST_FOLLOWERS: usize = 48;

#[derive(Serialize, Deserialize)]
pub(super) struct Queue(
    pub Id,
    pub Parcel,
    /// The counter, the epoch and the last row's end of each follower.
    #[serde(default)]
    VecDeque<(u64, u32, u64)>,
);

impl Queue {
    pub fn of(id: Id, parcel: &Parcel) -> Self {
        Self(id, parcel.clone(), VecDeque::new())
    }

    pub fn len(&self) -> u64 {
        1 + self.2.len() as u64
    }

    /// Takes a parcel of the same lane and node, if it follows on.
    pub fn extended(mut self, id: Id, parcel: &Parcel) -> Option<Self> {
        let Self(_, first, followers) = &mut self;
        let end = followers.back().map_or(first.rows()?.1.end, |&(.., end)| end);
        let (_, rows) = parcel.rows()?;
        let follows = rows.start == end && first.surrounds() == parcel.surrounds();
        (follows && followers.len() < MOST_FOLLOWERS)
            .then(|| followers.push_back((id.counter, id.epoch, rows.end)))?;
        Some(self)
    }

    /// Without its first parcel.
    pub fn rest(self) -> Option<Self> {
        let Self(_, mut parcel, mut followers) = self;
        let (counter, epoch, end) = followers.pop_front()?;
        if let Parcel::Samples { rows, .. } | Parcel::Summaries { rows, .. } = &mut parcel {
            *rows = rows.end..end;
        }
        Some(Self(Id { counter, epoch }, parcel, followers))
    }
}
