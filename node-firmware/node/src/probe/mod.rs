//! Whatever gives a node its readings.

pub mod analog;
pub mod bench;
pub mod scw;

use spillwatch_wire::Channels;

pub trait Probe {
    /// Its samples say nothing of any water, and are marked so all the way upstream.
    const SIMULATED: bool = false;

    fn channels(&self) -> Channels<'static>;

    /// Fills in one count for each channel, and leaves those that it could not read as they come: gaps. The error is
    /// a code of the probe's own, which the gateway reports.
    fn read(&mut self, counts: &mut [i16]) -> Result<(), i16>;
}
