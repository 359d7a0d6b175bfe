//! All the slices of samples.
//!
//! They are not in sled, which needs over 100 MiB of memory to read back a month of them and cannot be held to a size.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::rc::Rc;

use spillwatch_messages::block::Block;

use super::corrections::Corrections;
use super::slice::{Contents, Key, Slice, Tier, span_of};
use super::{Files, Layout, on_disk};

pub struct Shelf {
    pub(super) files: Box<dyn Files>,
    pub(super) slices: BTreeMap<Key, Slice>,
    pub(crate) corrections: Corrections,
    /// Files to delete before anything more is written.
    doomed: Vec<String>,
}

impl Shelf {
    /// Writes nothing, so another process may read the shelf while the daemon runs.
    pub fn open(files: Box<dyn Files>) -> io::Result<Self> {
        let slices = files
            .list()?
            .into_iter()
            .filter_map(|(name, size)| Slice::from_name(&name, size))
            .collect();
        let mut shelf =
            Self { corrections: Corrections::read(&*files), files, slices, doomed: Vec::new() };
        // While its full slice is there, a thinned one may be half written.
        let is_unfinished = |key: &&Key| {
            key.tier != Tier::Full
                && shelf.slices.contains_key(&Key { tier: Tier::Full, ..Key::clone(key) })
        };
        let unfinished: Vec<Key> = shelf.slices.keys().filter(is_unfinished).cloned().collect();
        unfinished.iter().for_each(|key| shelf.doom(key));
        Ok(shelf)
    }

    pub fn nodes(&self) -> Vec<Rc<str>> {
        let mut nodes: Vec<_> = self.slices.keys().map(|key| key.node.clone()).collect();
        nodes.dedup();
        nodes
    }

    /// The blocks that hold any of these rows, in order, with their times corrected.
    pub fn blocks(
        &self,
        node: &str,
        rows: Range<u64>,
    ) -> impl Iterator<Item = io::Result<(Rc<Layout>, Block)>> {
        self.contents(node, &[Tier::Kept, Tier::Full], rows.clone()).flat_map(move |contents| {
            match contents {
                Ok(contents) => Vec::from_iter(
                    self.unpack(node, &contents, &rows)
                        .map(|block| Ok((contents.layout.clone(), block))),
                ),
                Err(error) => vec![Err(error)],
            }
        })
    }

    /// The layout of each slice that may hold any of these rows.
    pub fn layouts(
        &self,
        node: &str,
        rows: Range<u64>,
    ) -> impl Iterator<Item = io::Result<Rc<Layout>>> {
        self.contents(node, &[Tier::Kept, Tier::Full], rows).map(|contents| Ok(contents?.layout))
    }

    /// Where the node's newest slice starts.
    pub(crate) fn newest_slice(&self, node: &str) -> Option<u64> {
        self.tier(node, Tier::Full).next_back().map(|(key, _)| key.first_row)
    }

    /// Where the node's next slice of samples starts.
    pub(crate) fn slice_after(&self, node: &str, row: u64) -> Option<u64> {
        let next = |tier| {
            let Range { start, end } = whole_tier(node, tier);
            self.slices.range(Key { first_row: row + 1, ..start }..end).next()
        };
        [Tier::Kept, Tier::Full].into_iter().filter_map(next).map(|(key, _)| key.first_row).min()
    }

    /// Lets the node go on at `next_row`. Slices from there on are what a power cut left after a hole.
    pub(crate) fn resume(&mut self, node: &str, next_row: u64) {
        let stale = self
            .tier(node, Tier::Full)
            .map(|(key, _)| key.clone())
            .filter(|key| key.first_row >= next_row);
        Vec::from_iter(stale).iter().for_each(|key| self.doom(key));
        if let Some((key, slice)) = self.slices.range_mut(whole_tier(node, Tier::Full)).next_back()
        {
            slice.layout = slice
                .read(key, &*self.files)
                .ok()
                .flatten()
                .map(|contents| Layout::clone(&contents.layout));
        }
    }

