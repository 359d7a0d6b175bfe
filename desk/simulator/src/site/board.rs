//! The real node logic, on virtual time.

use std::time::Duration;

use spillwatch_node::probe::scw;
use spillwatch_node::{Identity, Node};
use spillwatch_wire::{Address, Channels, Encoded, GAP, Reset, Samples};

use crate::{Probe, Source};

type Signal = Box<dyn FnMut(Duration) -> Vec<i16>>;

pub struct Board {
    /// The port that it is plugged into.
    pub port: Option<usize>,
    /// A hung board takes no samples and answers nothing, until it is reset.
    pub hung: bool,
    /// How fast its ticks run. 1 is true.
    pub rate: f64,
    /// Every sample that it has taken.
    pub taken: Vec<Taken>,
    /// When it has pulled the wake line.
    pub pulses: Vec<Duration>,
    /// When its watch has tripped.
    pub trips: Vec<Duration>,
    /// With none, frames take no time.
    pub baud: Option<u32>,
    pub(super) line_free_at: Duration,
    /// While it is set, the probe fails with this code.
    pub probe_error: Option<i16>,
    pub(super) node: Node<'static, Vec<u8>>,
    pub(super) next_sample: Duration,
    identity: Identity<'static>,
    capacity: usize,
    booted: Duration,
    sequence: u32,
    signal: Signal,
}

pub struct Taken {
    pub at: Duration,
    pub boot: u32,
    pub sequence: u32,
    pub counts: Vec<i16>,
}

impl Board {
    /// `signal` gives the counts at each time since the simulation began. `capacity` is the backlog, in samples.
    pub fn new(
        id: u32,
        channels: Channels<'static>,
        period: Duration,
        capacity: usize,
        signal: impl FnMut(Duration) -> Vec<i16> + 'static,
    ) -> Self {
        let (address, period_ms) = (Address { board: id, boot: 1 }, period.as_millis() as u32);
        // Not marked as simulated, so that the gateway treats its clock as it would a real board's.
        let identity = Identity {
            address,
            period_ms,
            simulated: false,
            firmware: "virtual",
            reset: Reset::PowerOn,
            channels,
        };
        let (node, start, signal) = (boot(&identity, capacity), Duration::ZERO, Box::new(signal));
        let (port, hung, rate, taken) = (None, false, 1.0, Vec::new());
        Self {
            port,
            hung,
            rate,
            taken,
            pulses: Vec::new(),
            trips: Vec::new(),
            baud: None,
            line_free_at: start,
            probe_error: None,
            node,
            next_sample: start,
            identity,
            capacity,
            booted: start,
            sequence: 0,
            signal,
        }
    }

    /// A modelled Smart Cable Water. Its time keeps up with the board's, whatever the period.
    pub fn with_probe(id: u32, mut probe: Probe, capacity: usize) -> Self {
        let period = Duration::from_millis(probe.period_ms().into());
        let (mut reached, mut counts) = (Duration::ZERO, Vec::new());
        Self::new(id, scw::channels(), period, capacity, move |time| {
            while reached <= time {
                (reached, counts) = (reached + period, probe.sample().to_vec());
            }
            counts.clone()
        })
    }

    /// Starts again under this boot number, with an empty backlog.
    pub fn reboot(&mut self, now: Duration, boot_number: u32) {
        self.identity.address.boot = boot_number;
        self.node = boot(&self.identity, self.capacity);
        (self.booted, self.sequence, self.hung) = (now, 0, false);
        self.next_sample = self.next_sample.max(now);
    }

    /// Takes bytes from the line.
    pub fn receive(&mut self, bytes: &[u8]) {
        if !self.hung {
            self.node.receive(bytes);
        }
    }

    pub fn address(&self) -> Address {
        self.identity.address
    }

    /// The samples that the gateway has not acknowledged.
    pub fn held(&self) -> u32 {
        self.node.held()
    }

    pub(super) fn ticks(&self, now: Duration) -> u64 {
        ((now - self.booted).as_millis() as f64 * self.rate) as u64
    }

    /// Called at each sample and when the gateway starts, so a pulse is seen up to a period late.
    pub(super) fn sense(&mut self, now: Duration, gateway_is_on: bool) -> bool {
        let is_pulled = !self.hung && self.node.wake_line(self.ticks(now), gateway_is_on);
        self.pulses.extend(is_pulled.then_some(now));
        is_pulled
    }

    pub(super) fn next_frame(&mut self, now: Duration) -> Option<Encoded> {
        let frame = self.node.poll_frame(self.ticks(now))?;
        // A start and a stop bit go with each byte.
        let length = self.baud.map(|baud| Duration::from_secs(10 * frame.len() as u64) / baud);
        self.line_free_at = now + length.unwrap_or_default();
        Some(frame)
    }

    pub(super) fn sample(&mut self, now: Duration) {
        self.next_sample = now + Duration::from_millis(self.node.period_ms().into());
        let mut counts = (self.signal)(now);
        if !self.hung {
            if let Some(code) = self.probe_error {
                counts.fill(GAP);
                self.node.probe_failed(code);
            }
            let has_tripped = self.node.record(self.ticks(now), &counts);
            self.trips.extend(has_tripped.then_some(now));
            self.taken.push(Taken {
                at: now,
                boot: self.identity.address.boot,
                sequence: self.sequence,
                counts,
            });
            self.sequence += 1;
        }
    }
}

fn boot(identity: &Identity<'static>, capacity: usize) -> Node<'static, Vec<u8>> {
    let memory = vec![0; capacity * Samples::record_size(identity.channels.len())];
    Node::new(identity.clone(), memory).expect("a virtual board's channel names fit a frame")
}
