//! The part of an incident that both alerts and heartbeats carry.

use serde::{Deserialize, Serialize};

use super::bits::{Packer, Unpacker};
use super::{MAX_NODE_CODE, PayloadError};
use crate::{Id, Incident, Phase};

const PHASES: [Phase; 3] = [Phase::Raised, Phase::Named, Phase::Closed];
const CAUSES: [Cause; 7] = [
    Cause::Spill,
    Cause::Limit,
    Cause::Dead,
    Cause::Stuck,
    Cause::Saturated,
    Cause::Dry,
    Cause::Test,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    /// From 1 to [`MAX_NODE_CODE`].
    pub node: u8,
    /// The high byte of [`Id::epoch`]: the two digits that the written id starts with.
    pub epoch: u8,
    /// The low bits of [`Id::counter`].
    pub counter: u16,
    pub phase: Phase,
    pub cause: Cause,
    pub urgent: bool,
    pub simulated: bool,
    pub after_acid: bool,
    /// From [`substance_code`]; 0 too when the cause is no spill.
    pub substance: u16,
}

/// From `Dead` to `Dry` are the probe faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Spill,
    Limit,
    Dead,
    Stuck,
    Saturated,
    Dry,
    Test,
}

/// A hash of the name, so that a code keeps its meaning across models and gateways with no
/// register. Case, spaces, `_` and `-` make no difference. Only `unknown` is 0.
pub fn substance_code(name: &str) -> u16 {
    let name = name.to_lowercase().replace([' ', '_', '-'], "");
    if name == "unknown" {
        return 0;
    }
    // UTF-16 and small products are what JavaScript computes with exactly.
    let hash = name.encode_utf16().fold(0, |hash, unit| (hash * 16_381 + u32::from(unit)) % 65_521);
    hash as u16 + 1
}

/// [`State::epoch`] and [`State::counter`] of this id.
pub fn shorten(id: Id) -> (u8, u16) {
    ((id.epoch >> 24) as u8, id.counter as u16)
}

impl Cause {
    fn of(incident: &Incident) -> Self {
        match incident.fault.as_deref() {
            None if incident.cause == "limit" => Self::Limit,
            None if incident.is_test() => Self::Test,
            None => Self::Spill,
            Some("stuck") => Self::Stuck,
            Some("saturated") => Self::Saturated,
            Some("dry") => Self::Dry,
            Some(_) => Self::Dead,
        }
    }
}

impl State {
    pub const BYTES: usize = 7;

    pub(super) fn of(incident: &Incident, node: u8) -> Self {
        let (epoch, counter) = shorten(incident.incident);
        Self {
            node,
            epoch,
            counter,
            phase: incident.phase,
            cause: Cause::of(incident),
            urgent: incident.urgent,
            simulated: incident.simulated,
            after_acid: incident.after_acid,
            substance: incident.substance.as_deref().map_or(0, substance_code),
        }
    }

    pub fn is_of(&self, incident: Id) -> bool {
        (self.epoch, self.counter) == shorten(incident)
    }

    pub(super) fn pack(&self, bits: &mut Packer) {
        bits.node(6, Some(self.node));
        bits.number(2, self.phase as u8);
        bits.number(8, self.epoch);
        bits.number(16, self.counter);
        bits.number(3, self.cause as u8);
        bits.flag(self.urgent);
        bits.flag(self.simulated);
        bits.flag(self.after_acid);
        bits.number(2, 0u8);
        bits.number(16, self.substance);
    }

    pub(super) fn unpack(bits: &mut Unpacker<'_>) -> Result<Self, PayloadError> {
        let node = bits.within(6, "node", 1..=MAX_NODE_CODE)?;
        let phase = bits.one_of(2, "phase", &PHASES)?;
        let (epoch, counter) = (bits.number(8)?, bits.number(16)?);
        let cause = bits.one_of(3, "cause", &CAUSES)?;
        let (urgent, simulated, after_acid) = (bits.flag()?, bits.flag()?, bits.flag()?);
        let _spare: u8 = bits.number(2)?;
        let substance = bits.number(16)?;
        Ok(Self { node, epoch, counter, phase, cause, urgent, simulated, after_acid, substance })
    }
}
