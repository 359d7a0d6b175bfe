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

#[cfg(test)]
mod tests {
    use super::*;

    /// Each count tells its measurement: the electrode in the thousands, 780 or 2 for the frequency, and a minus for
    /// the quadrature.
    const SAMPLE: [i16; 10] = [780, 1780, 2, -2, 1002, -1002, 2002, -2002, 3002, -3002];

    #[derive(Default)]
    struct Fake {
        starts: u32,
        measured: heapless::Vec<(Electrode, u32), 32>,
        is_absent: bool,
        broken: Option<Electrode>,
        stuck_at: Option<i16>,
    }

    impl Library for Fake {
        fn start(&mut self) -> Result<(), i16> {
            self.starts += 1;
            if self.is_absent { Err(-1) } else { Ok(()) }
        }

        fn measure(&mut self, electrode: Electrode, hertz: u32) -> Result<[i16; 2], i16> {
            self.measured.push((electrode, hertz)).unwrap();
            let count = 1000 * electrode as i16 + (hertz / 100) as i16;
            let parts = self.stuck_at.map_or([count, -count], |stuck| [stuck; 2]);
            if self.broken == Some(electrode) { Err(7) } else { Ok(parts) }
        }
    }

    fn read(probe: &mut Scw<Fake>) -> (Result<(), i16>, [i16; 10]) {
        let mut counts = [GAP; 10];
        (probe.read(&mut counts), counts)
    }

    #[test]
    fn six_measurements_fill_ten_channels_in_the_order_of_the_vendors_log() {
        let mut probe = Scw::new(Fake::default());
        assert_eq!(read(&mut probe), (Ok(()), SAMPLE));
        assert_eq!(probe.channels().len(), SAMPLE.len());
        let (fast, slow) = probe.library.measured.split_at(2);
        assert_eq!(fast, [(Platinum, 78_000), (Gold, 78_000)]);
        assert_eq!(slow, [(Platinum, 200), (Gold, 200), (Silver, 200), (Nickel, 200)]);
    }

    #[test]
    fn a_failed_measurement_leaves_gaps_in_its_own_channels_only() {
        let mut probe = Scw::new(Fake { broken: Some(Gold), ..Fake::default() });
        let counts = [780, GAP, 2, -2, GAP, GAP, 2002, -2002, 3002, -3002];
        assert_eq!(read(&mut probe), (Err(7), counts));
    }

    #[test]
    fn the_chip_is_started_once_and_again_only_after_an_error() {
        let mut probe = Scw::new(Fake::default());
        for (broken, starts) in [(None, 1), (None, 1), (Some(Silver), 1), (None, 2), (None, 2)] {
            probe.library.broken = broken;
            assert_eq!(read(&mut probe).0.is_err(), broken.is_some());
            assert_eq!(probe.library.starts, starts);
        }
    }

    #[test]
    fn nothing_is_measured_until_the_chip_is_found() {
        let mut probe = Scw::new(Fake { is_absent: true, ..Fake::default() });
        assert_eq!(read(&mut probe), (Err(-1), [GAP; 10]));
        assert!(probe.library.measured.is_empty());
        probe.library.is_absent = false;
        assert_eq!((read(&mut probe), probe.library.starts), ((Ok(()), SAMPLE), 2));
    }

    #[test]
    fn the_lowest_count_is_not_taken_for_a_gap() {
        let mut probe = Scw::new(Fake { stuck_at: Some(i16::MIN), ..Fake::default() });
        assert_eq!(read(&mut probe), (Ok(()), [-32_767; 10]));
    }
}
