//! The regional parameters (RP002-1.0.4). The stack's own tables have errors, and are never consulted.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::Channel;

/// Repeater-compatible networks allow no more, whatever the rate.
const LARGEST_PAYLOAD: usize = 222;
/// The header, port and integrity code around a payload.
pub const OVERHEAD: usize = 13;
pub const JOIN_REQUEST_BYTES: usize = 23;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Region {
    #[serde(rename = "EU868")]
    Eu868,
    #[serde(rename = "US915")]
    Us915,
    #[serde(rename = "AU915")]
    Au915,
    #[serde(rename = "IN865")]
    In865,
    #[serde(rename = "AS923-1")]
    As923,
}

impl std::fmt::Display for Region {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A region, and how it is used here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub region: Region,
    /// 1 to 8: which eight of the 64 channels of US915 and AU915 the network listens on.
    pub sub_band: u8,
    /// Whether frames may last only 400 ms in AU915 and AS923, which depends on the country.
    pub dwell_limit: bool,
    pub antenna_gain_db: i8,
}

impl Plan {
    pub fn has_fixed_channels(&self) -> bool {
        matches!(self.region, Region::Us915 | Region::Au915)
    }

    pub fn spreading_factors(&self) -> RangeInclusive<u8> {
        7..=if self.has_dwell_limit() { 10 } else { 12 }
    }

    /// MAC answers in the header count against it.
    pub fn largest_payload(&self, spreading_factor: u8) -> usize {
        match (spreading_factor, self.has_dwell_limit()) {
            (7, _) | (8, false) => LARGEST_PAYLOAD,
            (8, true) => 125,
            (9, true) => 53,
            (10, true) => 11,
            (9, false) => 115,
            (10..=12, false) => 51,
            _ => 0,
        }
    }

    pub fn power_dbm(&self) -> i8 {
        let eirp_dbm: i8 =
            if matches!(self.region, Region::Eu868 | Region::As923) { 16 } else { 30 };
        eirp_dbm.saturating_sub(self.antenna_gain_db).min(20)
    }

    /// The channels that every network of the region listens on.
    pub fn default_frequencies(&self) -> Vec<u32> {
        let sub_band = |first_hz: u32| {
            Vec::from_iter((0..8).map(|n| first_hz + (self.first_channel() + n) * 200_000))
        };
        match self.region {
            Region::Eu868 => vec![868_100_000, 868_300_000, 868_500_000],
            Region::In865 => vec![865_062_500, 865_402_500, 865_985_000],
            Region::As923 => vec![923_200_000, 923_400_000],
            Region::Us915 => sub_band(902_300_000),
            Region::Au915 => sub_band(915_200_000),
        }
    }

    /// Whether a channel that the network offers lies in the band, and in Europe in a part that allows 1%.
    pub(crate) fn allows(&self, frequency_hz: u32) -> bool {
        let bands_khz: &[(u32, u32)] = match self.region {
            Region::Eu868 => &[(865_000, 868_600), (869_700, 870_000)],
            Region::In865 => &[(865_000, 867_000)],
            Region::As923 => &[(915_000, 928_000)],
            Region::Us915 | Region::Au915 => {
                return self.default_frequencies().contains(&frequency_hz);
            }
        };
        bands_khz
            .iter()
            .any(|(low, high)| (low * 1000 + 62_500..=high * 1000 - 62_500).contains(&frequency_hz))
    }

    pub(crate) fn first_channel(&self) -> u32 {
        u32::from(self.sub_band - 1) * 8
    }

    pub(crate) fn first_window(&self, uplink: Channel, rate_offset: u8) -> Channel {
        let slower = uplink.spreading_factor + rate_offset;
        if self.has_fixed_channels() {
            let index = self
                .default_frequencies()
                .iter()
                .position(|&hz| hz == uplink.frequency_hz)
                .unwrap_or(0);
            let frequency_hz = 923_300_000 + index as u32 * 600_000;
            return Channel { frequency_hz, spreading_factor: slower.min(12), bandwidth_khz: 500 };
        }
        // In Asia and India the offsets 6 and 7 stand for one and two rates faster.
        let shifted =
            if rate_offset > 5 { uplink.spreading_factor - (rate_offset - 5) } else { slower };
        Channel { spreading_factor: shifted.clamp(7, *self.spreading_factors().end()), ..uplink }
    }

    /// A rate that the region does not have gives its default.
    pub fn second_window(&self, rate: Option<u8>) -> Channel {
        let (frequency_hz, default_rate) = match self.region {
            Region::Eu868 => (869_525_000, 0),
            Region::In865 => (866_550_000, 2),
            Region::As923 => (923_200_000, 2),
            Region::Us915 | Region::Au915 => (923_300_000, 8),
        };
        let rate = rate.filter(|rate| self.downlink_rates().contains(rate)).unwrap_or(default_rate);
        let bandwidth_khz = if self.has_fixed_channels() { 500 } else { 125 };
        Channel {
            frequency_hz,
            spreading_factor: 12 - (rate - self.downlink_rates().start()),
            bandwidth_khz,
        }
    }

    pub fn downlink_rates(&self) -> RangeInclusive<u8> {
        if self.has_fixed_channels() { 8..=13 } else { 0..=5 }
    }

    fn has_dwell_limit(&self) -> bool {
        self.region == Region::Us915
            || (self.dwell_limit && matches!(self.region, Region::Au915 | Region::As923))
    }
}

/// How long an uplink of so many bytes, all included, is on the air.
pub fn airtime_us(spreading_factor: u8, frame_bytes: usize) -> u32 {
    use lora_modulation::{Bandwidth, BaseBandModulationParams, CodingRate, SpreadingFactor::*};
    let factor = [_7, _8, _9, _10, _11, _12][usize::from(spreading_factor.clamp(7, 12) - 7)];
    let modulation = BaseBandModulationParams::new(factor, Bandwidth::_125KHz, CodingRate::_4_5);
    modulation.time_on_air_us(Some(8), true, frame_bytes.try_into().unwrap_or(u8::MAX))
}
