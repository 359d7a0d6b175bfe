//! Samples, in slices: files named `NODE.FIRST_ROW.blocks` that describe themselves and are deleted whole.
//!
//! They are not in sled, which needs over 100 MiB of memory to read back a month of them and cannot be held to a size.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use spillwatch_messages::TimeQuality;
use spillwatch_messages::block::Block;

use super::{Files, record};

const SLICE_BYTES: u64 = 128 << 10;
const CORRECTIONS: &str = "corrections";
const LAYOUT: u8 = b'L';
const BLOCK: u8 = b'B';
const CORRECTION: u8 = b'C';

/// What a node's readings are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub channels: Vec<Channel>,
    pub simulated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    pub name: String,
    pub unit: String,
}

impl Layout {
    pub(crate) fn without_units(names: &[String], simulated: bool) -> Self {
        let channels = names.iter().map(|name| Channel { name: name.clone(), unit: String::new() });
        Self { channels: channels.collect(), simulated }
    }

    pub fn names(&self) -> Vec<String> {
        self.channels.iter().map(|channel| channel.name.clone()).collect()
    }
}

/// Moves the times of rows that were stored before the clock was set.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Correction {
    pub rows: Range<u64>,
    pub shift_ms: i64,
    pub quality: TimeQuality,
}

#[derive(Default)]
struct Slice {
    written: u64,
    unwritten: Vec<u8>,
    /// Known only for a slice that may still grow.
    layout: Option<Rc<Layout>>,
}

/// A slice's layout and packed blocks.
type Contents = (Rc<Layout>, Vec<Vec<u8>>);

pub struct Shelf {
    pub(super) files: Box<dyn Files>,
    /// By node, then by first row.
    slices: BTreeMap<String, BTreeMap<u64, Slice>>,
    corrections: Vec<(String, Correction)>,
    corrections_written: usize,
}

impl Shelf {
    /// Writes nothing, so another process may read the shelf while the daemon runs.
    pub fn open(files: Box<dyn Files>) -> io::Result<Self> {
        let mut slices: BTreeMap<String, BTreeMap<u64, Slice>> = BTreeMap::new();
        for (name, written) in files.list()? {
            let parts = name.strip_suffix(".blocks").and_then(|stem| stem.rsplit_once('.'));
            if let Some((node, Ok(first_row))) = parts.map(|(node, row)| (node, row.parse())) {
                slices
                    .entry(node.into())
                    .or_default()
                    .insert(first_row, Slice { written, ..Slice::default() });
            }
        }
        let corrections: Vec<_> = record::parse(&files.read(CORRECTIONS)?)
            .filter_map(|(_, payload)| record::decode(&payload))
            .collect();
        Ok(Self { files, slices, corrections_written: corrections.len(), corrections })
    }

    pub fn nodes(&self) -> impl Iterator<Item = &str> {
        self.slices.keys().map(String::as_str)
    }

    /// The blocks that hold any of these rows, in order, with their times corrected.
    pub fn blocks(
        &self,
        node: &str,
        rows: Range<u64>,
    ) -> impl Iterator<Item = io::Result<(Rc<Layout>, Block)>> {
        let mut next_row = rows.start;
        let contents =
            self.first_rows(node, rows.clone()).map(move |first_row| self.read(node, first_row));
        let packed = contents.flat_map(|contents| match contents {
            Ok(Some((layout, blocks))) => {
                blocks.into_iter().map(|block| Ok((layout.clone(), block))).collect()
            }
            Ok(None) => Vec::new(),
            Err(error) => vec![Err(error)],
        });
        let mut unpack = move |(layout, packed): (Rc<Layout>, Vec<u8>)| {
            // A write that was tried again can leave a block in a slice twice.
            let span = Block::packed_span(&packed)
                .ok()
                .filter(|span| span.end > next_row && span.start < rows.end)?;
            let mut block = Block::unpack(&packed)
                .ok()
                .filter(|block| block.channels() == layout.channels.len())?;
            next_row = span.end;
            for correction in self.corrections(node, span.start) {
                block.origin.wall_offset_ms += correction.shift_ms;
                block.origin.time_quality = correction.quality;
            }
            Some((layout, block))
        };
        packed.filter_map(move |packed| packed.map(&mut unpack).transpose())
    }

