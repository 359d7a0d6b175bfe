//! Checksummed records in a file that only grows.
//!
//! Records are COBS-stuffed between zeros, so a torn end or a flipped byte costs one record and needs no repair.

use serde::Serialize;
use serde::de::DeserializeOwned;

static CRC: crc::Crc<u32, crc::Table<16>> =
    crc::Crc::<u32, crc::Table<16>>::new(&crc::CRC_32_ISO_HDLC);

pub(crate) fn checksum(bytes: &[u8]) -> u32 {
    CRC.checksum(bytes)
}

pub(crate) fn frame(kind: u8, payload: &[u8]) -> Vec<u8> {
    let mut record = [&[kind], payload].concat();
    record.extend(checksum(&record).to_le_bytes());
    cobs::encode_vec_including_sentinels(&record)
}

/// The kind and payload of each sound record.
pub(crate) fn parse(file: &[u8]) -> impl Iterator<Item = (u8, Vec<u8>)> {
    file.split(|&byte| byte == 0).filter(|stuffed| !stuffed.is_empty()).filter_map(|stuffed| {
        let record = cobs::decode_vec(stuffed).ok()?;
        let (body, checksum) = record.split_last_chunk()?;
        let (&kind, payload) = body.split_first()?;
        (CRC.checksum(body).to_le_bytes() == *checksum).then(|| (kind, payload.to_vec()))
    })
}

/// CBOR names its fields, so a later release can add some without a migration.
pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("stored values hold nothing that CBOR cannot");
    bytes
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    ciborium::from_reader(bytes).ok()
}
