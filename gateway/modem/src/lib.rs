//! A SIM7600 modem. The engine decides when it is on and what to try next; the driver carries out one order at a time.

#[cfg(feature = "driver")]
mod driver;
mod order;
mod values;

#[cfg(feature = "driver")]
pub use driver::{Modem, PowerKey, Setup};
pub use order::{Failure, Fault, Network, Order, Outcome, Remedy, Task};
pub use values::{is_at_text, is_phone_number};
