//! The gateway's side of the node protocol. It asks again for whatever is missing, so nodes need no timers.

use std::time::Duration;

use spillwatch_wire::{Address, Channel, Deframer, Error, Frame, Hello, Message, Samples};

use super::briefing::Briefing;
use super::{FIRST_RETRY, LONGEST_RETRY, on_the_beat};
use crate::node::Node;
use crate::{Action, Shared};

/// The same request is not repeated sooner, since frames that were already on their way cannot answer it.
const REPEAT_AFTER: Duration = Duration::from_secs(1);
/// A reset erases the node's backlog, so it is the last resort.
const RESET_AFTER: Duration = Duration::from_mins(15);
const RESET_AGAIN_AFTER: Duration = Duration::from_hours(6);

pub(super) struct Frames {
    deframer: Deframer,
    session: Session,
}

struct Session {
    port: usize,
    peer: Option<Peer>,
    /// Each request that was sent lately, and when.
    asked: Vec<(Request, Duration)>,
    greet_at: Duration,
    greet_after: Duration,
    reset_at: Duration,
}

/// The board that has said hello on this port.
struct Peer {
    address: Address,
    node: usize,
    scales: Vec<i8>,
    period: Duration,
    acknowledged: u32,
    /// Where its last frame of samples began.
    last_first: u32,
    briefing: Briefing,
}

#[derive(Clone, Copy, PartialEq)]
enum Request {
    Greet,
    Resend(Address, u32),
    Stored(Address, u32),
}

impl Frames {
    pub fn new(port: usize) -> Self {
        let (greet_at, reset_at) = (Duration::ZERO, Duration::ZERO);
        let session = Session {
            port,
            peer: None,
            asked: Vec::new(),
            greet_at,
            greet_after: FIRST_RETRY,
            reset_at,
        };
        Self { deframer: Deframer::default(), session }
    }

    pub fn renumber(&mut self, port: usize, nodes: &[Option<usize>]) {
        let peer = self.session.peer.take();
        self.session.peer = peer.and_then(|peer| Some(Peer { node: nodes[peer.node]?, ..peer }));
        self.session.port = port;
    }

    pub fn opened(&mut self, shared: &mut Shared) {
        *self = Self::new(self.session.port);
        self.session.reset_at = shared.now.uptime + RESET_AFTER;
        self.session.greet(shared);
    }

    pub fn closed(
        &mut self,
        code: &'static str,
        text: String,
        nodes: &mut [Node],
        shared: &mut Shared,
    ) {
        self.session.trouble(code, text, nodes, shared);
        self.session.part(nodes);
    }

    /// Says whether a new sample came.
    pub fn receive(&mut self, mut bytes: &[u8], nodes: &mut [Node], shared: &mut Shared) -> bool {
        let mut is_fresh = false;
        while let Some(frame) = self.deframer.next(&mut bytes) {
            match frame {
                Ok(frame) if self.session.handle(&frame, nodes, shared) => is_fresh = true,
                Ok(_) | Err(Error::Noise) => {}
                Err(error) => self.session.trouble(
                    "bad_frames",
                    format!("The node sends {error}."),
                    nodes,
                    shared,
                ),
            }
        }
        is_fresh
    }

    /// Whatever changes a node's orders is also committed, so this is the time to look at them.
    pub fn committed(&mut self, nodes: &[Node], shared: &mut Shared) {
        if let Some(peer) = &mut self.session.peer
            && peer.briefing.update(nodes[peer.node].orders(&peer.scales))
        {
            self.session.instruct(shared);
        }
        if self
            .session
            .peer
            .as_ref()
            .is_some_and(|peer| peer.acknowledged != nodes[peer.node].stored_before())
        {
            self.session.acknowledge(nodes, shared);
        }
    }

    pub fn deadline(&self) -> Duration {
        self.session.greet_at
    }

    /// The hello that answers a greeting also makes good a lost last frame or acknowledgement.
    pub fn stayed_silent(&mut self, nodes: &mut [Node], shared: &mut Shared) {
        let session = &mut self.session;
        if session.reset_at <= shared.now.uptime {
            session.reset_at = shared.now.uptime + RESET_AGAIN_AFTER;
            session.trouble(
                "node_reset",
                "The node does not answer, and has been reset.".into(),
                nodes,
                shared,
            );
            shared.actions.push_back(Action::ResetBoard { port: session.port });
        }
        if session.greet_after == LONGEST_RETRY {
            // Its board may turn up on another port.
            session.part(nodes);
        }
        session.greet(shared);
    }
}

impl Session {
    /// Says whether the frame brought a new sample.
    fn handle(&mut self, frame: &Frame<'_>, nodes: &mut [Node], shared: &mut Shared) -> bool {
        let fresh = match &frame.message {
            Message::Hello(hello) => {
                self.meet(frame.address, hello, nodes, shared);
                false
            }
            Message::Samples(samples) => self.take(frame.address, *samples, nodes, shared),
            Message::Status(status) => {
                if let Some(peer) = self.peer.as_mut().filter(|peer| peer.address == frame.address)
                {
                    peer.briefing.confirmed = status.orders;
                    nodes[peer.node].take_status(*status, shared);
                }
                false
            }
            // A later release's frame, or our own, echoed by the line.
            _ => return false,
        };
        self.instruct(shared);
        let period = self.peer.as_ref().map_or(LONGEST_RETRY, |peer| peer.period);
        self.greet_at = shared.now.uptime + 2 * period + 2 * REPEAT_AFTER;
        (self.greet_after, self.reset_at) = (FIRST_RETRY, self.greet_at + RESET_AFTER);
        fresh
    }

