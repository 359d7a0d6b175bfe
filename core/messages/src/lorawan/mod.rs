//! What travels over LoRaWAN. `docs/payloads.md` gives the bits, and `configs/codec.js` reads them
//! on a network server. A value that does not fit its field is sent as the nearest that does.

mod alert;
mod bits;
mod downlink;
mod heartbeat;
mod state;

pub use alert::Alert;
pub use downlink::{Command, Downlink};
pub use heartbeat::Heartbeat;
pub use state::{Cause, State, shorten, substance_code};

pub const ALERT_PORT: u8 = 1;
pub const HEARTBEAT_PORT: u8 = 2;
/// No payload: the frame only carries MAC commands.
pub const EMPTY_PORT: u8 = 3;
pub const COMMAND_PORT: u8 = 10;

/// Node codes count from 1.
pub const MAX_NODE_CODE: u8 = 63;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PayloadError {
    #[error("the payload has the wrong length")]
    Length,
    #[error("{field} cannot be {value}")]
    Value { field: &'static str, value: u32 },
}
