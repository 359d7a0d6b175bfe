//! What the two nodes have in common, and the Rust one in those terms.

use spillwatch_node::Identity;
use spillwatch_wire::Samples;

use super::c::CNode;

/// The methods of [`spillwatch_node::Node`].
pub trait Node {
    fn due_slot(&self, ticks: u64) -> Option<u64>;
    fn record(&mut self, slot: u64, counts: &[i16]);
    fn probe_failed(&mut self, code: i16);
    fn wake_line(&mut self, ticks: u64, gateway_is_on: bool) -> bool;
    fn next_deadline(&self) -> u64;
    fn receive(&mut self, bytes: &[u8]);
    fn poll_frame(&mut self, ticks: u64) -> Option<Vec<u8>>;
}

#[derive(Clone, Copy, Debug)]
pub enum Language {
    Rust,
    C,
}

impl Language {
    pub const BOTH: [Self; 2] = [Self::Rust, Self::C];

    pub fn start(self, identity: Identity<'static>, capacity: u32) -> Option<Box<dyn Node>> {
        let memory = vec![0; capacity as usize * Samples::record_size(identity.channels.len())];
        Some(match self {
            Self::Rust => Box::new(RustNode::new(identity, memory).ok()?),
            Self::C => Box::new(CNode::new(&identity, memory)?),
        })
    }
}

type RustNode = spillwatch_node::Node<'static, Vec<u8>>;

impl Node for RustNode {
    fn due_slot(&self, ticks: u64) -> Option<u64> {
        self.due_slot(ticks)
    }

    fn record(&mut self, slot: u64, counts: &[i16]) {
        self.record(slot, counts);
    }

    fn probe_failed(&mut self, code: i16) {
        self.probe_failed(code);
    }

    fn wake_line(&mut self, ticks: u64, gateway_is_on: bool) -> bool {
        self.wake_line(ticks, gateway_is_on)
    }

    fn next_deadline(&self) -> u64 {
        self.next_deadline()
    }

    fn receive(&mut self, bytes: &[u8]) {
        self.receive(bytes);
    }

    fn poll_frame(&mut self, ticks: u64) -> Option<Vec<u8>> {
        self.poll_frame(ticks).map(|frame| frame.to_vec())
    }
}
