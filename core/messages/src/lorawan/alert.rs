//! An incident in the 11 bytes that every region allows at its slowest rate.

use serde::{Deserialize, Serialize};

use super::bits::{Scale, Unpacker, pack, unpack};
use super::{PayloadError, State};
use crate::Incident;

const STRENGTH_TENTHS: Scale = Scale { exponent_bits: 4, mantissa_bits: 4 };
const AGE_S: Scale = Scale { exponent_bits: 4, mantissa_bits: 9 };

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub state: State,
    /// Stops at 15 on the air.
    pub revision: u32,
    pub confidence_percent: Option<u8>,
    /// Sent in tenths up to 3.2, then at most 6% low.
    pub peak_strength: f32,
    /// Since the onset. Exact for 17 minutes, then at most 0.2% low, up to 193 days.
    pub age_s: u64,
}

impl Alert {
    pub const BYTES: usize = 11;

    /// The age is 0: it is known only when the frame leaves.
    pub fn of(incident: &Incident, node_code: u8) -> Self {
        Self {
            state: State::of(incident, node_code),
            revision: incident.revision,
            confidence_percent: incident.confidence.map(|share| (share * 100.0).round() as u8),
            peak_strength: incident.peak_strength,
            age_s: 0,
        }
    }

    pub fn encode(&self) -> [u8; Self::BYTES] {
        let bytes = pack(|bits| {
            self.state.pack(bits);
            bits.number(4, self.revision);
            bits.percent(self.confidence_percent);
            bits.scaled(STRENGTH_TENTHS, (self.peak_strength * 10.0).round() as u64);
            bits.scaled(AGE_S, self.age_s);
        });
        bytes.try_into().expect("the fields add up to 88 bits")
    }

    /// A frame holds one alert or more, end to end.
    pub fn decode_all(payload: &[u8]) -> Result<Vec<Self>, PayloadError> {
        if payload.is_empty() || !payload.len().is_multiple_of(Self::BYTES) {
            return Err(PayloadError::Length);
        }
        payload.chunks(Self::BYTES).map(|alert| unpack(alert, Self::unpack)).collect()
    }

    fn unpack(bits: &mut Unpacker<'_>) -> Result<Self, PayloadError> {
        Ok(Self {
            state: State::unpack(bits)?,
            revision: bits.number(4)?,
            confidence_percent: bits.percent("confidence")?,
            peak_strength: bits.scaled(STRENGTH_TENTHS)? as f32 / 10.0,
            age_s: bits.scaled(AGE_S)?,
        })
    }
}
