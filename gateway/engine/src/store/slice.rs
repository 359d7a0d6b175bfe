//! One file of a node's samples. It describes itself, only grows, and is deleted whole.

use std::io;
use std::ops::Range;
use std::rc::Rc;

use spillwatch_messages::block::Block;

use super::{Files, Layout, record};

const LAYOUT: u8 = b'L';
const BLOCK: u8 = b'B';

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    /// Every sample.
    Full,
    /// What the cap left of a full slice: the blocks around incidents.
    Kept,
    /// What the cap left of a full slice: its summaries, if they are still to be sent.
    Minutes,
}

const TIERS: [(Tier, &str); 3] =
    [(Tier::Full, "blocks"), (Tier::Kept, "kept"), (Tier::Minutes, "minutes")];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub node: Rc<str>,
    pub tier: Tier,
    pub first_row: u64,
}

#[derive(Default)]
pub(super) struct Slice {
    /// Counts the slices of all nodes, so the oldest can be found without trusting a clock.
    pub serial: u64,
    /// How many rows a thinned slice holds or sums up.
    pub rows: u64,
    pub written: u64,
    pub unwritten: Vec<u8>,
    /// Known only for a slice that may still grow.
    pub layout: Option<Layout>,
}

pub(super) struct Contents {
    pub layout: Rc<Layout>,
    pub blocks: Vec<(Range<u64>, Vec<u8>)>,
}

impl Slice {
    /// `NODE.FIRST_ROW.SERIAL.blocks`, or `NODE.FIRST_ROW.SERIAL.ROWS.kept` and the like.
    pub fn name(&self, key: &Key) -> String {
        let rows = if key.tier == Tier::Full { String::new() } else { format!("{}.", self.rows) };
        format!(
            "{}.{:012}.{}.{rows}{}",
            key.node, key.first_row, self.serial, TIERS[key.tier as usize].1
        )
    }

    pub fn from_name(name: &str, written: u64) -> Option<(Key, Self)> {
        let parts: Vec<&str> = name.split('.').collect();
        let [node, first_row, serial, rows @ .., extension] = &parts[..] else { return None };
        let (tier, _) = TIERS.into_iter().find(|(_, known)| known == extension)?;
        let key = Key { node: (*node).into(), tier, first_row: first_row.parse().ok()? };
        let rows = rows.first().map_or(Some(0), |rows| rows.parse().ok())?;
        Some((key, Self { serial: serial.parse().ok()?, rows, written, ..Self::default() }))
    }

    pub fn bytes(&self) -> u64 {
        self.written + self.unwritten.len() as u64
    }

    pub fn push(&mut self, layout: &Layout, packed: &[u8]) {
        if self.layout.as_ref() != Some(layout) {
            // Twice, because without it no block of the slice can be read.
            self.unwritten.extend(record::frame(LAYOUT, &record::encode(layout)).repeat(2));
            self.layout = Some(layout.clone());
        }
        self.unwritten.extend(record::frame(BLOCK, packed));
    }

    /// `None` if the layout cannot be read.
    pub fn read(&self, key: &Key, files: &dyn Files) -> io::Result<Option<Contents>> {
        let bytes = [files.read(&self.name(key))?, self.unwritten.clone()].concat();
        let (mut layout, mut blocks) = (None, Vec::<(Range<u64>, _)>::new());
        for (kind, payload) in record::parse(&bytes) {
            match (kind, Block::packed_span(&payload)) {
                (LAYOUT, _) => layout = record::decode(&payload).map(Rc::new),
                (BLOCK, Ok(span)) => {
                    // Rows are written again after a failed write or a power cut, and the later copy counts.
                    blocks
                        .truncate(blocks.partition_point(|(earlier, _)| earlier.end <= span.start));
                    blocks.push((span, payload));
                }
                _ => {}
            }
        }
        Ok(layout.map(|layout| Contents { layout, blocks }))
    }
}

/// The rows of the blocks among these records.
pub(super) fn span_of(records: &[u8]) -> Option<Range<u64>> {
    let blocks = record::parse(records).filter(|(kind, _)| *kind == BLOCK);
    blocks
        .flat_map(|(_, packed)| Block::packed_span(&packed))
        .reduce(|first, last| first.start..last.end)
}
