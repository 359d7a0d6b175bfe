//! The few things that can be asked of a gateway over the air.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::PayloadError;
use super::bits::{Packer, Unpacker, pack, refuse, unpack};

const HEARTBEAT_MINUTES: RangeInclusive<u16> = 5..=1440;
const MAX_SENSITIVITY_TENTHS: u8 = 100;
const MAX_MAINTENANCE_MINUTES: u8 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Downlink {
    /// Must be higher than the last one applied, so that a replay does nothing.
    pub serial: u32,
    pub command: Command,
}

/// A `node` is a node code, and `None` means every node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// From 5 to 1440, or 0 for the configured pace.
    HeartbeatEvery { minutes: u16 },
    /// From 1 to 100, or 0 for the configured sensitivity.
    Sensitivity { node: Option<u8>, tenths: u8 },
    /// At most 60; 0 ends it.
    Maintenance { node: Option<u8>, minutes: u8 },
    /// Learn the baseline again.
    Rebaseline { node: Option<u8> },
    /// Connect by cellular now.
    Connect,
}

impl Downlink {
    pub fn encode(&self) -> Vec<u8> {
        pack(|bits| {
            bits.number(32, self.serial);
            self.command.pack(bits);
        })
    }

    pub fn decode(payload: &[u8]) -> Result<Self, PayloadError> {
        unpack(payload, |bits| {
            Ok(Self { serial: bits.number(32)?, command: Command::unpack(bits)? })
        })
    }
}

impl Command {
    fn pack(self, bits: &mut Packer) {
        match self {
            Self::HeartbeatEvery { minutes } => {
                let (least, most) = HEARTBEAT_MINUTES.into_inner();
                bits.number(8, 1u8);
                bits.number(16, if minutes == 0 { 0 } else { minutes.clamp(least, most) });
            }
            Self::Sensitivity { node, tenths } => {
                bits.number(8, 2u8);
                bits.node(8, node);
                bits.number(8, tenths.min(MAX_SENSITIVITY_TENTHS));
            }
            Self::Maintenance { node, minutes } => {
                bits.number(8, 3u8);
                bits.node(8, node);
                bits.number(8, minutes.min(MAX_MAINTENANCE_MINUTES));
            }
            Self::Rebaseline { node } => {
                bits.number(8, 4u8);
                bits.node(8, node);
            }
            Self::Connect => bits.number(8, 5u8),
        }
    }

    fn unpack(bits: &mut Unpacker<'_>) -> Result<Self, PayloadError> {
        Ok(match bits.number::<u8>(8)? {
            1 => match bits.number(16)? {
                minutes if minutes == 0 || HEARTBEAT_MINUTES.contains(&minutes) => {
                    Self::HeartbeatEvery { minutes }
                }
                minutes => return Err(refuse("minutes between heartbeats", minutes)),
            },
            2 => Self::Sensitivity {
                node: bits.node(8)?,
                tenths: bits.within(8, "tenths of sensitivity", 0..=MAX_SENSITIVITY_TENTHS)?,
            },
            3 => Self::Maintenance {
                node: bits.node(8)?,
                minutes: bits.within(8, "minutes of maintenance", 0..=MAX_MAINTENANCE_MINUTES)?,
            },
            4 => Self::Rebaseline { node: bits.node(8)? },
            5 => Self::Connect,
            other => return Err(refuse("command", other)),
        })
    }
}
