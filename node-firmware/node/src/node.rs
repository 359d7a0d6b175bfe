//! The node's side of the protocol. The gateway drives every retry, so each sample is sent once unless it is asked
//! for again.

use spillwatch_wire::{
    Address, Channels, Deframer, Encoded, Error, Frame, Hello, Message, Orders, Reset, Samples,
    Status,
};

use crate::backlog::Backlog;
use crate::trip::Trip;
use crate::wake::{Needs, Wake};

/// Short frames lose little to one burst of noise.
const RECORDS_A_FRAME: usize = 16;
/// With this share of the backlog left, the gateway still has minutes to boot.
const SPARE_SHARE: u32 = 8;

#[derive(Clone)]
pub struct Identity<'a> {
    /// The board's own id, and a number that differs at each boot.
    pub address: Address,
    /// Until the gateway sets another.
    pub period_ms: u32,
    pub simulated: bool,
    pub firmware: &'a str,
    pub reset: Reset,
    pub channels: Channels<'a>,
}

/// All times are ticks: milliseconds since the boot.
pub struct Node<'a, M = &'a mut [u8]> {
    identity: Identity<'a>,
    orders: Orders,
    backlog: Backlog<M>,
    last_slot: Option<u64>,
    trip: Trip,
    /// The latest sample that tripped, until the gateway has stored it.
    tripped_at: Option<u32>,
    wake: Wake,
    probe_errors: u32,
    last_probe_error: i16,
    deframer: Deframer,
    owes_hello: bool,
    sent_status: Option<Status>,
    next_to_send: u32,
}

impl<'a, M: AsRef<[u8]> + AsMut<[u8]>> Node<'a, M> {
    /// `memory` becomes the backlog. Fails if the channel names are too long for one frame.
    ///
    /// # Panics
    /// If `memory` cannot hold one sample.
    pub fn new(identity: Identity<'a>, memory: M) -> Result<Self, Error> {
        let node = Self {
            orders: Orders::default(),
            backlog: Backlog::new(memory, Samples::record_size(identity.channels.len())),
            last_slot: None,
            trip: Trip::new(identity.channels.len()),
            tripped_at: None,
            wake: Wake::default(),
            probe_errors: 0,
            last_probe_error: 0,
            deframer: Deframer::default(),
            owes_hello: true,
            sent_status: None,
            next_to_send: 0,
            identity,
        };
        node.encode(node.hello(0))?;
        Ok(node)
    }

    pub fn period_ms(&self) -> u32 {
        if self.orders.period_ms == 0 { self.identity.period_ms } else { self.orders.period_ms }
    }

    pub fn next_sample(&self) -> u64 {
        self.last_slot.map_or(0, |last| last + u64::from(self.period_ms()))
    }

    /// The time of the sample that is due, if one is. Slots that a slow probe has missed are passed over, so the
    /// clock never drifts. None is due during a pulse, which a slow probe would stretch.
    pub fn due_slot(&self, ticks: u64) -> Option<u64> {
        let late_ms =
            ticks.checked_sub(self.next_sample()).filter(|_| self.wake.pulse_ends.is_none())?;
        Some(ticks - late_ms % u64::from(self.period_ms()))
    }

    /// Keeps a sample. A full backlog gives up its oldest. Says whether it tripped the watch.
    pub fn record(&mut self, slot: u64, counts: &[i16]) -> bool {
        let channels = &self.identity.channels;
        assert_eq!(counts.len(), channels.len(), "a sample has one count for each channel");
        let sequence = self.backlog.next();
        Samples::write_record(self.backlog.push(), slot, counts);
        self.last_slot = Some(slot);
        if self.orders.wakes_a_day > 0
            && self.trip.observe(sequence, slot, counts, channels, &self.orders)
        {
            self.tripped_at = Some(sequence);
            self.wake.hurry();
        }
        self.tripped_at == Some(sequence)
    }

