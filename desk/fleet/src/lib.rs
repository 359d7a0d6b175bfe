//! How the desk knows and reaches its gateways.

mod broker;
mod network_server;
mod register;

pub use broker::{Broker, LARGEST_PACKET, Letter};
pub use network_server::{NetworkServer, ServerKind};
pub use register::{Eui, Register, Site};
