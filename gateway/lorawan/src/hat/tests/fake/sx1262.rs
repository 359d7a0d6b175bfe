//! An SX1262, by its command set. It panics at what the datasheet forbids.

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use super::air::{Air, Signal, frequency_hz};
use super::{Line, Mode, Silicon};
use crate::{Channel, Received};

pub const PREAMBLE_DETECTED: u16 = 0x004;
pub const HEADER_ERROR: u16 = 0x020;
pub const TIMEOUT: u16 = 0x200;
const TX_DONE: u16 = 0x001;
const RX_DONE: u16 = 0x002;
const HEADER_VALID: u16 = 0x010;

const BUSY_RISES_AFTER: Duration = Duration::from_nanos(600);

#[derive(Default)]
pub struct Sx1262 {
    /// The code for the supply that the board's TCXO needs. None on a board with a crystal.
    tcxo: Option<u8>,
    mode: Mode,
    busy: std::ops::Range<Duration>,
    /// The last arguments of each command that only stores them.
    settings: BTreeMap<u8, Vec<u8>>,
    registers: BTreeMap<u16, u8>,
    buffer: Vec<u8>,
    heard: Option<Received>,
    flags: u16,
    coming: Vec<(Duration, u16)>,
}

impl Sx1262 {
    pub fn new(tcxo: Option<u8>) -> Self {
        Self {
            tcxo,
            registers: [(0x0740, 0x14), (0x0741, 0x24), (0x0736, 0x0D)].into(),
            ..Self::default()
        }
    }

    fn word(&self, command: u8, at: usize) -> u16 {
        self.settings
            .get(&command)
            .map_or(0, |bytes| u16::from_be_bytes([bytes[at], bytes[at + 1]]))
    }

    fn signal(&self) -> Signal {
        assert_eq!(self.settings[&0x8A], [1], "the packet type must be LoRa");
        assert_eq!(self.settings[&0x9D], [1], "DIO2 must drive the antenna switch");
        assert_eq!(
            self.settings.get(&0x97).map(|supply| supply[0]),
            self.tcxo,
            "the oscillator would not start"
        );
        let (modulation, packet) = (&self.settings[&0x8B], &self.settings[&0x8C]);
        assert_eq!(
            self.registers[&0x0736] & 4 == 0,
            packet[5] == 1,
            "the IQ erratum must be followed"
        );
        Signal {
            channel: Channel {
                frequency_hz: frequency_hz(
                    u32::from_be_bytes(self.settings[&0x86][..].try_into().unwrap()),
                    25,
                ),
                spreading_factor: modulation[0],
                bandwidth_khz: 125 << (modulation[1] - 4),
            },
            coding_denominator: 4 + modulation[2],
            low_data_rate: modulation[3] == 1,
            preamble: self.word(0x8C, 0),
            explicit_header: packet[2] == 0,
            crc: packet[4] == 1,
            inverted_iq: packet[5] == 1,
            public: [self.registers[&0x0740], self.registers[&0x0741]] == [0x34, 0x44],
        }
    }

    /// Each of the datasheet's amplifier settings gives its rated power when asked for 22 dBm.
    fn power_dbm(&self) -> i8 {
        let rated = match self.settings[&0x95][..] {
            [4, 7, 0, 1] => 22,
            [3, 5, 0, 1] => 20,
            [2, 3, 0, 1] => 17,
            [2, 2, 0, 1] => 14,
            ref other => panic!("{other:?} is no amplifier setting"),
        };
        rated - 22 + self.settings[&0x8E][0] as i8
    }

    fn listen(&mut self, air: &mut Air) {
        let warm_up = self.tcxo.map_or(Duration::ZERO, |_| {
            Duration::from_micros(self.word(0x97, 2).into()) * 1000 / 64
        });
        let (end, heard) = air.listen(self.signal(), warm_up, self.settings[&0xA0][0].into());
        self.coming = match &heard {
            _ if !air.noise.is_empty() => {
                air.noise.drain(..).map(|(after, flags)| (air.now + after, flags)).collect()
            }
            Some(_) => vec![
                (end - Duration::from_millis(3), PREAMBLE_DETECTED | HEADER_VALID),
                (end, RX_DONE),
            ],
            None => vec![(end, TIMEOUT)],
        };
        self.heard = heard;
        self.mode = Mode::Receiving;
    }

