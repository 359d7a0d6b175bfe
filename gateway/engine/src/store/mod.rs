//! What the gateway keeps: samples on the shelf, and node states, incidents and the outbox in the table.
//!
//! What cannot be written stays in memory and can still be read and sent. The next commit tries it again.

mod cap;
mod corrections;
mod disk;
mod forecast;
mod index;
mod journal;
mod layout;
mod losses;
mod outbox;
mod parcel;
mod queue;
pub(crate) mod record;
mod shelf;
mod slice;
mod tally;

use std::collections::HashMap;
use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;
use spillwatch_messages::block::Block;
use spillwatch_messages::{Backlog, Id, StoreHealth};

pub(crate) use corrections::Correction;
pub use disk::{Changes, Files, Table};
pub use forecast::{assumed_bytes_a_day, days_that_fit};
use index::Index;
use journal::Journal;
pub use layout::{Channel, Layout};
use losses::{LOSSES, Losses};
pub use parcel::Revision;
pub(crate) use parcel::{Lane, Parcel};
pub use shelf::Shelf;
pub(crate) use tally::minute_of;

const COUNTER: &str = "counter";
const INCIDENTS: &str = "incident/";
/// After a power cut these messages are sent again, and until then each look at the outbox steps over them.
const MOST_UNSAVED_REMOVALS: usize = 100;
/// While the disk fails, this much of the newest samples waits in memory: three days of one probe.
const MOST_UNWRITTEN_BYTES: usize = 1 << 20;

/// The machines of which there is only one.
#[derive(Clone, Copy)]
pub(crate) enum State {
    Lora,
    Cellular,
    Remote,
    Power,
    /// The route that last sent health back.
    ProvenRoute,
}

impl State {
    fn key(self) -> &'static str {
        match self {
            State::Lora => "lorawan",
            State::Cellular => "cellular",
            State::Remote => "remote",
            State::Power => "power",
            State::ProvenRoute => "proven_route",
        }
    }
}

pub struct Store {
    pub(crate) shelf: Shelf,
    index: Index,
    journal: Journal,
    backlog: Backlog,
    /// By lane and node: the entry of the outbox that the next parcel may follow on from.
    last_queues: HashMap<(Lane, String), Id>,
    unsaved_removals: usize,
    losses: Losses,
    /// Incidents that reached the journal and not the table: the node, the sample and the id. They are kept until the
    /// node's samples raise them again, which can be several starts later.
    raised_before: Vec<(String, (u32, u32), Id)>,
    /// By node: the first row whose summary is not even in the outbox yet.
    pub(crate) summaries_cut_to: HashMap<String, u64>,
    pub(crate) cap_bytes: u64,
    /// The size that the store had when the disk ran low.
    ceiling: Option<u64>,
    /// The table has lost states that the shelf has outlived.
    pub(crate) was_damaged: bool,
    problem: Option<String>,
    /// Notices for the engine to post: a code and a text.
    pub(crate) news: Vec<(&'static str, String)>,
}

impl Store {
    pub fn open(table: Box<dyn Table>, files: Box<dyn Files>) -> io::Result<Self> {
        let (journal, journalled) = Journal::read(&*files);
        let (damage, index, shelf) = (table.damage(), Index::new(table), Shelf::open(files)?);
        let is_missing = index.get::<u64>(COUNTER).is_none() && !shelf.slices.is_empty();
        let damage = damage.or(is_missing.then(|| "its index is missing".into()));
        let report = |damage| {
            let kept = "Samples and undelivered incidents are kept. Incidents that were open may never be closed";
            ("store_damaged", format!("The store was damaged: {damage}. {kept}."))
        };
        let mut store = Self {
            losses: index.get(LOSSES).unwrap_or_default(),
            shelf,
            index,
            journal,
            backlog: Backlog::default(),
            last_queues: HashMap::new(),
            unsaved_removals: 0,
            raised_before: Vec::new(),
            summaries_cut_to: HashMap::new(),
            cap_bytes: u64::MAX,
            ceiling: None,
            was_damaged: damage.is_some(),
            problem: None,
            news: Vec::from_iter(damage.map(report)),
        };
        store.recover_outbox(journalled);
        // So that the first commit finds out whether the table can be written.
        store.keep_counter(store.last_counter());
        Ok(store)
    }