    /// The sample is still recorded, with gaps where the probe gave nothing.
    pub fn probe_failed(&mut self, code: i16) {
        (self.probe_errors, self.last_probe_error) = (self.probe_errors.saturating_add(1), code);
    }

    /// Takes bytes from the line.
    pub fn receive(&mut self, mut bytes: &[u8]) {
        while let Some(frame) = self.deframer.next(&mut bytes) {
            let Ok(Frame { address, message }) = frame else { continue };
            match message {
                Message::Greet => (self.owes_hello, self.sent_status) = (true, None),
                _ if address != self.identity.address => {}
                Message::Resend { from } => self.next_to_send = from.min(self.next_to_send),
                // A number that was never issued cannot be about these samples.
                Message::Stored { before } if before <= self.backlog.next() => {
                    self.backlog.release_before(before);
                    self.tripped_at.take_if(|tripped| *tripped < before);
                }
                Message::Orders(orders) => (self.orders, self.sent_status) = (orders, None),
                _ => {}
            }
        }
    }

    /// Whether to pull the wake line now. Call it after each sample, by [`Self::next_deadline`], and when the gateway's
    /// power changes.
    pub fn wake_line(&mut self, ticks: u64, gateway_is_on: bool) -> bool {
        if !gateway_is_on {
            // It will say where it wants to go on from.
            self.next_to_send = self.backlog.next();
        }
        let capacity = self.backlog.capacity();
        let needs = Needs {
            spill: self.tripped_at.is_some(),
            backlog: self.backlog.held() >= capacity - capacity / SPARE_SHARE,
            wakes_a_day: self.orders.wakes_a_day,
            backlog_span_ms: u64::from(capacity) * u64::from(self.period_ms()),
        };
        self.wake.update(ticks, gateway_is_on, needs)
    }

    pub fn next_deadline(&self) -> u64 {
        let next_pulse = self.wake.next_pulse().unwrap_or(u64::MAX);
        self.wake.pulse_ends.unwrap_or(next_pulse.min(self.next_sample()))
    }

    /// The next frame to send. Call it whenever the line has room. There is none while the gateway is off.
    pub fn poll_frame(&mut self, ticks: u64) -> Option<Encoded> {
        if self.wake.gateway_is_off() {
            return None;
        }
        let status = self.status();
        let message = if core::mem::take(&mut self.owes_hello) {
            self.hello(ticks)
        } else if self.sent_status.replace(status) != Some(status) {
            Message::Status(status)
        } else {
            let oldest = self.backlog.oldest();
            let first = self.next_to_send.max(oldest);
            let (count, records) = self.backlog.records_from(first, RECORDS_A_FRAME)?;
            self.next_to_send = first + count;
            let channels = self.identity.channels.len();
            Message::Samples(Samples { ticks, oldest, first, channels, records })
        };
        Some(self.encode(message).expect("`new` checked the hello, and sixteen records always fit"))
    }

    /// How many samples the gateway has not yet acknowledged.
    pub fn held(&self) -> u32 {
        self.backlog.held()
    }

    pub fn channels(&self) -> &Channels<'a> {
        &self.identity.channels
    }

    fn status(&self) -> Status {
        Status {
            orders: self.orders.id,
            tripped: self.tripped_at.is_some(),
            probe_errors: self.probe_errors,
            last_probe_error: self.last_probe_error,
            spill_wakes: self.wake.spill_wakes,
            backlog_wakes: self.wake.backlog_wakes,
            withheld_wakes: self.wake.withheld_wakes,
        }
    }

    fn hello(&self, ticks: u64) -> Message<'a> {
        let Identity { simulated, firmware, reset, ref channels, .. } = self.identity;
        let (period_ms, capacity) = (self.period_ms(), self.backlog.capacity());
        let channels = channels.clone();
        Message::Hello(Hello { ticks, period_ms, capacity, simulated, firmware, channels, reset })
    }

    fn encode(&self, message: Message<'_>) -> Result<Encoded, Error> {
        Frame { address: self.identity.address, message }.encode()
    }
}
