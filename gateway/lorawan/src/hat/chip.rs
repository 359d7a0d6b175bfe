//! What differs between the chips, where `lora-phy` leaves it out or gets it wrong.

use std::fmt;

use lora_modulation::{Bandwidth, BaseBandModulationParams};
use lora_phy::mod_params::RadioError as Fault;
use serde::Deserialize;

use super::port::Port;

mod sx1262 {
    pub const CLEAR_IRQ_STATUS: u8 = 0x02;
    pub const SET_DIO_IRQ_PARAMS: u8 = 0x08;
    pub const GET_IRQ_STATUS: u8 = 0x12;
    pub const READ_REGISTER: u8 = 0x1D;
    pub const SET_SLEEP: u8 = 0x84;
    pub const GET_STATUS: u8 = 0xC0;

    pub const SYNC_WORD: u16 = 0x0740;

    pub const TX_DONE: u16 = 1 << 0;
    pub const RX_DONE: u16 = 1 << 1;
    pub const HEADER_ERROR: u16 = 1 << 5;
    pub const TIMEOUT: u16 = 1 << 9;
}

mod sx1276 {
    pub const WRITE: u8 = 0x80;

    pub const OP_MODE: u8 = 0x01;
    pub const MODEM_CONFIG_3: u8 = 0x26;
    pub const IF_FREQ: u8 = 0x2F;
    pub const DETECT_OPTIMIZE: u8 = 0x31;
    pub const HIGH_BANDWIDTH_1: u8 = 0x36;
    pub const HIGH_BANDWIDTH_2: u8 = 0x3A;
    pub const VERSION: u8 = 0x42;

    pub const LOW_DATA_RATE: u8 = 1 << 3;
    pub const AUTOMATIC_IF: u8 = 1 << 7;
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Chip {
    Sx1262,
    Sx1276,
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sx1262 => "SX1262",
            Self::Sx1276 => "SX1276",
        })
    }
}

impl Chip {
    /// The drivers take a bus of zeros for a chip, and one of them panics on a bus of ones.
    pub(super) fn answers(self, port: &Port) -> Result<bool, Fault> {
        match self {
            Self::Sx1262 => {
                // Any command wakes the chip, and is lost.
                port.command([sx1262::GET_STATUS, 0])?;
                let [page, offset] = sx1262::SYNC_WORD.to_be_bytes();
                let [.., high, low] =
                    port.command([sx1262::READ_REGISTER, page, offset, 0, 0, 0])?;
                Ok(matches!(u16::from_be_bytes([high, low]), 0x1424 | 0x3444))
            }
            Self::Sx1276 => Ok(port.command([sx1276::VERSION, 0])?[1] == 0x12),
        }
    }

    /// Stops whatever the chip is doing, a transmission above all, and puts it to sleep.
    pub(super) fn halt(self, port: &Port) -> Result<(), Fault> {
        port.reset_chip()?;
        port.exchange(&mut match self {
            Self::Sx1262 => [sx1262::SET_SLEEP, 0],
            Self::Sx1276 => [sx1276::WRITE | sx1276::OP_MODE, 0],
        })
    }

    /// The nearest power that the driver sets rightly. It overflows below 0 dBm, gives 22 dBm for 21 on an SX1262,
    /// and gives 7 dBm for 20 on an SX1276.
    pub(super) fn usable_power(self, dbm: i8, tx_boost: bool) -> i8 {
        match self {
            Self::Sx1262 if dbm == 21 => 20,
            Self::Sx1262 => dbm.clamp(0, 22),
            Self::Sx1276 if tx_boost => dbm.clamp(2, 17),
            Self::Sx1276 => dbm.clamp(0, 14),
        }
    }

    /// Mends what the driver has just set up for an uplink or a window.
    pub(super) fn correct(
        self,
        port: &Port,
        modulation: &BaseBandModulationParams,
    ) -> Result<(), Fault> {
        match self {
            Self::Sx1262 => {
                // Only what ends an operation may raise DIO1. Woken by a preamble, the driver can lose the time-out.
                use sx1262::*;
                let [high, low] = (TX_DONE | RX_DONE | HEADER_ERROR | TIMEOUT).to_be_bytes();
                port.command([SET_DIO_IRQ_PARAMS, 0xFF, 0xFF, high, low, 0, 0, 0, 0])?;
            }
            Self::Sx1276 => {
                use sx1276::*;
                let set_bit = |register, bit: u8, on| {
                    let [_, value] = port.command([register, 0])?;
                    port.command([WRITE | register, if on { value | bit } else { value & !bit }])
                };
                // The driver rounds SF11's symbol down to 16 ms and leaves this off, which no network can decode.
                set_bit(MODEM_CONFIG_3, LOW_DATA_RATE, modulation.ldro)?;
                // Erratum 2.3, of which the driver does half: the IF is automatic at 500 kHz, and set by hand below.
                let wide = modulation.bw == Bandwidth::_500KHz;
                set_bit(DETECT_OPTIMIZE, AUTOMATIC_IF, wide)?;
                // Erratum 2.1: full sensitivity at 500 kHz, which every US915 and AU915 downlink uses.
                port.command([WRITE | HIGH_BANDWIDTH_1, if wide { 0x02 } else { 0x03 }])?;
                if wide {
                    port.command([WRITE | HIGH_BANDWIDTH_2, 0x64])?;
                } else {
                    port.command([WRITE | IF_FREQ, 0x40, 0x00])?;
                }
            }
        }
        Ok(())
    }

    /// Ends a window in which an SX1262 heard something but no frame. The driver would clear the flags and wait on.
    pub(super) fn screen_interrupt(self, port: &Port) -> Result<(), Fault> {
        if self == Self::Sx1262 {
            let [.., high, low] = port.command([sx1262::GET_IRQ_STATUS, 0, 0, 0])?;
            let flags = u16::from_be_bytes([high, low]);
            if flags != 0 && flags & (sx1262::TX_DONE | sx1262::RX_DONE) == 0 {
                port.command([sx1262::CLEAR_IRQ_STATUS, high, low])?;
                return Err(Fault::ReceiveTimeout);
            }
        }
        Ok(())
    }
}
