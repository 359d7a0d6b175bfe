//! All that a device must remember to go on talking to its network. The stack's own session lacks half of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Plan;

/// The stack has room for eight answers, and one may be for the receive delay.
const MOST_MASK_ANSWERS: u8 = 7;
const LINK_CHECK: u8 = 0x02;
const LINK_ADR: u8 = 0x03;
const RX_TIMING: u8 = 0x08;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key(pub [u8; 16]);

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

/// For joining over the air.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Credentials {
    pub dev_eui: u64,
    pub join_eui: u64,
    pub app_key: Key,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    pub address: u32,
    pub network_key: Key,
    pub app_key: Key,
    /// No downlink with a lower counter is believed.
    pub next_downlink: u32,
    pub rx_delay_s: u8,
    pub rx1_offset: u8,
    pub rx2_rate: Option<u8>,
    /// From the join-accept, after the region's own. Zero is an empty place.
    pub more_frequencies: Vec<u32>,
    /// One bit for each channel, in that order.
    pub mask: u16,
    pub owed: Owed,
}

/// What the next uplinks owe the network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owed {
    pub mask_answers: u8,
    /// Repeated until the next downlink.
    pub timing_answer: bool,
    pub acknowledgement: bool,
}

impl Owed {
    pub fn bytes(&self) -> usize {
        2 * usize::from(self.mask_answers) + usize::from(self.timing_answer)
    }

    /// Takes out what fits in `room` bytes, for a frame that is about to leave.
    pub fn take(&mut self, room: usize) -> Owed {
        let mask_answers = self.mask_answers.min((room / 2).try_into().unwrap_or(u8::MAX));
        let timing_answer = self.timing_answer && room > 2 * usize::from(mask_answers);
        self.mask_answers -= mask_answers;
        Owed {
            mask_answers,
            timing_answer,
            acknowledgement: std::mem::take(&mut self.acknowledgement),
        }
    }
}

impl Session {
    pub fn new(address: u32, network_key: Key, app_key: Key) -> Self {
        let (more_frequencies, owed) = (Vec::new(), Owed::default());
        let (next_downlink, rx_delay_s, rx1_offset, rx2_rate, mask) = (0, 1, 0, None, u16::MAX);
        Self {
            address,
            network_key,
            app_key,
            next_downlink,
            rx_delay_s,
            rx1_offset,
            rx2_rate,
            more_frequencies,
            mask,
            owed,
        }
    }

    /// Never empty: a mask that leaves nothing is passed over.
    pub fn frequencies(&self, plan: &Plan) -> Vec<u32> {
        let all =
            plan.default_frequencies().into_iter().chain(self.more_frequencies.iter().copied());
        let enabled =
            all.zip(0..16).filter(|&(hz, index)| self.mask >> index & 1 == 1 && plan.allows(hz));
        let enabled = Vec::from_iter(enabled.map(|(hz, _)| hz));
        if enabled.is_empty() { plan.default_frequencies() } else { enabled }
    }

    /// Obeys the commands up to the first that is unknown or cut short. Gives the margin of a link check.
    pub(crate) fn obey(&mut self, mut commands: &[u8], plan: &Plan) -> Option<u8> {
        let mut margin_db = None;
        while let Some((&id, rest)) = commands.split_first() {
            let length = match id {
                0x06 => 0,
                0x04 | RX_TIMING | 0x09 => 1,
                LINK_CHECK => 2,
                LINK_ADR | 0x05 | 0x0a => 4,
                0x07 | 0x0d => 5,
                _ => break,
            };
            let Some((arguments, rest)) = rest.split_at_checked(length) else { break };
            match (id, arguments) {
                (LINK_CHECK, &[margin, _]) => margin_db = Some(margin),
                (RX_TIMING, &[delay]) => {
                    (self.rx_delay_s, self.owed.timing_answer) = ((delay & 15).max(1), true)
                }
                (LINK_ADR, &[_, low, high, redundancy]) => {
                    self.set_mask(u16::from_le_bytes([low, high]), redundancy >> 4 & 7, plan);
                    self.owed.mask_answers = (self.owed.mask_answers + 1).min(MOST_MASK_ANSWERS);
                }
                _ => {}
            }
            commands = rest;
        }
        margin_db
    }

    fn set_mask(&mut self, mask: u16, control: u8, plan: &Plan) {
        let first = plan.first_channel();
        self.mask = match (plan.has_fixed_channels(), control) {
            (false, 0) => mask,
            (_, 6) => u16::MAX,
            (true, 7) => 0,
            (true, 5) => 0xff * (mask >> (first / 8) & 1),
            (true, block) if u32::from(block) == first / 16 => mask >> (first % 16) & 0xff,
            _ => self.mask,
        };
    }
}
