//! The Smart Cable Water: which measurements make its ten channels. How one is made is known only to the vendor's
//! library, behind [`Library`].

use spillwatch_wire::{Channel, Channels, GAP};

use super::Probe;
use Electrode::{Gold, Nickel, Platinum, Silver};

/// Numbered as in `scw/spillwatch_scw.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Electrode {
    Platinum = 0,
    Gold = 1,
    Silver = 2,
    Nickel = 3,
}

pub struct Measurement {
    pub electrode: Electrode,
    pub hertz: u32,
    /// The channel of the part in phase, and of that in quadrature if it is kept.
    pub channels: &'static [&'static str],
}

/// In the order, and under the names, of the vendor's log, so that a model trained on such logs fits.
pub const PLAN: [Measurement; 6] = [
    Measurement::new(Platinum, 78_000, &["OFFCHIP_PLATINUM_78kHz_IN-PHASE"]),
    Measurement::new(Gold, 78_000, &["OFFCHIP_GOLD_78kHz_IN-PHASE"]),
    Measurement::new(
        Platinum,
        200,
        &["OFFCHIP_PLATINUM_200Hz_IN-PHASE", "OFFCHIP_PLATINUM_200Hz_QUADRATURE"],
    ),
    Measurement::new(Gold, 200, &["OFFCHIP_GOLD_200Hz_IN-PHASE", "OFFCHIP_GOLD_200Hz_QUADRATURE"]),
    Measurement::new(
        Silver,
        200,
        &["OFFCHIP_SILVER_200Hz_IN-PHASE", "OFFCHIP_SILVER_200Hz_QUADRATURE"],
    ),
    Measurement::new(
        Nickel,
        200,
        &["OFFCHIP_NICKEL_200Hz_IN-PHASE", "OFFCHIP_NICKEL_200Hz_QUADRATURE"],
    ),
];

/// Errors are the library's own codes.
pub trait Library {
    /// Finds the chip and sets it up.
    fn start(&mut self) -> Result<(), i16>;
    /// The raw counts in phase and in quadrature.
    fn measure(&mut self, electrode: Electrode, hertz: u32) -> Result<[i16; 2], i16>;
}

pub struct Scw<L> {
    library: L,
    is_started: bool,
}

impl Measurement {
    const fn new(electrode: Electrode, hertz: u32, channels: &'static [&'static str]) -> Self {
        Self { electrode, hertz, channels }
    }
}

pub fn channels() -> Channels<'static> {
    let names = PLAN.iter().flat_map(|measurement| measurement.channels);
    names.map(|name| Channel { name, unit: "count", scale: 0 }).collect()
}

impl<L> Scw<L> {
    pub fn new(library: L) -> Self {
        Self { library, is_started: false }
    }
}

impl<L: Library> Probe for Scw<L> {
    fn channels(&self) -> Channels<'static> {
        channels()
    }

    /// After any error the chip is set up again, since it may have lost power.
    fn read(&mut self, counts: &mut [i16]) -> Result<(), i16> {
        if !self.is_started {
            self.library.start()?;
        }
        let (mut result, mut rest) = (Ok(()), counts);
        for Measurement { electrode, hertz, channels } in PLAN {
            let own;
            (own, rest) = rest.split_at_mut(channels.len());
            match self.library.measure(electrode, hertz) {
                // The lowest count stands for a gap.
                Ok(parts) => {
                    own.iter_mut().zip(parts).for_each(|(it, part)| *it = part.max(GAP + 1))
                }
                Err(code) => result = Err(code),
            }
        }
        self.is_started = result.is_ok();
        result
    }
}
