//! Consecutive samples of one node, packed without loss.

mod column;
mod rice;

use std::io;
use std::ops::Range;

use bitstream_io::{BigEndian, BitRead, BitReader, BitWrite, BitWriter};

use serde::{Deserialize, Serialize};

use crate::TimeQuality;

const CODEC: u8 = 1;
const QUALITIES: [TimeQuality; 4] =
    [TimeQuality::Synchronised, TimeQuality::Corrected, TimeQuality::Logged, TimeQuality::Unsure];

/// What every sample of a block has in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub boot: u32,
    /// The sample clock when the node's ticks were zero.
    pub boot_ms: i64,
    /// Added to the sample clock, it gives milliseconds since 1970.
    pub wall_offset_ms: i64,
    pub time_quality: TimeQuality,
    pub maintenance: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub origin: Origin,
    /// Rows number all the samples that a gateway has taken from a node, across boots.
    pub first_row: u64,
    pub first_sequence: u32,
    /// The sample clock: it follows the node's ticks, and runs on across its boots.
    pub clocks_ms: Vec<u64>,
    /// Sample after sample. NaN is a gap.
    pub readings: Vec<f32>,
}

/// One sample of a block.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub origin: Origin,
    pub row: u64,
    pub sequence: u32,
    pub clock_ms: u64,
    pub readings: &'a [f32],
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a block of samples")]
pub struct NotABlock;

impl Row<'_> {
    pub fn wall_ms(&self) -> i64 {
        self.origin.wall_offset_ms.saturating_add_unsigned(self.clock_ms)
    }
}

impl Block {
    pub const MAX_ROWS: usize = 1024;

    pub fn of(row: Row<'_>) -> Self {
        let Row { origin, row, sequence, clock_ms, readings } = row;
        Self {
            origin,
            first_row: row,
            first_sequence: sequence,
            clocks_ms: vec![clock_ms],
            readings: readings.into(),
        }
    }

    /// Adds the row if it continues this block, and says whether it did.
    pub fn extend(&mut self, row: Row<'_>) -> bool {
        let count = self.clocks_ms.len();
        let continues = count < Self::MAX_ROWS
            && (row.origin, row.row) == (self.origin, self.span().end)
            && row.sequence == self.first_sequence.wrapping_add(count as u32)
            && row.readings.len() == self.channels();
        if continues {
            self.clocks_ms.push(row.clock_ms);
            self.readings.extend_from_slice(row.readings);
        }
        continues
    }

    pub fn span(&self) -> Range<u64> {
        self.first_row..self.first_row + self.clocks_ms.len() as u64
    }

    pub fn channels(&self) -> usize {
        self.readings.len() / self.clocks_ms.len()
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> {
        let samples = self.clocks_ms.iter().zip(self.readings.chunks_exact(self.channels()));
        samples.enumerate().map(|(index, (&clock_ms, readings))| Row {
            origin: self.origin,
            row: self.first_row + index as u64,
            sequence: self.first_sequence.wrapping_add(index as u32),
            clock_ms,
            readings,
        })
    }

    pub fn pack(&self) -> Vec<u8> {
        let mut bits = BitWriter::endian(Vec::new(), BigEndian);
        self.write(&mut bits).expect("a block's counts fit their fields");
        bits.into_writer()
    }

    pub fn unpack(mut bytes: &[u8]) -> Result<Self, NotABlock> {
        Self::unpack_first(&mut bytes)
    }

    /// Leaves the bytes that follow it.
    pub fn unpack_first(bytes: &mut &[u8]) -> Result<Self, NotABlock> {
        Self::read(&mut BitReader::endian(bytes, BigEndian)).map_err(|_| NotABlock)
    }

    /// The rows of a packed block, without unpacking it.
    pub fn packed_span(bytes: &[u8]) -> Result<Range<u64>, NotABlock> {
        read_span(&mut BitReader::endian(bytes, BigEndian)).map_err(|_| NotABlock)
    }

    fn write(&self, bits: &mut impl BitWrite) -> io::Result<()> {
        bits.write::<8, _>(CODEC)?;
        bits.write::<48, _>(self.first_row)?;
        bits.write::<10, _>(self.clocks_ms.len() as u16 - 1)?;
        bits.write::<8, _>(self.channels() as u16 - 1)?;
        bits.write::<32, _>(self.first_sequence)?;
        bits.write::<32, _>(self.origin.boot)?;
        bits.write::<64, _>(self.origin.boot_ms)?;
        bits.write::<64, _>(self.origin.wall_offset_ms)?;
        bits.write::<2, _>(self.origin.time_quality as u8)?;
        bits.write_bit(self.origin.maintenance)?;
        column::write_clocks(bits, &self.clocks_ms)?;
        for channel in 0..self.channels() {
            let readings: Vec<f32> =
                self.readings[channel..].iter().step_by(self.channels()).copied().collect();
            column::write_readings(bits, &readings)?;
        }
        bits.byte_align()
    }

    fn read(bits: &mut impl BitRead) -> io::Result<Self> {
        let span = read_span(bits)?;
        let count = (span.end - span.start) as usize;
        let channels = usize::from(bits.read::<8, u8>()?) + 1;
        let first_sequence = bits.read::<32, _>()?;
        let origin = Origin {
            boot: bits.read::<32, _>()?,
            boot_ms: bits.read::<64, _>()?,
            wall_offset_ms: bits.read::<64, _>()?,
            time_quality: QUALITIES[usize::from(bits.read::<2, u8>()?)],
            maintenance: bits.read_bit()?,
        };
        let clocks_ms = column::read_clocks(bits, count)?;
        let mut readings = vec![0.0; count * channels];
        for channel in 0..channels {
            let places = readings[channel..].iter_mut().step_by(channels);
            places
                .zip(column::read_readings(bits, count)?)
                .for_each(|(place, reading)| *place = reading);
        }
        Ok(Self { origin, first_row: span.start, first_sequence, clocks_ms, readings })
    }
}

fn read_span(bits: &mut impl BitRead) -> io::Result<Range<u64>> {
    if bits.read::<8, u8>()? != CODEC {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let first = bits.read::<48, u64>()?;
    Ok(first..first + bits.read::<10, u64>()? + 1)
}
