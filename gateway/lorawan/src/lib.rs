//! The LoRaWAN stack behind its guard, and the radios that it can use.

mod answers;
mod exchange;
mod guard;
#[cfg(feature = "hat")]
pub mod hat;
mod radio;
mod region;
mod session;
mod udp;

pub use exchange::{Answer, Exchange, Frame, Outcome, Uplink};
pub use radio::{Channel, Radio, RadioError, Received};
pub use region::{JOIN_REQUEST_BYTES, OVERHEAD, Plan, Region, airtime_us};
pub use session::{Credentials, Key, Owed, Session};
pub use udp::UdpRadio;
