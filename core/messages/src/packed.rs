//! Samples and summaries in a twentieth of their JSON: a short CBOR head, then blocks.

use std::io;

use crate::block::{Block, Origin, Row};
use crate::{Body, Id, Message, Minute, Sample, Samples, Summaries};

/// How a CBOR array of nine begins, which no JSON does.
const FIRST_BYTE: u8 = 0x89;
/// The longest list of names, in bytes, so that a short message cannot unfold into a huge one.
const MOST_NAME_BYTES: usize = 16 << 10;

/// Format, site, id, whether it is summaries, node, incident, simulated, words, and the words of each channel's name.
type Head = (u32, String, Id, bool, String, Option<Id>, bool, Vec<String>, Vec<Vec<usize>>);

impl Message {
    /// Readings are packed, and anything else is JSON.
    pub fn to_packed(&self) -> Vec<u8> {
        let (mut blocks, is_summaries) = (Vec::new(), matches!(self.body, Body::Summaries(_)));
        let (node, incident, simulated, channels) = match &self.body {
            Body::Samples(Samples { node, incident, simulated, channels, samples }) => {
                samples.iter().for_each(|sample| sample.add_to(&mut blocks));
                (node, *incident, simulated, channels)
            }
            Body::Summaries(Summaries { node, simulated, channels, minutes }) => {
                minutes.iter().for_each(|minute| minute.add_to(&mut blocks, 0, &[]));
                (node, None, simulated, channels)
            }
            _ => return self.to_json(),
        };
        let (Message { format, site, id, .. }, (words, names)) = (self, spell(channels));
        let (head, mut bytes) =
            ((format, site, id, is_summaries, node, incident, simulated, words, names), Vec::new());
        ciborium::into_writer(&head, &mut bytes).expect("a head holds nothing that CBOR cannot");
        blocks.iter().for_each(|block| bytes.extend(block.pack()));
        bytes
    }

    /// Packed or JSON.
    pub fn from_bytes(bytes: &[u8]) -> io::Result<Self> {
        if bytes.first() != Some(&FIRST_BYTE) {
            return Ok(serde_json::from_slice(bytes)?);
        }
        unpack(bytes).ok_or_else(|| io::Error::other("its packed readings are damaged"))
    }
}

fn unpack(mut bytes: &[u8]) -> Option<Message> {
    let head: Head = ciborium::from_reader(&mut bytes).ok()?;
    let (format, site, id, is_summaries, node, incident, simulated, words, names) = head;
    let (channels, mut blocks, mut count) = (read_out(&words, &names)?, Vec::new(), 0);
    while !bytes.is_empty() {
        count += blocks.push_mut(Block::unpack_first(&mut bytes).ok()?).clocks_ms.len();
        (count <= Block::MAX_ROWS).then_some(())?;
    }
    let rows = blocks.iter().flat_map(Block::rows);
    let body = if is_summaries {
        let minutes = rows.map(|row| Minute::of(row, 0)).collect::<Option<_>>()?;
        Body::Summaries(Summaries { node, simulated, channels, minutes })
    } else {
        let samples = rows.map(Sample::of).collect();
        Body::Samples(Samples { node, incident, simulated, channels, samples })
    };
    Some(Message { format, site, id, body })
}

/// A probe's channels are named with the same few words, and written out they would be a fifth of a message.
fn spell(channels: &[String]) -> (Vec<&str>, Vec<Vec<usize>>) {
    let mut words = Vec::new();
    let mut place = |word| {
        words.iter().position(|known| *known == word).unwrap_or_else(|| {
            words.push(word);
            words.len() - 1
        })
    };
    let names = channels.iter().map(|name| name.split('_').map(&mut place).collect()).collect();
    (words, names)
}

fn read_out(words: &[String], names: &[Vec<usize>]) -> Option<Vec<String>> {
    let bytes: Option<usize> =
        names.iter().flatten().map(|&place| Some(words.get(place)?.len() + 1)).sum();
    let name =
        |places: &Vec<usize>| Vec::from_iter(places.iter().map(|&place| &*words[place])).join("_");
    (bytes? <= MOST_NAME_BYTES).then(|| names.iter().map(name).collect())
}

impl Sample {
    pub fn of(row: Row<'_>) -> Self {
        let Origin { time_quality, boot, maintenance, .. } = row.origin;
        let (time, sequence) = (crate::timestamp(row.wall_ms()), row.sequence);
        Self { time, time_quality, boot, sequence, maintenance, readings: with_gaps(row.readings) }
    }

    fn add_to(&self, blocks: &mut Vec<Block>) {
        let Self { time, time_quality, boot, sequence, maintenance, .. } = *self;
        // Any time that there is lies after this one.
        let wall_offset_ms = jiff::Timestamp::MIN.as_millisecond();
        let origin = Origin { boot, boot_ms: 0, wall_offset_ms, time_quality, maintenance };
        let readings = Vec::from_iter(without_gaps(&self.readings));
        add(
            blocks,
            origin,
            Some(sequence),
            time.as_millisecond().abs_diff(wall_offset_ms),
            &readings,
        );
    }
}

/// A minute is packed as if it were a sample, whose readings are its count and then all its figures.
impl Minute {
    /// The store has readings of its own to put `before` those, and a use for `boot_ms`.
    pub fn add_to(&self, blocks: &mut Vec<Block>, boot_ms: i64, before: &[f32]) {
        let Self { time, time_quality, samples, maintenance, min, mean, max } = self;
        let figures = [min, mean, max].into_iter().flat_map(|figures| without_gaps(figures));
        let readings =
            Vec::from_iter(before.iter().copied().chain([*samples as f32]).chain(figures));
        let origin = Origin {
            boot_ms,
            time_quality: *time_quality,
            maintenance: *maintenance,
            ..Origin::default()
        };
        add(blocks, origin, None, time.as_millisecond().cast_unsigned(), &readings);
    }

    pub fn of(row: Row<'_>, before: usize) -> Option<Self> {
        let (&samples, figures) = row.readings.get(before..)?.split_first()?;
        let channels = figures.len().is_multiple_of(3).then_some(figures.len() / 3)?;
        let [min, mean, max] =
            [0, 1, 2].map(|turn| with_gaps(&figures[turn * channels..][..channels]));
        let Origin { time_quality, maintenance, .. } = row.origin;
        let time = crate::timestamp(row.clock_ms.cast_signed());
        Some(Self { time, time_quality, samples: samples as u32, maintenance, min, mean, max })
    }
}

/// As the next row. With no `sequence`, it has its row's number.
fn add(
    blocks: &mut Vec<Block>,
    origin: Origin,
    sequence: Option<u32>,
    clock_ms: u64,
    readings: &[f32],
) {
    let row = blocks.last().map_or(0, |block| block.span().end);
    let row = Row { origin, row, sequence: sequence.unwrap_or(row as u32), clock_ms, readings };
    if !blocks.last_mut().is_some_and(|block| block.extend(row)) {
        blocks.push(Block::of(row));
    }
}

fn with_gaps(readings: &[f32]) -> Vec<Option<f32>> {
    readings.iter().map(|&reading| reading.is_finite().then_some(reading)).collect()
}

fn without_gaps(readings: &[Option<f32>]) -> impl Iterator<Item = f32> {
    readings.iter().map(|reading| reading.unwrap_or(f32::NAN))
}
