//! What a chip sends and hears, whichever chip it is.

use std::time::Duration;

use crate::{Channel, Received};

/// Both ends must agree on all of this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Signal {
    pub channel: Channel,
    pub coding_denominator: u8,
    pub low_data_rate: bool,
    pub preamble: u16,
    pub explicit_header: bool,
    pub crc: bool,
    pub inverted_iq: bool,
    pub public: bool,
}

impl Signal {
    pub fn uplink(channel: Channel) -> Self {
        Self {
            channel,
            coding_denominator: 5,
            low_data_rate: matches!(
                (channel.spreading_factor, channel.bandwidth_khz),
                (11 | 12, 125) | (12, 250)
            ),
            preamble: 8,
            explicit_header: true,
            crc: true,
            inverted_iq: false,
            public: true,
        }
    }

    pub fn downlink(channel: Channel) -> Self {
        Self { crc: false, inverted_iq: true, ..Self::uplink(channel) }
    }

    fn symbol(&self) -> Duration {
        Duration::from_millis(1 << self.channel.spreading_factor)
            / self.channel.bandwidth_khz.into()
    }

    fn airtime(&self, length: usize) -> Duration {
        let factor = u32::from(self.channel.spreading_factor);
        let bits = (8 * length as u32 + 28 + 16 * u32::from(self.crc)).saturating_sub(4 * factor);
        let symbols = 5 * bits.div_ceil(4 * (factor - 2 * u32::from(self.low_data_rate)));
        self.symbol() * (81 + 4 * symbols) / 4
    }
}

/// To 100 Hz, allowing for a driver that rounds down to a step of 61 Hz.
pub fn frequency_hz(steps: u32, fraction_bits: u32) -> u32 {
    (((u64::from(steps) * 32_000_000) >> fraction_bits) as u32 + 80) / 100 * 100
}

#[derive(Clone, Debug)]
pub struct Uplink {
    pub signal: Signal,
    pub power_dbm: i8,
    pub frame: Vec<u8>,
    pub end: Duration,
}

pub struct Downlink {
    pub signal: Signal,
    pub start: Duration,
    pub received: Received,
}

#[derive(Default)]
pub struct Air {
    pub now: Duration,
    pub uplinks: Vec<Uplink>,
    pub downlinks: Vec<Downlink>,
    /// When each window opened.
    pub windows: Vec<Duration>,
    /// Interrupts that an SX1262 raises in its next window in place of the usual ones, each so long after it opens.
    pub noise: Vec<(Duration, u16)>,
    /// No uplink ever ends.
    pub endless: bool,
}

impl Air {
    /// Returns when the frame will have left.
    pub fn send(&mut self, signal: Signal, power_dbm: i8, frame: &[u8]) -> Duration {
        let end = if self.endless { Duration::MAX } else { self.now + signal.airtime(frame.len()) };
        self.uplinks.push(Uplink { signal, power_dbm, frame: frame.to_vec(), end });
        end
    }

    /// Returns when the window ends, and what it caught. Six symbols of a preamble must fall inside it.
    pub fn listen(
        &mut self,
        signal: Signal,
        warm_up: Duration,
        symbols: u32,
    ) -> (Duration, Option<Received>) {
        let opens = self.now + warm_up;
        let closes = opens + signal.symbol() * symbols;
        self.windows.push(opens);
        let caught = self.downlinks.iter().find(|downlink| {
            let preamble_end = downlink.start + signal.symbol() * 8;
            downlink.signal == signal
                && downlink.start.max(opens) + signal.symbol() * 6 <= preamble_end.min(closes)
        });
        match caught {
            Some(Downlink { start, received, .. }) => {
                (*start + signal.airtime(received.frame.len()), Some(received.clone()))
            }
            None => (closes, None),
        }
    }
}
