//! A node on virtual time, with one channel in water and a gateway whose power and words a test controls.

pub mod c;
mod node;

use std::ops::Range;

use spillwatch_node::Identity;
use spillwatch_wire::{
    Address, Channel, Deframer, Frame, GAP, Message, Orders, Reset, Sample, Status,
};

pub use node::{Language, Node};

pub const ADDRESS: Address = Address { board: 0x00c0_ffee, boot: 7 };
pub const SECOND: u64 = 1000;
pub const MINUTE: u64 = 60 * SECOND;
pub const HOUR: u64 = 60 * MINUTE;
/// So large that no test fills it by accident.
pub const ROOMY: u32 = 200_000;
pub const CLEAN: i16 = 1000;
pub const FOUL: i16 = 3000;

pub fn identity(name: &'static str, channels: usize) -> Identity<'static> {
    Identity {
        address: ADDRESS,
        period_ms: 1000,
        simulated: true,
        firmware: "test",
        reset: Reset::Watchdog,
        channels: std::iter::repeat_n(Channel { name, unit: "mV", scale: -1 }, channels).collect(),
    }
}

pub fn encode(address: Address, message: Message<'_>) -> Vec<u8> {
    Frame { address, message }.encode().unwrap().to_vec()
}

/// The frame with its fields edited, and its checksum made right again.
pub fn edited(frame: &[u8], edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut fields = frame[1..].to_vec();
    let length = cobs::decode_in_place(&mut fields).unwrap();
    fields.truncate(length - 4);
    edit(&mut fields);
    fields.extend(crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(&fields).to_le_bytes());
    let mut stuffed = vec![0; cobs::max_encoding_length(fields.len())];
    let length = cobs::encode(&fields, &mut stuffed);
    [&[0], &stuffed[..length], &[0]].concat()
}

/// Orders under which only a limit trips: [`FOUL`] is outside it, and too little for so dull a watch.
pub fn limit_orders() -> Orders {
    let limits = [0..=2000].into_iter().collect();
    Orders { id: 1, sensitivity: 1, limits, ..Orders::default() }
}

#[derive(Debug, Default, PartialEq)]
pub struct Heard {
    /// The period that each hello gave.
    pub hellos: Vec<u32>,
    pub statuses: Vec<Status>,
    pub samples: Vec<Sample>,
    /// As the last frame of samples gave it.
    pub oldest: Option<u32>,
}

impl Heard {
    pub fn sequences(&self) -> Vec<u32> {
        self.samples.iter().map(|sample| sample.sequence).collect()
    }

    pub fn ticks(&self) -> Vec<u64> {
        self.samples.iter().map(|sample| sample.ticks).collect()
    }
}

pub struct Rig {
    language: Language,
    pub node: Box<dyn Node>,
    pub now: u64,
    pub gateway_is_on: bool,
    /// The level that the probe reads, under some noise.
    pub water: i16,
    /// How long a reading takes.
    pub probe_ms: u64,
    pub taken: u32,
    pub pulses: Vec<Range<u64>>,
    pulled_since: Option<u64>,
}

impl Rig {
    pub fn both(capacity: u32) -> impl Iterator<Item = Self> {
        Language::BOTH.into_iter().map(move |language| Self {
            language,
            node: language.start(identity("level", 1), capacity).unwrap(),
            now: 0,
            gateway_is_on: true,
            water: CLEAN,
            probe_ms: 0,
            taken: 0,
            pulses: Vec::new(),
            pulled_since: None,
        })
    }

    /// Nodes that have sent so many samples, none of them stored.
    pub fn both_with(capacity: u32, samples: u64) -> impl Iterator<Item = Self> {
        Self::both(capacity).map(move |mut rig| {
            rig.run(samples * SECOND);
            rig.listen();
            rig
        })
    }

    /// Nodes that have taken orders and seen ten minutes of clean water, and whose gateway has just gone off.
    pub fn both_left_with(orders: Orders) -> impl Iterator<Item = Self> {
        Self::both(ROOMY).map(move |mut rig| {
            rig.order(orders.clone());
            rig.run(10 * MINUTE);
            rig.visit();
            rig
        })
    }

    /// Drives the node as a firmware does: it is only called at its own deadlines.
    pub fn run(&mut self, ms: u64) {
        let end = self.now + ms;
        while self.now < end {
            self.drive_wake_line();
            if let Some(slot) = self.node.due_slot(self.now) {
                let noise = spillwatch_node::probe::bench::count(self.taken % 375, 0) - 1000;
                self.node.record(slot, &[if self.water == GAP { GAP } else { self.water + noise }]);
                self.taken += 1;
                self.now += self.probe_ms;
            } else {
                assert!(self.node.next_deadline() > self.now, "the firmware would never sleep");
                self.now = self.node.next_deadline().min(end);
            }
        }
    }

    pub fn run_in(&mut self, water: i16, ms: u64) {
        self.water = water;
        self.run(ms);
    }

    pub fn switch(&mut self, gateway_is_on: bool) {
        self.gateway_is_on = gateway_is_on;
        self.drive_wake_line();
    }

    /// The gateway starts, stores everything and goes off again. Gives the status that it found.
    pub fn visit(&mut self) -> Status {
        self.switch(true);
        let status = self.status();
        self.tell(Message::Stored { before: self.taken });
        self.switch(false);
        status
    }

    pub fn tell(&mut self, message: Message<'_>) {
        self.node.receive(&encode(ADDRESS, message));
    }

    pub fn order(&mut self, orders: Orders) {
        self.tell(Message::Orders(orders));
    }

    pub fn status(&mut self) -> Status {
        self.tell(Message::Greet);
        self.listen().statuses[0]
    }

    /// Asks for all that the node holds.
    pub fn backlog(&mut self) -> Heard {
        self.tell(Message::Resend { from: 0 });
        self.listen()
    }

    pub fn listen(&mut self) -> Heard {
        let (mut heard, mut deframer) = (Heard::default(), Deframer::default());
        while let Some(bytes) = self.node.poll_frame(self.now) {
            let frame = deframer.next(&mut &bytes[..]).unwrap().unwrap();
            assert_eq!(frame.address, ADDRESS);
            match frame.message {
                Message::Hello(hello) => heard.hellos.push(hello.period_ms),
                Message::Status(status) => heard.statuses.push(status),
                Message::Samples(samples) => {
                    heard.oldest = Some(samples.oldest);
                    heard.samples.extend(samples.iter());
                }
                other => panic!("a node does not send {other:?}"),
            }
        }
        heard
    }

    fn drive_wake_line(&mut self) {
        if self.node.wake_line(self.now, self.gateway_is_on) {
            self.pulled_since.get_or_insert(self.now);
        } else if let Some(since) = self.pulled_since.take() {
            self.pulses.push(since..self.now);
        }
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("This was the {:?} node, at {} ms.", self.language, self.now);
        }
    }
}
