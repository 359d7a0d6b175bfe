//! The model file: a fixed header, then the model's parts as CBOR.

use crc::{CRC_32_ISO_HDLC, Crc};
use serde::Serialize;

use super::{Model, ModelParts};

const MAGIC: &[u8; 8] = b"SPWMODEL";
const VERSION: u32 = 1;
const CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

/// Why some bytes are not a usable model.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ModelError {
    #[error("not a spillwatch model file; `spillwatch train` makes one")]
    NotAModel,
    #[error(
        "the model file has format version {0}, and this spillwatch reads up to version {VERSION}; upgrade spillwatch"
    )]
    Newer(u32),
    #[error("the model file is damaged or cut short: its checksum does not match; copy it again")]
    Damaged,
    #[error("the model file is larger than the limit of {} bytes", Model::MAX_BYTES)]
    TooLarge,
    #[error("the model file is intact, but this spillwatch does not understand it: {0}")]
    Unreadable(String),
    #[error("the model is inconsistent: {0}")]
    Inconsistent(String),
}

impl Model {
    /// The largest model file. Read one byte more than this, and `from_bytes` refuses the rest.
    pub const MAX_BYTES: usize = 1 << 20;

    pub fn from_bytes(bytes: &[u8]) -> Result<Model, ModelError> {
        let rest = bytes.strip_prefix(MAGIC).ok_or(ModelError::NotAModel)?;
        let (version, rest) = take_u32(rest)?;
        if version > VERSION {
            return Err(ModelError::Newer(version));
        }
        if bytes.len() > Model::MAX_BYTES {
            return Err(ModelError::TooLarge);
        }
        let (checksum, body) = take_u32(rest)?;
        if version != VERSION || checksum != CRC.checksum(body) {
            return Err(ModelError::Damaged);
        }
        let parts: ModelParts = ciborium::from_reader(body).map_err(|error| match error {
            ciborium::de::Error::Semantic(_, cause) => ModelError::Unreadable(cause),
            _ => ModelError::Unreadable("its body is not well-formed CBOR".into()),
        })?;
        parts.check().map_err(ModelError::Inconsistent)?;
        Ok(Model { parts, checksum })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        encode(&self.parts)
    }
}

pub(super) fn encode(parts: &impl Serialize) -> Vec<u8> {
    let mut body = Vec::new();
    ciborium::into_writer(parts, &mut body).expect("plain arrays always encode into memory");
    seal(&body)
}

pub(super) fn seal(body: &[u8]) -> Vec<u8> {
    [MAGIC.as_slice(), &VERSION.to_le_bytes(), &CRC.checksum(body).to_le_bytes(), body].concat()
}

fn take_u32(bytes: &[u8]) -> Result<(u32, &[u8]), ModelError> {
    let (word, rest) = bytes.split_first_chunk().ok_or(ModelError::Damaged)?;
    Ok((u32::from_le_bytes(*word), rest))
}
