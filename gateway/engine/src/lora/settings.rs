//! What the LoRaWAN link needs of the configuration.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use spillwatch_lorawan::{Credentials, Plan, Session};

use crate::store::record;

#[derive(Clone, Debug)]
pub struct LoraSettings {
    pub plan: Plan,
    pub activation: Activation,
    /// Within the plan's.
    pub spreading_factors: RangeInclusive<u8>,
    /// Keep to The Things Network's 30 s and ten downlinks a day, and not only to the law.
    pub fair_use: bool,
    /// The budget can make it longer.
    pub heartbeat_every: Duration,
    /// Obey commands.
    pub downlinks: bool,
    /// By node name.
    pub node_codes: BTreeMap<String, u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Activation {
    Otaa(Credentials),
    Abp(Session),
}

impl Activation {
    pub(super) fn credentials(&self) -> Option<Credentials> {
        if let Activation::Otaa(credentials) = self { Some(*credentials) } else { None }
    }
}

impl LoraSettings {
    /// For a fixed session only the address counts, so that a mistyped key, once put right, restarts no counter.
    pub(super) fn fingerprint(&self) -> u32 {
        match &self.activation {
            Activation::Otaa(credentials) => {
                record::checksum(&record::encode(&(credentials, self.plan.region)))
            }
            Activation::Abp(session) => session.address,
        }
    }
}
