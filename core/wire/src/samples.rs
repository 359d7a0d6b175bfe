//! A run of consecutive samples, laid out as a node's backlog holds them.

use crate::fields::{Reader, Writer};
use crate::{Error, MAX_CHANNELS};

/// The count of a channel that could not be read.
pub const GAP: i16 = i16::MIN;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Samples<'a> {
    /// Milliseconds since the node booted, when this frame was made.
    pub ticks: u64,
    /// The oldest sequence number still held. Earlier ones were acknowledged or overwritten.
    pub oldest: u32,
    /// The sequence number of the first record.
    pub first: u32,
    pub channels: usize,
    /// Whole records, each written by [`Samples::write_record`].
    pub records: &'a [u8],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    pub sequence: u32,
    /// Milliseconds since the node booted, when the sample was taken.
    pub ticks: u64,
    pub counts: heapless::Vec<i16, MAX_CHANNELS>,
}

impl<'a> Samples<'a> {
    pub const fn record_size(channels: usize) -> usize {
        4 + 2 * channels
    }

    /// Fills a record. It keeps the low half of the ticks; the frame supplies the rest.
    pub fn write_record(record: &mut [u8], ticks: u64, counts: &[i16]) {
        let (time, readings) = record.split_at_mut(4);
        time.copy_from_slice(&(ticks as u32).to_le_bytes());
        for (bytes, count) in readings.as_chunks_mut().0.iter_mut().zip(counts) {
            *bytes = count.to_le_bytes();
        }
    }

    pub fn iter(self) -> impl Iterator<Item = Sample> + 'a {
        let records = self.records.chunks_exact(Self::record_size(self.channels));
        records.zip(self.first..=u32::MAX).filter_map(move |(record, sequence)| {
            let (time, readings) = record.split_first_chunk()?;
            let age = (self.ticks as u32).wrapping_sub(u32::from_le_bytes(*time));
            let counts = readings.as_chunks().0.iter().map(|bytes| i16::from_le_bytes(*bytes));
            Some(Sample {
                sequence,
                ticks: self.ticks.saturating_sub(age.into()),
                counts: counts.collect(),
            })
        })
    }

    pub(crate) fn read(mut fields: Reader<'a>) -> Result<Self, Error> {
        let (ticks, oldest, first) = (fields.ticks()?, fields.u32()?, fields.u32()?);
        let (channels, count) = (usize::from(fields.u8()?), fields.u8()?);
        let numbered = oldest <= first && first.checked_add(count.into()).is_some();
        if !numbered || !(1..=MAX_CHANNELS).contains(&channels) {
            return Err(Error::Malformed);
        }
        let records = fields.bytes(usize::from(count) * Self::record_size(channels))?;
        Ok(Self { ticks, oldest, first, channels, records })
    }

    pub(crate) fn write(&self, fields: &mut Writer) -> Result<(), Error> {
        fields.put(&self.ticks.to_le_bytes())?;
        fields.put(&self.oldest.to_le_bytes())?;
        fields.put(&self.first.to_le_bytes())?;
        fields.count(self.channels)?;
        fields.count(self.records.len() / Self::record_size(self.channels))?;
        fields.put(self.records)
    }
}
