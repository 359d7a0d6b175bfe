//! Simulated probes and nodes. `docs/simulator.md` says what the model assumes.

mod campaign;
mod error;
pub mod modem;
pub mod network;
mod playback;
mod probe;
mod pty;
mod reporter;
pub mod site;

pub use campaign::write_campaign;
pub use error::Error;
pub use playback::{Playback, resting_level};
pub use probe::{Dose, Probe, SUBSTANCES, Substance};
pub use pty::PtyNode;
pub use reporter::Reporter;

/// Where a simulated node gets its readings.
pub trait Source: Send {
    fn channels(&self) -> spillwatch_wire::Channels<'_>;
    /// Above zero.
    fn period_ms(&self) -> u32;
    /// One count for each channel, or `None` once the source has ended.
    fn next_counts(&mut self) -> Option<&[i16]>;
}
