//! A serial port's life: opening, retrying, and shutting out a node that babbles.

mod briefing;
mod frames;
mod lines;

use std::time::Duration;

use crate::node::Node;
use crate::{Action, Kind, Shared};
use frames::Frames;
use lines::Lines;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(32);
/// This many bytes in a minute with no new sample among them are babble. It is a fifth of what 115,200 baud carries.
const MOST_WASTE: usize = 128 << 10;
const WASTE_WINDOW: Duration = Duration::from_mins(1);

enum State {
    Closed { retry_at: Duration },
    Opening,
    Open,
}

enum Protocol {
    Frames(Box<Frames>),
    Lines(Lines),
}

pub(crate) struct Port {
    /// Of the node whose configuration names this port.
    index: usize,
    state: State,
    protocol: Protocol,
    retry_after: Duration,
    waste: usize,
    waste_since: Duration,
}

impl Port {
    pub fn new(index: usize, kind: &Kind, boot: u32) -> Option<Self> {
        let protocol = match kind {
            Kind::Serial { .. } => Protocol::Frames(Box::new(Frames::new(index))),
            Kind::Lines { channels, period } => {
                Protocol::Lines(Lines::new(channels, *period, boot))
            }
            Kind::Follow => return None,
        };
        let state = State::Closed { retry_at: Duration::ZERO };
        Some(Self {
            index,
            state,
            protocol,
            retry_after: FIRST_RETRY,
            waste: 0,
            waste_since: Duration::ZERO,
        })
    }

    pub fn find(ports: &mut [Port], index: usize) -> &mut Port {
        ports
            .iter_mut()
            .find(|port| port.index == index)
            .expect("drivers only speak of ports that they were asked to open")
    }

    /// Takes the new number of each port and of each node, by the old one. Says whether this port still has one.
    pub fn renumber(&mut self, ports: &[Option<usize>], nodes: &[Option<usize>]) -> bool {
        let Some(index) = ports[self.index] else { return false };
        self.index = index;
        if let Protocol::Frames(frames) = &mut self.protocol {
            frames.renumber(index, nodes);
        }
        true
    }

    pub fn opened(&mut self, shared: &mut Shared) {
        (self.state, self.waste, self.waste_since) = (State::Open, 0, shared.now.uptime);
        match &mut self.protocol {
            Protocol::Frames(frames) => frames.opened(shared),
            Protocol::Lines(lines) => lines.opened(shared.now),
        }
    }

    pub fn closed(&mut self, reason: &str, nodes: &mut [Node], shared: &mut Shared) {
        if !matches!(self.state, State::Closed { .. }) {
            self.close("port_closed", format!("The port is not open: {reason}."), nodes, shared);
        }
    }

    pub fn receive(&mut self, bytes: &[u8], nodes: &mut [Node], shared: &mut Shared) {
        if !matches!(self.state, State::Open) {
            return;
        }
        let waste = match &mut self.protocol {
            Protocol::Frames(frames) => {
                // A long backlog on a noisy line is mostly repeats, and that is no babble while it gets on.
                if frames.receive(bytes, nodes, shared) {
                    self.waste = 0;
                }
                bytes.len()
            }
            Protocol::Lines(lines) => lines.receive(bytes, &mut nodes[self.index], shared),
        };
        if shared.now.uptime >= self.waste_since + WASTE_WINDOW {
            (self.waste, self.waste_since, self.retry_after) = (0, shared.now.uptime, FIRST_RETRY);
        }
        self.waste += waste;
        if self.waste > MOST_WASTE {
            shared.actions.push_back(Action::ClosePort { port: self.index });
            self.retry_after = LONGEST_RETRY;
            let text = "The port is flooded, with noise or with too many lines. Check the baud rate and the node's kind.";
            self.close("node_babbling", text.into(), nodes, shared);
        }
    }

    pub fn committed(&mut self, nodes: &[Node], shared: &mut Shared) {
        if let Protocol::Frames(frames) = &mut self.protocol {
            frames.committed(nodes, shared);
        }
    }

    pub fn deadline(&self) -> Option<Duration> {
        match (&self.state, &self.protocol) {
            (State::Closed { retry_at }, _) => Some(*retry_at),
            (State::Open, Protocol::Frames(frames)) => Some(frames.deadline()),
            _ => None,
        }
    }

    pub fn tick(&mut self, nodes: &mut [Node], shared: &mut Shared) {
        if self.deadline().is_none_or(|at| at > shared.now.uptime) {
            return;
        }
        if let (State::Open, Protocol::Frames(frames)) = (&self.state, &mut self.protocol) {
            frames.stayed_silent(nodes, shared);
        } else {
            self.state = State::Opening;
            shared.actions.push_back(Action::OpenPort { port: self.index });
        }
    }

    fn close(&mut self, code: &'static str, text: String, nodes: &mut [Node], shared: &mut Shared) {
        self.state = State::Closed { retry_at: on_the_beat(shared.now.uptime, self.retry_after) };
        self.retry_after = (self.retry_after * 2).min(LONGEST_RETRY);
        match &mut self.protocol {
            Protocol::Frames(frames) => frames.closed(code, text, nodes, shared),
            Protocol::Lines(_) => nodes[self.index].trouble(code, text, shared),
        }
    }
}

/// The next multiple of `wait` that is at least half of it away, so that all dead ports share one wake-up.
fn on_the_beat(uptime: Duration, wait: Duration) -> Duration {
    wait * ((uptime + wait / 2).div_duration_f64(wait) as u32 + 1)
}
