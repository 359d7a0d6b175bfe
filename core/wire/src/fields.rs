//! Little-endian numbers and length-prefixed text, in and out of a frame.

use crate::{Error, MAX_FRAME};

pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8], Error> {
        self.0.split_off(..count).ok_or(Error::Malformed)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        self.bytes(N)?.try_into().map_err(|_| Error::Malformed)
    }

    pub fn u8(&mut self) -> Result<u8, Error> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Error> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_le_bytes)
    }

    /// No node is up for thirty years, and this keeps every sum of times far from overflow.
    pub fn ticks(&mut self) -> Result<u64, Error> {
        Some(u64::from_le_bytes(self.array()?))
            .filter(|ticks| ticks >> 40 == 0)
            .ok_or(Error::Malformed)
    }

    pub fn text(&mut self) -> Result<&'a str, Error> {
        let length = self.u8()?;
        str::from_utf8(self.bytes(length.into())?).map_err(|_| Error::Malformed)
    }
}

#[derive(Default)]
pub(crate) struct Writer(pub heapless::Vec<u8, MAX_FRAME>);

impl Writer {
    pub fn put(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.0.extend_from_slice(bytes).map_err(|_| Error::TooLong)
    }

    pub fn count(&mut self, count: usize) -> Result<(), Error> {
        self.put(&[u8::try_from(count).map_err(|_| Error::TooLong)?])
    }

    pub fn text(&mut self, text: &str) -> Result<(), Error> {
        self.count(text.len())?;
        self.put(text.as_bytes())
    }
}
