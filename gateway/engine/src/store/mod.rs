//! What the gateway keeps: samples on the shelf, and node states, incidents and the outbox in the table.
//!
//! What cannot be written stays in memory and can still be read and sent. The next commit tries it again.

mod disk;
mod index;
mod parcel;
mod record;
mod shelf;
mod tally;

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;
use spillwatch_messages::{Backlog, Id, StoreHealth};

pub use disk::{Changes, Files, Table};
use index::Index;
pub use parcel::Revision;
pub(crate) use parcel::{Lane, Parcel};
pub(crate) use shelf::Correction;
pub use shelf::{Channel, Layout, Shelf};
pub(crate) use tally::{Tally, minute_of};

const COUNTER: &str = "counter";
const OUTBOX: &str = "outbox/";
/// Each look at the outbox steps over the removals that are not yet on disk.
const MOST_UNSAVED_REMOVALS: usize = 100;

pub struct Store {
    index: Index,
    shelf: Shelf,
    backlog: Backlog,
    problem: Option<String>,
}

impl Store {
    pub fn open(table: Box<dyn Table>, files: Box<dyn Files>) -> io::Result<Self> {
        let mut store = Self {
            index: Index::new(table),
            shelf: Shelf::open(files)?,
            backlog: Backlog::default(),
            problem: None,
        };
        let mut unreadable = Vec::new();
        for (key, entry) in store.index.scan::<(Id, Parcel)>(OUTBOX) {
            match entry {
                Some((_, parcel)) => *count(&mut store.backlog, parcel.lane()) += 1,
                None => unreadable.push(key),
            }
        }
        unreadable.into_iter().for_each(|key| store.index.remove(key));
        Ok(store)
    }

    pub fn shelf(&self) -> &Shelf {
        &self.shelf
    }

    pub fn incident(&self, id: Id) -> Option<Revision> {
        self.index.get(&format!("incident/{}", sortable(id)))
    }

    pub(crate) fn keep_incident(&mut self, revision: &Revision) {
        self.index.put(format!("incident/{}", sortable(revision.message.incident)), revision);
    }

    pub(crate) fn shelf_mut(&mut self) -> &mut Shelf {
        &mut self.shelf
    }

    pub(crate) fn node<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.index.get(&format!("node/{name}"))
    }

    pub(crate) fn keep_node(&mut self, name: &str, state: &impl Serialize) {
        self.index.put(format!("node/{name}"), state);
    }

    pub(crate) fn last_counter(&self) -> u64 {
        self.index.get(COUNTER).unwrap_or(0)
    }

    pub(crate) fn keep_counter(&mut self, counter: u64) {
        self.index.put(COUNTER.into(), &counter);
    }

    pub(crate) fn enqueue(&mut self, id: Id, parcel: &Parcel) {
        self.index.put(outbox_key(parcel.lane(), id), &(id, parcel));
        *count(&mut self.backlog, parcel.lane()) += 1;
    }

    pub(crate) fn next_to_send(&self) -> Option<(Id, Parcel)> {
        (self.backlog != Backlog::default())
            .then(|| self.index.scan(OUTBOX).find_map(|(_, entry)| entry))
            .flatten()
    }

    /// Reaches the disk with a later commit. Until then, a restart sends the message again.
    pub(crate) fn dequeue(&mut self, lane: Lane, id: Id) {
        self.index.remove(outbox_key(lane, id));
        let waiting = count(&mut self.backlog, lane);
        *waiting = waiting.saturating_sub(1);
    }

    pub(crate) fn backlog(&self) -> Backlog {
        self.backlog
    }

    pub(crate) fn has_unsaved(&self) -> bool {
        self.index.unsaved() > 0
    }

    pub(crate) fn is_full(&self) -> bool {
        self.problem.is_none() && self.index.unsaved() > MOST_UNSAVED_REMOVALS
    }

    pub(crate) fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    pub(crate) fn health(&self) -> StoreHealth {
        StoreHealth {
            bytes: self.shelf.bytes() + self.index.bytes(),
            problem: self.problem.clone(),
        }
    }

    pub(crate) fn commit(&mut self) -> io::Result<()> {
        let result = self.write();
        self.problem = result.as_ref().err().map(io::Error::to_string);
        result
    }

    /// Blocks go first: any that a power cut leaves ahead of the state are put through the detector at the next start.
    /// Corrections go last, so that none can be made twice.
    fn write(&mut self) -> io::Result<()> {
        self.shelf.write_blocks()?;
        self.index.commit()?;
        if self.shelf.write_corrections()? {
            self.shelf.files.sync()?;
        }
        Ok(())
    }
}

fn count(backlog: &mut Backlog, lane: Lane) -> &mut u64 {
    if lane == Lane::Incidents { &mut backlog.incidents } else { &mut backlog.others }
}

fn outbox_key(lane: Lane, id: Id) -> String {
    format!("{OUTBOX}{}/{}", lane as u8, sortable(id))
}

fn sortable(id: Id) -> String {
    format!("{:012}-{:08x}", id.counter, id.epoch)
}