    pub fn incident(&self, id: Id) -> Option<Revision> {
        self.index.get(&format!("{INCIDENTS}{}", sortable(id)))
    }

    pub(crate) fn keep_incident(&mut self, revision: &Revision) {
        self.index.put(format!("{INCIDENTS}{}", sortable(revision.message.incident)), revision);
    }

    pub(crate) fn keep_block(&mut self, node: &str, layout: &Layout, block: &Block) {
        self.shelf.add(node, layout, block, cap::slice_bytes(self.cap_bytes));
    }

    pub(crate) fn node<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.index.get(&format!("node/{name}"))
    }

    pub(crate) fn keep_node(&mut self, name: &str, state: &impl Serialize) {
        self.index.put(format!("node/{name}"), state);
    }

    pub(crate) fn state<T: DeserializeOwned>(&self, of: State) -> Option<T> {
        self.index.get(of.key())
    }

    pub(crate) fn keep_state(&mut self, of: State, state: &impl Serialize) {
        self.index.put(of.key().into(), state);
    }

    pub(crate) fn files(&mut self) -> &mut dyn Files {
        &mut *self.shelf.files
    }

    pub(crate) fn last_counter(&self) -> u64 {
        self.index.get(COUNTER).unwrap_or(0)
    }

    pub(crate) fn keep_counter(&mut self, counter: u64) {
        self.index.put(COUNTER.into(), &counter);
    }

    pub(crate) fn has_unsaved(&self) -> bool {
        self.index.unsaved() > 0
    }

    pub(crate) fn is_full(&self) -> bool {
        self.problem.is_none() && self.unsaved_removals > MOST_UNSAVED_REMOVALS
    }

    pub(crate) fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    pub(crate) fn health(&self) -> StoreHealth {
        StoreHealth {
            bytes: self.shelf.bytes() + self.journal.bytes() + self.index.bytes(),
            cap_bytes: self.cap_bytes,
            dropped: self.losses.messages,
            problem: self.problem.clone(),
        }
    }

    pub(crate) fn commit(&mut self) -> io::Result<()> {
        let result = self.write();
        self.unsaved_removals = 0;
        self.problem = result.as_ref().err().map(io::Error::to_string);
        while let Some((node, rows)) = self.shelf.shed(MOST_UNWRITTEN_BYTES) {
            self.add_hole(&node, rows);
        }
        result
    }

    /// Without the table. If that cannot be done, it is left to a commit to say why.
    pub(crate) fn write_samples(&mut self) -> bool {
        self.problem.is_none() && self.trim_shelf().and_then(|()| self.shelf.write()).is_ok()
    }

    /// Blocks go before the table: any that a power cut leaves ahead of the states are put through the detector at the
    /// next start. Corrections go after it, so that none can be made twice.
    fn write(&mut self) -> io::Result<()> {
        // The journal is a spare and a correction a nicety. Both are tried again, and neither may stop the rest.
        let _ = self.journal.write(&mut *self.shelf.files);
        self.trim_shelf()?;
        self.shelf.write()?;
        self.index.commit()?;
        let _ = self.shelf.corrections.write(&mut *self.shelf.files);
        if self.backlog.incidents == 0 {
            let _ = self.journal.clear(&mut *self.shelf.files);
        }
        self.trim_table()
    }
}

fn sortable(id: Id) -> String {
    format!("{:012}-{:08x}", id.counter, id.epoch)
}

/// A file takes whole blocks of the file system.
fn on_disk(bytes: u64) -> u64 {
    bytes.next_multiple_of(4096)
}
