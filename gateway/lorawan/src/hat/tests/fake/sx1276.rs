//! An SX1276, by its register map. It panics at what the datasheet forbids.

use std::time::Duration;

use super::air::{Air, Signal, frequency_hz};
use super::{Line, Mode, Silicon};
use crate::Channel;

const FIFO: usize = 0x00;
const OP_MODE: usize = 0x01;
const FIFO_POINTER: usize = 0x0D;
const IRQ_MASK: usize = 0x11;
const IRQ_FLAGS: usize = 0x12;

const LORA: u8 = 0x80;
const TX_DONE: u8 = 0x08;
const RX_DONE: u8 = 0x40;
const RX_TIMEOUT: u8 = 0x80;

const AFTER_RESET: [(usize, u8); 12] = [
    (OP_MODE, 0x09),
    (0x0E, 0x80),
    (0x1D, 0x72),
    (0x1E, 0x70),
    (0x1F, 0x64),
    (0x21, 0x08),
    (0x2F, 0x20),
    (0x31, 0xC3),
    (0x33, 0x27),
    (0x39, 0x12),
    (0x42, 0x12),
    (0x4D, 0x84),
];

pub struct Sx1276 {
    antenna_on_boost: bool,
    ready: Duration,
    registers: [u8; 128],
    fifo: [u8; 256],
    coming: Option<(Duration, u8)>,
}

impl Sx1276 {
    pub fn new(antenna_on_boost: bool) -> Self {
        let mut registers = [0; 128];
        for (address, value) in AFTER_RESET {
            registers[address] = value;
        }
        Self { antenna_on_boost, ready: Duration::ZERO, registers, fifo: [0; 256], coming: None }
    }

    fn signal(&self, inverted_iq: bool) -> Signal {
        let at = &self.registers;
        assert_ne!(at[OP_MODE] & LORA, 0, "the modem must be LoRa");
        assert_eq!(at[0x3B], if inverted_iq { 0x19 } else { 0x1D }, "both IQ registers must agree");
        Signal {
            channel: Channel {
                frequency_hz: frequency_hz(
                    u32::from_be_bytes([0, at[0x06], at[0x07], at[0x08]]),
                    19,
                ),
                spreading_factor: at[0x1E] >> 4,
                bandwidth_khz: 125 << ((at[0x1D] >> 4) - 7),
            },
            coding_denominator: 4 + (at[0x1D] >> 1 & 7),
            low_data_rate: at[0x26] & 8 != 0,
            preamble: u16::from_be_bytes([at[0x20], at[0x21]]),
            explicit_header: at[0x1D] & 1 == 0,
            crc: at[0x1E] & 4 != 0,
            inverted_iq,
            public: at[0x39] == 0x34,
        }
    }

    fn send(&self, air: &mut Air) -> (Duration, u8) {
        let at = &self.registers;
        let level = (at[0x09] & 15) as i8;
        assert_eq!(
            at[0x09] & 0x80 != 0,
            self.antenna_on_boost,
            "the power goes to a pin with no antenna"
        );
        let power_dbm = match (self.antenna_on_boost, at[0x4D]) {
            (true, 0x87) => level + 5,
            (true, _) => level + 2,
            (false, _) => ((108 + 6 * (at[0x09] >> 4)) / 10) as i8 - 15 + level,
        };
        let frame = &self.fifo[at[0x0E].into()..][..at[0x22].into()];
        (air.send(self.signal(at[0x33] & 1 == 0), power_dbm, frame), TX_DONE)
    }

