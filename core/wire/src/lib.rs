//! The frames that nodes and the gateway exchange. `docs/frames.md` gives the bytes.

#![no_std]

mod fields;
mod frame;
mod hello;
mod orders;
mod samples;
mod status;
mod stream;

pub use frame::{Address, Frame, Message};
pub use hello::{Channel, Channels, Hello, Reset};
pub use orders::Orders;
pub use samples::{GAP, Sample, Samples};
pub use status::Status;
pub use stream::{Deframer, Encoded};

/// Changes only when old frames can no longer be read. New types and trailing fields need no new version.
pub const VERSION: u8 = 1;
/// The longest frame before byte stuffing, checksum included.
pub const MAX_FRAME: usize = 1280;
/// The longest frame on the line: stuffed, with a zero on each side.
pub const MAX_ENCODED: usize = cobs::max_encoding_length(MAX_FRAME) + 2;
pub const MAX_CHANNELS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("bytes that are no frame")]
    Noise,
    #[error("a frame of version {0}, where this build reads version {VERSION}")]
    Version(u8),
    #[error("a frame whose fields do not fit its type")]
    Malformed,
    #[error("a frame of more than {MAX_FRAME} bytes")]
    TooLong,
}
