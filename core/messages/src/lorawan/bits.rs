//! The kinds of field that payloads are made of.

use std::ops::RangeInclusive;

use bitstream_io::{BigEndian, BitRead, BitReader, BitWrite, BitWriter};

use super::{MAX_NODE_CODE, PayloadError};

const NO_PERCENT: u8 = 127;

/// A small floating-point number: small values are exact, and larger ones are rounded down.
#[derive(Clone, Copy)]
pub struct Scale {
    pub exponent_bits: u32,
    pub mantissa_bits: u32,
}

impl Scale {
    fn bits(self) -> u32 {
        self.exponent_bits + self.mantissa_bits
    }

    fn code(self, value: u64) -> u32 {
        let shift = (value | 1).ilog2().saturating_sub(self.mantissa_bits);
        let code = (shift << self.mantissa_bits) + (value >> shift) as u32;
        code.min((1 << self.bits()) - 1)
    }

    fn value(self, code: u32) -> u64 {
        let shift = (code >> self.mantissa_bits).saturating_sub(1);
        u64::from(code - (shift << self.mantissa_bits)) << shift
    }
}

pub struct Packer(BitWriter<Vec<u8>, BigEndian>);

pub fn pack(fields: impl FnOnce(&mut Packer)) -> Vec<u8> {
    let mut packer = Packer(BitWriter::new(Vec::new()));
    fields(&mut packer);
    packer.0.into_writer()
}

impl Packer {
    pub fn number(&mut self, bits: u32, value: impl Into<u32>) {
        let value = value.into().min(u32::MAX >> (32 - bits));
        self.0.write_var(bits, value).expect("the value fits, and a Vec takes every write");
    }

    pub fn flag(&mut self, flag: bool) {
        self.number(1, flag);
    }

    pub fn scaled(&mut self, scale: Scale, value: u64) {
        self.number(scale.bits(), scale.code(value));
    }

    pub fn percent(&mut self, percent: Option<u8>) {
        self.number(7, percent.map_or(NO_PERCENT, |percent| percent.min(100)));
    }

    pub fn node(&mut self, bits: u32, node: Option<u8>) {
        self.number(bits, node.map_or(0, |code| code.clamp(1, MAX_NODE_CODE)));
    }
}

pub struct Unpacker<'a>(BitReader<&'a [u8], BigEndian>);

/// Refuses a payload that is longer than its fields.
pub fn unpack<T>(
    payload: &[u8],
    fields: impl FnOnce(&mut Unpacker<'_>) -> Result<T, PayloadError>,
) -> Result<T, PayloadError> {
    let mut unpacker = Unpacker(BitReader::new(payload));
    let value = fields(&mut unpacker)?;
    if unpacker.0.into_reader().is_empty() { Ok(value) } else { Err(PayloadError::Length) }
}

impl Unpacker<'_> {
    pub fn number<T: bitstream_io::Integer>(&mut self, bits: u32) -> Result<T, PayloadError> {
        self.0.read_var(bits).map_err(|_| PayloadError::Length)
    }

    pub fn within(
        &mut self,
        bits: u32,
        field: &'static str,
        range: RangeInclusive<u8>,
    ) -> Result<u8, PayloadError> {
        let value = self.number(bits)?;
        if range.contains(&value) { Ok(value) } else { Err(refuse(field, value)) }
    }

    pub fn one_of<T: Copy>(
        &mut self,
        bits: u32,
        field: &'static str,
        choices: &[T],
    ) -> Result<T, PayloadError> {
        let index: u8 = self.number(bits)?;
        choices.get(usize::from(index)).copied().ok_or(refuse(field, index))
    }

    pub fn flag(&mut self) -> Result<bool, PayloadError> {
        Ok(self.number::<u8>(1)? == 1)
    }

    pub fn scaled(&mut self, scale: Scale) -> Result<u64, PayloadError> {
        Ok(scale.value(self.number(scale.bits())?))
    }

    pub fn percent(&mut self, field: &'static str) -> Result<Option<u8>, PayloadError> {
        match self.number(7)? {
            NO_PERCENT => Ok(None),
            percent @ ..=100 => Ok(Some(percent)),
            other => Err(refuse(field, other)),
        }
    }

    pub fn node(&mut self, bits: u32) -> Result<Option<u8>, PayloadError> {
        let code = self.within(bits, "node", 0..=MAX_NODE_CODE)?;
        Ok((code != 0).then_some(code))
    }
}

pub fn refuse(field: &'static str, value: impl Into<u32>) -> PayloadError {
    PayloadError::Value { field, value: value.into() }
}
