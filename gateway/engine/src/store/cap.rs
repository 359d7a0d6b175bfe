//! Keeps the store under its cap. Quiet samples go first, then summaries, then the samples around incidents, then
//! notices, and incidents last.

use std::io;
use std::ops::Range;

use spillwatch_messages::Phase;

use super::shelf::overlap;
use super::slice::{Key, Slice, Tier};
use super::tally::Tally;
use super::{INCIDENTS, Lane, Parcel, Revision, Store};

/// A node's newest slices hold the samples before an incident that is yet to be raised.
const SLICES_SPARED: usize = 2;
/// With less than this free on the disk, the store stops growing, whatever its cap.
const LOW_SPACE: u64 = 16 << 20;
/// The table gives up this many entries at a time, and never its last ones.
const ENTRIES_A_STEP: usize = 32;

/// Slices are a small share of the cap, since they are deleted whole.
pub(super) fn slice_bytes(cap_bytes: u64) -> u64 {
    (cap_bytes / 64).clamp(4 << 10, 128 << 10)
}

impl Store {
    /// Runs before each write, with what is about to be written counted in.
    pub(super) fn trim_shelf(&mut self) -> io::Result<()> {
        // What a power cut left half thinned has the very name that thinning is about to write again.
        self.shelf.remove_doomed()?;
        self.ceiling = (self.shelf.files.free_bytes() < LOW_SPACE)
            .then(|| self.ceiling.unwrap_or(self.room_needed()));
        let before = self.shelf.slices.len();
        let mut thinned = false;
        while self.room_needed() > self.ceiling.unwrap_or(u64::MAX).min(self.cap_bytes) {
            if let Some(key) = self.delivered_minutes() {
                self.shelf.doom(&key);
            } else if let Some(key) = self.oldest(Tier::Full, SLICES_SPARED) {
                self.thin(&key)?;
                thinned = true;
            } else {
                let next = self.oldest(Tier::Minutes, 0).or_else(|| self.oldest(Tier::Kept, 0));
                let Some(key) = next.filter(|_| self.room_needed() > self.cap_bytes) else { break };
                self.shelf.doom(&key);
            }
            self.shelf.remove_doomed()?;
        }
        if thinned || self.shelf.slices.len() < before {
            self.discard_hollow_parcels();
            let limit = if self.ceiling.is_some() {
                "The disk is nearly full"
            } else {
                "The store is at its cap"
            };
            self.news
                .push(("store_full", format!("{limit}, so the oldest samples are being dropped.")));
        }
        Ok(())
    }

    /// Runs after each write, since the table only shrinks by committing.
    pub(super) fn trim_table(&mut self) -> io::Result<()> {
        while self.room_needed() > self.cap_bytes
            && (self.discard_oldest(Lane::Notices) || self.forget_incidents())
        {
            self.index.commit()?;
        }
        Ok(())
    }

    /// One slice more than is there, for what thinning writes before it deletes.
    fn room_needed(&self) -> u64 {
        self.shelf.bytes() + self.journal.bytes() + self.index.room() + slice_bytes(self.cap_bytes)
    }

    fn oldest(&self, tier: Tier, spared: usize) -> Option<Key> {
        let nodes = self.shelf.nodes();
        let firsts = nodes.iter().filter_map(|node| {
            let mut slices = self.shelf.tier(node, tier);
            slices.by_ref().rev().take(spared).for_each(drop);
            slices.next()
        });
        firsts.min_by_key(|(_, slice)| slice.serial).map(|(key, _)| key.clone())
    }

    /// The first of the node's rows whose summaries have not been delivered.
    fn unsummarised_from(&self, node: &str) -> u64 {
        let waiting = self.lane(Lane::Summaries).find_map(|(_, parcel)| match parcel {
            Parcel::Summaries { node: owner, rows } if owner == node => Some(rows.start),
            _ => None,
        });
        waiting.or(self.summaries_cut_to.get(node).copied()).unwrap_or(u64::MAX)
    }

    fn delivered_minutes(&self) -> Option<Key> {
        let nodes = self.shelf.nodes();
        let mut firsts =
            nodes.iter().filter_map(|node| self.shelf.tier(node, Tier::Minutes).next());
        let is_delivered = |(key, slice): &(&Key, &Slice)| {
            key.first_row + slice.rows <= self.unsummarised_from(&key.node)
        };
        firsts.find(is_delivered).map(|(key, _)| key.clone())
    }