    pub(super) fn add(&mut self, node: &str, layout: &Layout, block: &Block, slice_bytes: u64) {
        let newest =
            self.slices.range_mut(whole_tier(node, Tier::Full)).next_back().map(|(_, slice)| slice);
        match newest {
            Some(slice) if slice.layout.as_ref() == Some(layout) && slice.bytes() < slice_bytes => {
                return slice.push(layout, &block.pack());
            }
            Some(slice) => slice.layout = None,
            None => {}
        }
        let serial = self.slices.values().map(|slice| slice.serial + 1).max().unwrap_or(0);
        let key = Key { node: node.into(), tier: Tier::Full, first_row: block.first_row };
        self.slices
            .entry(key)
            .or_insert(Slice { serial, ..Slice::default() })
            .push(layout, &block.pack());
    }

    /// What the slices take on disk once all is written.
    pub(super) fn bytes(&self) -> u64 {
        self.slices.values().map(|slice| on_disk(slice.bytes())).sum()
    }

    pub(super) fn write(&mut self) -> io::Result<()> {
        self.remove_doomed()?;
        for (key, slice) in self.slices.iter().filter(|(_, slice)| !slice.unwritten.is_empty()) {
            self.files.append(&slice.name(key), &slice.unwritten)?;
        }
        // Also with nothing to append: a killed daemon may have left blocks that never reached the card.
        self.files.sync()?;
        for slice in self.slices.values_mut() {
            slice.written += std::mem::take(&mut slice.unwritten).len() as u64;
        }
        Ok(())
    }

    /// Gives up the oldest of what could not be written, if that is over `most_bytes`, and says which rows it was.
    pub(super) fn shed(&mut self, most_bytes: usize) -> Option<(Rc<str>, Range<u64>)> {
        if self.slices.values().map(|slice| slice.unwritten.len()).sum::<usize>() <= most_bytes {
            return None;
        }
        let waiting = self.slices.iter_mut().filter(|(_, slice)| !slice.unwritten.is_empty());
        let (key, slice) = waiting.min_by_key(|(_, slice)| slice.serial)?;
        let (key, rows) = (key.clone(), span_of(&std::mem::take(&mut slice.unwritten)));
        if slice.written == 0 {
            self.slices.remove(&key);
        }
        Some((key.node, rows?))
    }

    pub(super) fn doom(&mut self, key: &Key) {
        self.doomed.extend(self.slices.remove(key).map(|slice| slice.name(key)));
    }

    pub(super) fn remove_doomed(&mut self) -> io::Result<()> {
        self.doomed.iter().try_for_each(|name| self.files.remove(name))?;
        self.doomed.clear();
        Ok(())
    }

    pub(super) fn tier(
        &self,
        node: &str,
        tier: Tier,
    ) -> impl DoubleEndedIterator<Item = (&Key, &Slice)> + use<'_> {
        self.slices.range(whole_tier(node, tier))
    }

    pub(super) fn contents(
        &self,
        node: &str,
        tiers: &'static [Tier],
        rows: Range<u64>,
    ) -> impl Iterator<Item = io::Result<Contents>> {
        let slices = tiers.iter().flat_map(move |&tier| {
            let key = |first_row| Key { node: node.into(), tier, first_row };
            let first = self
                .slices
                .range(key(0)..=key(rows.start))
                .next_back()
                .map_or(rows.start, |(key, _)| key.first_row);
            self.slices.range(key(first)..key(rows.end.max(first)))
        });
        slices.filter_map(|(key, slice)| slice.read(key, &*self.files).transpose())
    }

    pub(super) fn unpack(
        &self,
        node: &str,
        contents: &Contents,
        rows: &Range<u64>,
    ) -> impl Iterator<Item = Block> {
        let wanted = contents.blocks.iter().filter(|(span, _)| overlap(span, rows));
        let blocks = wanted.flat_map(|(_, packed)| Block::unpack(packed));
        blocks.filter(|block| block.channels() == contents.layout.channels.len()).map(
            move |mut block| {
                let Block { origin, first_row, .. } = &mut block;
                origin.wall_offset_ms +=
                    self.corrections.shift_ms(node, *first_row, &mut origin.time_quality);
                block
            },
        )
    }
}

pub(super) fn overlap(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start < other.end && other.start < one.end
}

fn whole_tier(node: &str, tier: Tier) -> Range<Key> {
    let first = Key { node: node.into(), tier, first_row: 0 };
    first.clone()..Key { first_row: u64::MAX, ..first }
}