    fn listen(&mut self, air: &mut Air) -> (Duration, u8) {
        let signal = self.signal(self.registers[0x33] & 0x40 != 0);
        let at = &mut self.registers;
        match signal.channel.bandwidth_khz {
            500 => assert_eq!(
                [at[0x31] & 0x80, at[0x36], at[0x3A]],
                [0x80, 2, 0x64],
                "the errata must be followed"
            ),
            _ => assert_eq!(
                [at[0x31] & 0x80, at[0x2F], at[0x30], at[0x36]],
                [0, 0x40, 0, 3],
                "the errata must be followed"
            ),
        }
        let (end, heard) =
            air.listen(signal, Duration::ZERO, u16::from_be_bytes([at[0x1E] & 3, at[0x1F]]).into());
        let Some(heard) = heard else { return (end, RX_TIMEOUT) };
        self.fifo[at[0x0F].into()..][..heard.frame.len()].copy_from_slice(&heard.frame);
        at[0x10] = at[0x0F];
        at[0x13] = heard.frame.len() as u8;
        at[0x19] = (4 * heard.snr_db) as u8;
        // As the datasheet has it for a frame below the noise.
        at[0x1A] = (heard.rssi_dbm + 157 - i16::from(heard.snr_db)) as u8;
        (end, RX_DONE)
    }

    fn set_mode(&mut self, value: u8, air: &mut Air) {
        let modem =
            if self.mode() == Mode::Asleep { value } else { self.registers[OP_MODE] } & LORA;
        self.registers[OP_MODE] = modem | value & !LORA;
        self.coming = match self.mode() {
            Mode::Sending => Some(self.send(air)),
            Mode::Receiving => Some(self.listen(air)),
            Mode::Asleep | Mode::Standby => None,
        };
    }

    fn next_in_fifo(&mut self) -> &mut u8 {
        assert_ne!(self.mode(), Mode::Asleep, "the FIFO is off in sleep");
        let pointer = self.registers[FIFO_POINTER];
        self.registers[FIFO_POINTER] = pointer.wrapping_add(1);
        &mut self.fifo[usize::from(pointer)]
    }
}

impl Silicon for Sx1276 {
    fn reset(&mut self, now: Duration) {
        *self = Self { ready: now + Duration::from_millis(5), ..Self::new(self.antenna_on_boost) };
    }

    fn exchange(&mut self, bytes: &mut [u8], air: &mut Air) {
        assert!(air.now >= self.ready, "the chip was used too soon after a reset");
        let (write, first) = (bytes[0] & 0x80 != 0, usize::from(bytes[0] & 0x7F));
        for (offset, byte) in bytes[1..].iter_mut().enumerate() {
            match (write, if first == FIFO { FIFO } else { first + offset }) {
                (true, FIFO) => *self.next_in_fifo() = *byte,
                (false, FIFO) => *byte = *self.next_in_fifo(),
                (true, OP_MODE) => self.set_mode(*byte, air),
                (true, IRQ_FLAGS) => self.registers[IRQ_FLAGS] &= !*byte,
                (true, address) => self.registers[address] = *byte,
                (false, address) => *byte = self.registers[address],
            }
        }
    }

    fn advance(&mut self, now: Duration) {
        if let Some((_, flag)) = self.coming.take_if(|(time, _)| *time <= now) {
            self.registers[IRQ_FLAGS] |= flag & !self.registers[IRQ_MASK];
            self.registers[OP_MODE] = LORA | 1;
        }
    }

    fn level(&self, line: Line, _: Duration) -> bool {
        let mapping = self.registers[0x40];
        let shown = match line {
            Line::Dio0 => [RX_DONE, TX_DONE, 0, 0][usize::from(mapping >> 6)],
            Line::Dio1 => [RX_TIMEOUT, 0, 0, 0][usize::from(mapping >> 4 & 3)],
            Line::Busy => panic!("an SX1276 has no BUSY"),
        };
        self.registers[IRQ_FLAGS] & shown != 0
    }

    fn mode(&self) -> Mode {
        match self.registers[OP_MODE] & 7 {
            0 => Mode::Asleep,
            1 => Mode::Standby,
            3 => Mode::Sending,
            6 => Mode::Receiving,
            other => panic!("mode {other} is not expected"),
        }
    }
}