    /// Returns the data with which the answer ends.
    fn obey(&mut self, sent: &[u8], air: &mut Air) -> Vec<u8> {
        let address = |high, low| u16::from_be_bytes([high, low])..;
        match *sent {
            [0x0D, high, low, ref values @ ..] => {
                self.registers.extend(address(high, low).zip(values.iter().copied()))
            }
            [0x1D, high, low, _, ref room @ ..] => {
                return address(high, low)
                    .take(room.len())
                    .map(|at| *self.registers.get(&at).unwrap_or(&0))
                    .collect();
            }
            [0x0E, 0, ref frame @ ..] => self.buffer = frame.to_vec(),
            [0x1E, 0, _, ..] => return self.heard.clone().unwrap().frame,
            [0x12, _, _, _] => return self.flags.to_be_bytes().into(),
            [0x02, high, low] => self.flags &= !u16::from_be_bytes([high, low]),
            [0x13, _, _, _] => return vec![self.heard.as_ref().unwrap().frame.len() as u8, 0],
            [0x14, _, _, _, _] => {
                let Received { rssi_dbm, snr_db, .. } = self.heard.as_ref().unwrap();
                return vec![(-2 * rssi_dbm) as u8, (4 * snr_db) as u8, 0];
            }
            [0x80, 0] => (self.mode, self.coming) = (Mode::Standby, Vec::new()),
            [0x84, 0] => {
                assert_eq!(self.mode, Mode::Standby, "sleep is reached from standby");
                *self = Self { mode: Mode::Asleep, ..Self::new(self.tcxo) };
            }
            [0x83, 0, 0, 0] => {
                let frame = &self.buffer[..self.settings[&0x8C][3].into()];
                self.coming = vec![(air.send(self.signal(), self.power_dbm(), frame), TX_DONE)];
                self.mode = Mode::Sending;
            }
            [0x82, 0, 0, 0] => self.listen(air),
            [0xC0 | 0x07 | 0x89 | 0x98, ..] => {}
            [
                command @ (0x08
                | 0x86
                | 0x8A..=0x8C
                | 0x8E
                | 0x8F
                | 0x95
                | 0x97
                | 0x9D
                | 0x9F
                | 0xA0),
                ref values @ ..,
            ] => {
                self.settings.insert(command, values.to_vec());
            }
            _ => panic!("unknown command {sent:02X?}"),
        }
        Vec::new()
    }
}

impl Silicon for Sx1262 {
    fn reset(&mut self, now: Duration) {
        *self = Self { busy: now..now + Duration::from_micros(3500), ..Self::new(self.tcxo) };
    }

    fn exchange(&mut self, bytes: &mut [u8], air: &mut Air) {
        if self.mode == Mode::Asleep {
            return self.reset(air.now);
        }
        assert!(air.now >= self.busy.end, "{bytes:02X?} was sent while the chip was busy");
        let work =
            Duration::from_micros(if matches!(bytes[0], 0x89 | 0x98) { 15_000 } else { 120 });
        self.busy = air.now + BUSY_RISES_AFTER..air.now + work;
        let answer = self.obey(bytes, air);
        let (status, data) = bytes.split_at_mut(bytes.len() - answer.len());
        status.fill(0xA2);
        data.copy_from_slice(&answer);
    }

    fn advance(&mut self, now: Duration) {
        for (time, flags) in mem::take(&mut self.coming) {
            if time > now {
                self.coming.push((time, flags));
                continue;
            }
            self.flags |= flags & self.word(0x08, 0);
            if flags & (TX_DONE | RX_DONE | TIMEOUT) != 0 {
                self.mode = Mode::Standby;
            }
        }
    }

    fn level(&self, line: Line, now: Duration) -> bool {
        match line {
            Line::Busy => self.mode == Mode::Asleep || self.busy.contains(&now),
            Line::Dio1 => self.flags & self.word(0x08, 2) != 0,
            Line::Dio0 => panic!("an SX1262 has no DIO0"),
        }
    }

    fn mode(&self) -> Mode {
        self.mode
    }
}
