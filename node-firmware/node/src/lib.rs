//! What a node does, whatever its board: number samples, and keep them until the gateway has them on disk.
//!
//! The board supplies the time, the readings and the serial line. The gateway drives every retry, so a node has no
//! timers and sends each sample once unless it is asked again.

#![no_std]

mod backlog;

use backlog::Backlog;
use spillwatch_wire::{
    Address, Channels, Deframer, Encoded, Error, Frame, Hello, Message, Samples,
};

/// Short frames lose little to one burst of noise.
const RECORDS_A_FRAME: usize = 16;

#[derive(Clone)]
pub struct Identity<'a> {
    /// The board's own id, and a number that differs at each boot.
    pub address: Address,
    pub period_ms: u32,
    pub simulated: bool,
    pub firmware: &'a str,
    pub channels: Channels<'a>,
}

pub struct Node<'a, M = &'a mut [u8]> {
    identity: Identity<'a>,
    backlog: Backlog<M>,
    deframer: Deframer,
    owes_hello: bool,
    next_to_send: u32,
}

impl<'a, M: AsRef<[u8]> + AsMut<[u8]>> Node<'a, M> {
    /// `memory` becomes the backlog. Fails if the channel names are too long for one frame.
    ///
    /// # Panics
    /// If `memory` cannot hold one sample.
    pub fn new(identity: Identity<'a>, memory: M) -> Result<Self, Error> {
        let backlog = Backlog::new(memory, Samples::record_size(identity.channels.len()));
        let node = Self {
            identity,
            backlog,
            deframer: Deframer::default(),
            owes_hello: true,
            next_to_send: 0,
        };
        node.encode(node.hello(0))?;
        Ok(node)
    }

    /// Keeps a sample taken `ticks` milliseconds after boot. A full backlog gives up its oldest.
    pub fn record(&mut self, ticks: u64, counts: &[i16]) {
        assert_eq!(
            counts.len(),
            self.identity.channels.len(),
            "a sample has one count for each channel"
        );
        Samples::write_record(self.backlog.push(), ticks, counts);
    }

    /// Takes bytes from the line.
    pub fn receive(&mut self, mut bytes: &[u8]) {
        while let Some(frame) = self.deframer.next(&mut bytes) {
            let Ok(Frame { address, message }) = frame else { continue };
            match message {
                Message::Greet => self.owes_hello = true,
                _ if address != self.identity.address => {}
                Message::Resend { from } => self.next_to_send = from.min(self.next_to_send),
                Message::Stored { before } => self.backlog.release_before(before),
                _ => {}
            }
        }
    }

    /// The next frame to send. Call it whenever the line has room.
    pub fn poll_frame(&mut self, ticks: u64) -> Option<Encoded> {
        let message = if core::mem::take(&mut self.owes_hello) {
            self.hello(ticks)
        } else {
            let oldest = self.backlog.oldest();
            let first = self.next_to_send.max(oldest);
            let (count, records) = self.backlog.records_from(first, RECORDS_A_FRAME)?;
            self.next_to_send = first + count;
            Message::Samples(Samples {
                ticks,
                oldest,
                first,
                channels: self.identity.channels.len(),
                records,
            })
        };
        Some(self.encode(message).expect("`new` checked the hello, and sixteen records always fit"))
    }

    /// How many samples the gateway has not yet acknowledged.
    pub fn held(&self) -> u32 {
        self.backlog.held()
    }

    fn hello(&self, ticks: u64) -> Message<'a> {
        let Identity { period_ms, simulated, firmware, ref channels, .. } = self.identity;
        let capacity = self.backlog.capacity();
        Message::Hello(Hello {
            ticks,
            period_ms,
            capacity,
            simulated,
            firmware,
            channels: channels.clone(),
        })
    }

    fn encode(&self, message: Message<'_>) -> Result<Encoded, Error> {
        Frame { address: self.identity.address, message }.encode()
    }
}
