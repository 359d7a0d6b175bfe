//! What the gateway asks of the board that it runs on. `docs/boards.md` gives the wiring.
//!
//! Every call opens its device afresh, and all but [`Output::pulse`] block.

mod gauge;
mod i2c;
mod output;
mod pi;
mod sessions;
mod sysfs;
mod timer;

pub use gauge::{Charge, Gauge};
pub use output::Output;
pub use sessions::logged_in;
pub use timer::Timer;