    fn meet(
        &mut self,
        address: Address,
        hello: &Hello<'_>,
        nodes: &mut [Node],
        shared: &mut Shared,
    ) {
        self.part(nodes);
        let board = address.board;
        let owner = Node::owner(nodes, self.port, address);
        let twin = |(index, node): &(usize, &Node)| {
            Some(*index) != owner && node.holds_elsewhere(board, self.port)
        };
        if let Some((_, twin)) = nodes.iter().enumerate().find(twin) {
            let text = format!(
                "Its board has the same id as {}'s, {board:08x}. Only the ports tell them apart.",
                twin.name()
            );
            shared.notice(Some(nodes[self.port].name()), "duplicate_board", text);
        }
        let Some(node) = owner else {
            let text =
                format!("Board {board:08x} is on this node's port, and belongs to no free node.");
            return self.trouble("unknown_board", text, nodes, shared);
        };
        nodes[node].meet(self.port, address, hello, shared);
        let scales: Vec<i8> = hello.channels.iter().map(|channel| channel.scale).collect();
        let period = Duration::from_millis(hello.period_ms.into());
        let briefing = Briefing::new(nodes[node].orders(&scales));
        self.peer =
            Some(Peer { address, node, scales, period, acknowledged: 0, last_first: 0, briefing });
        self.acknowledge(nodes, shared);
        self.ask(Request::Resend(address, nodes[node].next_sequence()), shared);
    }

    fn take(
        &mut self,
        address: Address,
        samples: Samples<'_>,
        nodes: &mut [Node],
        shared: &mut Shared,
    ) -> bool {
        let known = |peer: &&mut Peer| {
            let node = &nodes[peer.node];
            (peer.address, peer.scales.len(), node.port)
                == (address, samples.channels, Some(self.port))
                && !node.has_restarted(samples.ticks)
        };
        let Some(peer) = self.peer.as_mut().filter(known) else {
            self.ask(Request::Greet, shared);
            return false;
        };
        let node = &mut nodes[peer.node];
        node.align_ticks(samples.ticks, shared);
        node.skip_to(samples.oldest, shared);
        let expected = node.next_sequence();
        let has_gone_back = samples.first <= std::mem::replace(&mut peer.last_first, samples.first);
        if samples.first > expected {
            if has_gone_back {
                // It did as it was asked, and that frame was damaged too, so there is nothing to wait for.
                self.asked.retain(|(asked, _)| !matches!(asked, Request::Resend(..)));
            }
            self.ask(Request::Resend(address, expected), shared);
            return false;
        }
        for sample in samples.iter().filter(|sample| sample.sequence >= expected) {
            let readings = sample
                .counts
                .iter()
                .zip(&peer.scales)
                .map(|(&count, &scale)| Channel::reading(count, scale));
            node.take(sample.sequence, sample.ticks, &readings.collect::<Vec<_>>(), shared);
        }
        let fresh = node.next_sequence() > expected;
        if samples.oldest < node.stored_before() {
            self.acknowledge(nodes, shared);
        }
        fresh
    }

    fn acknowledge(&mut self, nodes: &[Node], shared: &mut Shared) {
        if let Some(peer) =
            self.peer.as_mut().filter(|peer| nodes[peer.node].port == Some(self.port))
        {
            peer.acknowledged = nodes[peer.node].stored_before();
            let request = Request::Stored(peer.address, peer.acknowledged);
            self.ask(request, shared);
        }
    }

    fn instruct(&mut self, shared: &mut Shared) {
        if let Some(peer) = &mut self.peer
            && let Some(orders) = peer.briefing.due(shared.now.uptime)
        {
            write(self.port, peer.address, Message::Orders(orders), shared);
        }
    }

    fn greet(&mut self, shared: &mut Shared) {
        self.ask(Request::Greet, shared);
        self.greet_at = on_the_beat(shared.now.uptime, self.greet_after);
        self.greet_after = (self.greet_after * 2).min(LONGEST_RETRY);
    }

    fn ask(&mut self, request: Request, shared: &mut Shared) {
        self.asked.retain(|&(_, at)| at + REPEAT_AFTER > shared.now.uptime);
        if self.asked.iter().any(|&(asked, _)| asked == request) {
            return;
        }
        self.asked
            .retain(|(asked, _)| std::mem::discriminant(asked) != std::mem::discriminant(&request));
        self.asked.push((request, shared.now.uptime));
        let (address, message) = match request {
            Request::Greet => (Address::default(), Message::Greet),
            Request::Resend(address, from) => (address, Message::Resend { from }),
            Request::Stored(address, before) => (address, Message::Stored { before }),
        };
        write(self.port, address, message, shared);
    }

    /// Tells the node on this port, or else the node that the port was meant for, unless that one is well elsewhere.
    fn trouble(&self, code: &'static str, text: String, nodes: &mut [Node], shared: &mut Shared) {
        let node = &mut nodes[self.peer.as_ref().map_or(self.port, |peer| peer.node)];
        if node.port.is_none_or(|port| port == self.port) {
            node.trouble(code, text, shared);
        }
    }

    fn part(&mut self, nodes: &mut [Node]) {
        if let Some(peer) = self.peer.take() {
            nodes[peer.node].port.take_if(|port| *port == self.port);
        }
    }
}

fn write(port: usize, address: Address, message: Message<'_>, shared: &mut Shared) {
    let bytes = Frame { address, message }.encode().expect("requests are short").to_vec();
    shared.actions.push_back(Action::Write { port, bytes });
}
