//! The gateway's health, and the latest incident once more in case its alerts were lost.

use serde::{Deserialize, Serialize};

use super::bits::{Scale, pack, unpack};
use super::{PayloadError, State};

const MAX_NODES: u8 = 16;
const BACKLOG: Scale = Scale { exponent_bits: 5, mantissa_bits: 3 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heartbeat {
    pub battery_percent: Option<u8>,
    /// From 1 to 16.
    pub nodes: u8,
    pub nodes_in_trouble: u8,
    /// A node code.
    pub first_in_trouble: Option<u8>,
    pub not_storing: bool,
    pub maintenance: bool,
    /// Exact up to 16, then at most an eighth low.
    pub backlog: u64,
    pub latest: Option<State>,
}

impl Heartbeat {
    /// Without `latest`, which adds [`State::BYTES`].
    pub const BYTES: usize = 4;

    pub fn encode(&self) -> Vec<u8> {
        pack(|bits| {
            bits.percent(self.battery_percent);
            bits.flag(self.not_storing);
            bits.number(4, self.nodes.saturating_sub(1));
            bits.number(5, self.nodes_in_trouble.min(MAX_NODES));
            bits.node(6, self.first_in_trouble);
            bits.flag(self.maintenance);
            bits.scaled(BACKLOG, self.backlog);
            if let Some(state) = &self.latest {
                state.pack(bits);
            }
        })
    }

    pub fn decode(payload: &[u8]) -> Result<Self, PayloadError> {
        unpack(payload, |bits| {
            Ok(Self {
                battery_percent: bits.percent("battery")?,
                not_storing: bits.flag()?,
                nodes: bits.number::<u8>(4)? + 1,
                nodes_in_trouble: bits.within(5, "nodes in trouble", 0..=MAX_NODES)?,
                first_in_trouble: bits.node(6)?,
                maintenance: bits.flag()?,
                backlog: bits.scaled(BACKLOG)?,
                latest: (payload.len() > Self::BYTES).then(|| State::unpack(bits)).transpose()?,
            })
        })
    }
}
