//! The firmware's one loop, and all that it needs of a board.

use spillwatch_wire::{GAP, MAX_CHANNELS, MAX_ENCODED};

use crate::{Node, Probe};

/// Little is queued ahead, so that the gateway's requests are heeded soon.
const QUEUED_AHEAD: usize = 512;

pub trait Board {
    /// How many bytes [`Self::send`] can queue. They go on leaving while the probe is read.
    const SEND_QUEUE: usize;

    /// Milliseconds since the boot, sleep included.
    fn ticks(&mut self) -> u64;
    fn gateway_is_on(&mut self) -> bool;
    fn pull_wake_line(&mut self, pulled: bool);
    /// Takes what has arrived, without waiting, and gives its length.
    fn receive(&mut self, buffer: &mut [u8]) -> usize;
    fn queued(&mut self) -> usize;
    fn send(&mut self, bytes: &[u8]);
    fn feed_watchdog(&mut self);
    /// Returns by `ticks`, and sooner if bytes arrive, the send queue runs low or the gateway's power changes.
    /// With `may_sleep` the line need not be served, and memory must be kept.
    fn wait_until(&mut self, ticks: u64, may_sleep: bool);
}

pub fn run<B: Board>(board: &mut B, probe: &mut impl Probe, node: &mut Node<'_>) -> ! {
    loop {
        board.feed_watchdog();
        let mut buffer = [0; 256];
        let count = board.receive(&mut buffer);
        node.receive(&buffer[..count]);
        let (ticks, gateway_is_on) = (board.ticks(), board.gateway_is_on());
        let is_pulled = node.wake_line(ticks, gateway_is_on);
        let slot = node.due_slot(ticks);
        board.pull_wake_line(is_pulled);
        // A probe can take over a second, which must not leave the line idle.
        let most_queued = if slot.is_some() { B::SEND_QUEUE - MAX_ENCODED } else { QUEUED_AHEAD };
        while board.queued() <= most_queued
            && let Some(frame) = node.poll_frame(board.ticks())
        {
            board.send(&frame);
        }
        match slot {
            Some(slot) => sample(slot, probe, node),
            None if count < buffer.len() => {
                board.wait_until(node.next_deadline(), !gateway_is_on && !is_pulled)
            }
            None => {}
        }
    }
}

fn sample(slot: u64, probe: &mut impl Probe, node: &mut Node<'_>) {
    let counts = &mut [GAP; MAX_CHANNELS][..node.channels().len()];
    if let Err(code) = probe.read(counts) {
        node.probe_failed(code);
    }
    node.record(slot, counts);
}
