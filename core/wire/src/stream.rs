//! Frames on a byte stream: checksummed, COBS-stuffed and set between zeros.

use crate::fields::{Reader, Writer};
use crate::{Error, Frame, MAX_ENCODED};

static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

/// The bytes of one frame, ready for the line.
pub type Encoded = heapless::Vec<u8, MAX_ENCODED>;

impl Frame<'_> {
    pub fn encode(&self) -> Result<Encoded, Error> {
        let mut fields = Writer::default();
        self.write(&mut fields)?;
        fields.put(&CRC.checksum(&fields.0).to_le_bytes())?;
        // The leading zero ends any noise before the frame, such as a boot loader's chatter.
        let mut encoded = Encoded::from_array([0; MAX_ENCODED]);
        let stuffed = cobs::encode(&fields.0, &mut encoded[1..]);
        // After a full block the encoder leaves a stray byte where the closing zero belongs.
        encoded[stuffed + 1] = 0;
        encoded.truncate(stuffed + 2);
        Ok(encoded)
    }
}

/// Finds the frames in a stream, in constant memory, whatever lies between them.
#[derive(Default)]
pub struct Deframer {
    stuffed: Encoded,
    /// The buffer holds the last frame, which the caller may still be borrowing.
    spent: bool,
}

impl Deframer {
    /// Consumes `bytes` up to the end of the next frame, or all of them if none ends there.
    pub fn next(&mut self, bytes: &mut &[u8]) -> Option<Result<Frame<'_>, Error>> {
        if core::mem::take(&mut self.spent) {
            self.stuffed.clear();
        }
        while let Some(&byte) = bytes.split_off_first() {
            let ended = match byte {
                0 => !self.stuffed.is_empty(),
                _ => self.stuffed.push(byte).is_err(),
            };
            if ended {
                self.spent = true;
                return Some(decode(&mut self.stuffed));
            }
        }
        None
    }
}

fn decode(stuffed: &mut [u8]) -> Result<Frame<'_>, Error> {
    let length = cobs::decode_in_place(stuffed).map_err(|_| Error::Noise)?;
    match stuffed[..length].split_last_chunk() {
        // Four zeros are the right checksum of nothing, and no frame.
        Some((fields, checksum))
            if !fields.is_empty() && CRC.checksum(fields).to_le_bytes() == *checksum =>
        {
            Frame::read(Reader(fields))
        }
        _ => Err(Error::Noise),
    }
}
