//! The messages that wait for the uplink, by lane and then in order.

use spillwatch_messages::{Backlog, Id};

use super::queue::Queue;
use super::{Lane, Parcel, Revision, Store, sortable};

const OUTBOX: &str = "outbox/";
const RAISED_BEFORE: &str = "raised_before";
const MOST_RAISED_BEFORE: usize = 128;
/// While the disk fails, the outbox is in memory, and past this many entries it takes only incidents.
const MOST_UNSAVED: usize = 4096;

impl Store {
    pub(crate) fn enqueue(&mut self, id: Id, parcel: &Parcel) {
        match parcel {
            Parcel::Incident(revision) => self.journal.add(id, revision),
            _ if self.problem.is_some() && self.index.unsaved() > MOST_UNSAVED => {
                return self.count_dropped(parcel.lane());
            }
            _ => {}
        }
        self.put_parcel(id, parcel);
    }

    pub(crate) fn next_to_send(&self) -> Option<(Id, Parcel)> {
        let any_waits = self.backlog != Backlog::default();
        any_waits.then(|| self.firsts(OUTBOX.into()).next()).flatten()
    }

    /// Reaches the disk with a later commit. Until then, a restart sends the message again.
    pub(crate) fn dequeue(&mut self, lane: Lane, id: Id) {
        if let Some(queue) = self.index.get::<Queue>(&key(lane, id)) {
            self.index.remove(key(lane, id));
            if let Some(rest) = queue.rest() {
                self.last_queues
                    .values_mut()
                    .filter(|first| **first == id)
                    .for_each(|first| *first = rest.0);
                self.index.put(key(lane, rest.0), &rest);
            }
            self.unsaved_removals += 1;
            let waiting = count(&mut self.backlog, lane);
            *waiting = waiting.saturating_sub(1);
        }
    }

    /// Takes out a message that will never be sent.
    pub(crate) fn discard(&mut self, lane: Lane, id: Id) {
        self.dequeue(lane, id);
        self.count_dropped(lane);
    }

    pub(crate) fn undelivered_incidents(&self) -> Vec<(Id, Revision)> {
        self.lane(Lane::Incidents)
            .filter_map(|(id, parcel)| Some((id, parcel.revision()?.clone())))
            .collect()
    }

    pub(crate) fn dequeue_incident(&mut self, incident: Id) {
        let about_it = self
            .undelivered_incidents()
            .into_iter()
            .filter(|(_, it)| it.message.incident == incident);
        about_it.for_each(|(id, _)| self.dequeue(Lane::Incidents, id));
    }

    pub(crate) fn backlog(&self) -> Backlog {
        self.backlog
    }

    /// The first parcel of each entry.
    pub(super) fn lane(&self, lane: Lane) -> impl Iterator<Item = (Id, Parcel)> {
        self.firsts(format!("{OUTBOX}{}/", lane as u8))
    }

    fn firsts(&self, prefix: String) -> impl Iterator<Item = (Id, Parcel)> {
        self.index
            .scan(prefix)
            .filter_map(|(_, queue)| queue)
            .map(|queue: Queue| (queue.0, queue.1))
    }

    /// Counts what waits, and puts back the journal's incidents.
    pub(super) fn recover_outbox(&mut self, journalled: Vec<(Id, Revision)>) {
        self.raised_before = self.index.get(RAISED_BEFORE).unwrap_or_default();
        let mut unreadable = Vec::new();
        for (key, entry) in self.index.scan::<Queue>(OUTBOX.into()) {
            match entry {
                Some(queue) => {
                    *count(&mut self.backlog, queue.1.lane()) += queue.len();
                    self.last_queues.extend(owner(&queue.1).map(|owner| (owner, queue.0)));
                }
                None => unreadable.push(key),
            }
        }
        for key in unreadable {
            self.index.remove(key);
            self.count_dropped(Lane::Notices);
        }
        for (id, revision) in journalled {
            let known =
                self.incident(revision.message.incident).map(|known| known.message.revision);
            if known < Some(revision.message.revision) {
                self.keep_incident(&revision);
            }
            if known.is_none() && revision.message.revision == 1 {
                self.raised_before.push((
                    revision.message.node.clone(),
                    revision.sample,
                    revision.message.incident,
                ));
                self.raised_before
                    .drain(..self.raised_before.len().saturating_sub(MOST_RAISED_BEFORE));
                self.index.put(RAISED_BEFORE.into(), &self.raised_before);
            }
            self.keep_counter(self.last_counter().max(id.counter));
            if self.index.get::<Queue>(&key(Lane::Incidents, id)).is_none() {
                self.put_parcel(id, &Parcel::Incident(Box::new(revision)));
            }
        }
    }

    /// The id that an incident got, if this sample of this node raised one before the last start.
    pub(crate) fn earlier_id(&mut self, node: &str, sample: (u32, u32)) -> Option<Id> {
        let index =
            self.raised_before.iter().position(|it| (it.0.as_str(), it.1) == (node, sample))?;
        let (_, _, id) = self.raised_before.remove(index);
        self.index.put(RAISED_BEFORE.into(), &self.raised_before);
        Some(id)
    }

    fn put_parcel(&mut self, id: Id, parcel: &Parcel) {
        let last = owner(parcel).and_then(|owner| self.last_queues.get(&owner));
        let last = last.and_then(|&first| self.index.get::<Queue>(&key(parcel.lane(), first)));
        let queue = last
            .and_then(|last| last.extended(id, parcel))
            .unwrap_or_else(|| Queue::of(id, parcel));
        self.last_queues.extend(owner(parcel).map(|owner| (owner, queue.0)));
        self.index.put(key(parcel.lane(), queue.0), &queue);
        *count(&mut self.backlog, parcel.lane()) += 1;
    }
}

pub(super) fn count(backlog: &mut Backlog, lane: Lane) -> &mut u64 {
    if lane == Lane::Incidents { &mut backlog.incidents } else { &mut backlog.others }
}

fn owner(parcel: &Parcel) -> Option<(Lane, String)> {
    Some((parcel.lane(), parcel.rows()?.0.into()))
}

fn key(lane: Lane, id: Id) -> String {
    format!("{OUTBOX}{}/{}", lane as u8, sortable(id))
}