    /// Replaces a full slice with its blocks around incidents and its unsent summaries.
    fn thin(&mut self, key: &Key) -> io::Result<()> {
        let full = &self.shelf.slices[key];
        let thinned = || Slice { serial: full.serial, ..Slice::default() };
        let (mut kept, mut minutes) = (thinned(), thinned());
        // A slice that cannot be read has nothing to save, and must not block the others.
        if let Ok(Some(contents)) = full.read(key, &*self.shelf.files) {
            let wanted = self.incident_rows(&key.node);
            for (span, packed) in
                contents.blocks.iter().filter(|(span, _)| wanted.iter().any(|it| overlap(it, span)))
            {
                kept.push(&contents.layout, packed);
                kept.rows += span.end - span.start;
            }
            let mut tally = Tally::default();
            for block in self.shelf.unpack(
                &key.node,
                &contents,
                &(self.unsummarised_from(&key.node)..u64::MAX),
            ) {
                block.rows().for_each(|row| tally.add(row));
                minutes.rows = block.span().end - key.first_row;
            }
            tally.pack(key.first_row).for_each(|packed| minutes.push(&contents.layout, &packed));
        }
        for (tier, mut slice) in [(Tier::Kept, kept), (Tier::Minutes, minutes)] {
            let key = Key { tier, ..key.clone() };
            if slice.rows > 0 {
                self.shelf.files.remove(&slice.name(&key))?;
                self.shelf.files.append(&slice.name(&key), &slice.unwritten)?;
                self.shelf.files.sync()?;
                (slice.written, slice.layout) =
                    (std::mem::take(&mut slice.unwritten).len() as u64, None);
                self.shelf.slices.insert(key, slice);
            }
        }
        self.shelf.doom(key);
        Ok(())
    }

    fn incident_rows(&self, node: &str) -> Vec<Range<u64>> {
        let incidents =
            self.index.scan::<Revision>(INCIDENTS.into()).filter_map(|(_, incident)| incident);
        incidents
            .filter(|incident| incident.message.node == node)
            .map(|incident| incident.samples)
            .collect()
    }

    /// Parcels whose samples are gone would otherwise fill the table during a long outage.
    fn discard_hollow_parcels(&mut self) {
        for (lane, tier) in [
            (Lane::AllSamples, Tier::Full),
            (Lane::Summaries, Tier::Minutes),
            (Lane::IncidentSamples, Tier::Kept),
        ] {
            let is_hollow = |store: &Self, parcel: &Parcel| {
                parcel.rows().is_some_and(|(node, rows)| {
                    let first = store.first_row(node, tier).or(store.first_row(node, Tier::Full));
                    first.is_some_and(|first| rows.end <= first)
                })
            };
            let oldest = |store: &Self| store.lane(lane).next();
            while let Some((id, _)) = oldest(self).filter(|(_, parcel)| is_hollow(self, parcel)) {
                self.discard(lane, id);
            }
        }
    }

    /// Says whether there were any to spare.
    fn discard_oldest(&mut self, lane: Lane) -> bool {
        let ids = spare(self.lane(lane).map(|(id, _)| id));
        ids.iter().for_each(|&id| self.discard(lane, id));
        !ids.is_empty()
    }

    /// The records of closed incidents go first. The outbox has its own copies of those that are not yet delivered.
    fn forget_incidents(&mut self) -> bool {
        let is_open =
            |it: &Option<Revision>| it.as_ref().is_some_and(|it| it.message.phase != Phase::Closed);
        let keys = spare(
            self.index.scan(INCIDENTS.into()).filter(|(_, it)| !is_open(it)).map(|(key, _)| key),
        );
        let forgot = keys.into_iter().fold(false, |_, key| self.index.remove(key));
        forgot || (self.discard_oldest(Lane::Incidents) && self.rewrite_journal().is_ok())
    }

    fn rewrite_journal(&mut self) -> io::Result<()> {
        self.journal.clear(&mut *self.shelf.files)?;
        self.undelivered_incidents()
            .iter()
            .for_each(|(id, revision)| self.journal.add(*id, revision));
        self.journal.write(&mut *self.shelf.files)
    }
}

/// The oldest entries, so long as as many newer ones remain.
fn spare<T>(entries: impl Iterator<Item = T>) -> Vec<T> {
    let mut oldest: Vec<T> = entries.take(2 * ENTRIES_A_STEP).collect();
    oldest.truncate(oldest.len().saturating_sub(ENTRIES_A_STEP));
    oldest
}
