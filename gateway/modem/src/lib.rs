//! A SIM7600 modem. The engine decides when it is on and what to try next; the driver carries out one order at a time.

mod order;

pub use order::{Failure, Fault, Network, Order, Outcome, Remedy, Task};