    /// The layout of each slice that holds any of these rows.
    pub fn layouts(
        &self,
        node: &str,
        rows: Range<u64>,
    ) -> impl Iterator<Item = io::Result<Rc<Layout>>> {
        let contents = self
            .first_rows(node, rows)
            .filter_map(move |first_row| self.read(node, first_row).transpose());
        contents.map(|contents| Ok(contents?.0))
    }

    /// Where the node's newest slice starts. It is opened for more blocks, if its layout can be read.
    pub(crate) fn resume(&mut self, node: &str) -> Option<u64> {
        let first_row = *self.slices.get(node)?.last_key_value()?.0;
        let layout = self.read(node, first_row).ok().flatten().map(|(layout, _)| layout);
        self.slices.get_mut(node)?.get_mut(&first_row)?.layout = layout;
        Some(first_row)
    }

    pub(crate) fn add(&mut self, node: &str, layout: &Layout, block: &Block) {
        let slices = self.slices.entry(node.into()).or_default();
        let growing = slices.last_key_value().filter(|(_, slice)| {
            slice.layout.as_deref() == Some(layout)
                && slice.written + (slice.unwritten.len() as u64) < SLICE_BYTES
        });
        let slice =
            slices.entry(growing.map_or(block.first_row, |(&first_row, _)| first_row)).or_default();
        if slice.layout.as_deref() != Some(layout) {
            // Twice, because without it no block of the slice can be read.
            slice.unwritten.extend(record::frame(LAYOUT, &record::encode(layout)).repeat(2));
            slice.layout = Some(Rc::new(layout.clone()));
        }
        slice.unwritten.extend(record::frame(BLOCK, &block.pack()));
    }

    pub(crate) fn correct(&mut self, node: &str, correction: Correction) {
        self.corrections.push((node.into(), correction));
    }

    pub(crate) fn corrections(&self, node: &str, row: u64) -> impl Iterator<Item = &Correction> {
        let applies = move |(owner, correction): &&(String, Correction)| {
            owner == node && correction.rows.contains(&row)
        };
        self.corrections.iter().filter(applies).map(|(_, correction)| correction)
    }

    pub(super) fn bytes(&self) -> u64 {
        self.slices.values().flat_map(BTreeMap::values).map(|slice| slice.written).sum()
    }

    pub(super) fn write_blocks(&mut self) -> io::Result<()> {
        for (node, slices) in &self.slices {
            for (&first_row, slice) in
                slices.iter().filter(|(_, slice)| !slice.unwritten.is_empty())
            {
                self.files.append(&file_name(node, first_row), &slice.unwritten)?;
            }
        }
        // Also with nothing to append: a killed daemon may have left blocks that never reached the card.
        self.files.sync()?;
        for slice in self.slices.values_mut().flat_map(BTreeMap::values_mut) {
            slice.written += std::mem::take(&mut slice.unwritten).len() as u64;
        }
        Ok(())
    }

    /// Says whether there were any.
    pub(super) fn write_corrections(&mut self) -> io::Result<bool> {
        let any = self.corrections_written < self.corrections.len();
        while let Some(correction) = self.corrections.get(self.corrections_written) {
            self.files
                .append(CORRECTIONS, &record::frame(CORRECTION, &record::encode(correction)))?;
            self.corrections_written += 1;
        }
        Ok(any)
    }

    fn first_rows(&self, node: &str, rows: Range<u64>) -> impl Iterator<Item = u64> {
        self.slices.get(node).into_iter().flat_map(move |slices| {
            let first = slices
                .range(..=rows.start)
                .next_back()
                .map_or(rows.start, |(&first_row, _)| first_row);
            slices.range(first..rows.end.max(first)).map(|(&first_row, _)| first_row)
        })
    }

    fn read(&self, node: &str, first_row: u64) -> io::Result<Option<Contents>> {
        let mut bytes = self.files.read(&file_name(node, first_row))?;
        bytes.extend(&self.slices[node][&first_row].unwritten);
        let (mut layout, mut blocks) = (None, Vec::new());
        for (kind, payload) in record::parse(&bytes) {
            match kind {
                LAYOUT => layout = record::decode(&payload).map(Rc::new),
                BLOCK => blocks.push(payload),
                _ => {}
            }
        }
        Ok(layout.map(|layout| (layout, blocks)))
    }
}

fn file_name(node: &str, first_row: u64) -> String {
    format!("{node}.{first_row:012}.blocks")
}
