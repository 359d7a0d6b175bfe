//! Which board a `serial` node is, and how far the gateway has custody of its samples.

use serde::{Deserialize, Serialize};
use spillwatch_wire::{Address, Hello};

use super::Node;
use crate::store::{Channel, Layout};
use crate::{Kind, Now, Shared};

/// What a board's clock read at some moment. A later one of the same boot tells how long the gateway was off.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sighting {
    address: (u32, u32),
    boot_ms: i64,
    clock_ms: i64,
}

impl Sighting {
    pub fn since(&self, earlier: &Sighting) -> Option<u64> {
        let same_boot = (self.address, self.boot_ms) == (earlier.address, earlier.boot_ms);
        same_boot.then(|| (self.clock_ms - earlier.clock_ms).max(0).cast_unsigned())
    }

    pub fn later_by(&self, ms: u64) -> Sighting {
        Sighting { clock_ms: self.clock_ms.saturating_add_unsigned(ms), ..*self }
    }
}

impl Node {
    /// Only of a real board that is talking: a simulated one may run fast.
    pub fn sighting(&self, now: Now) -> Option<Sighting> {
        let (timeline, board) = (
            &self.saved.timeline,
            self.saved.board.filter(|_| self.port.is_some() && !self.is_simulated())?,
        );
        Some(Sighting {
            address: (board, self.boot()?),
            boot_ms: timeline.origin.boot_ms,
            clock_ms: timeline.clock_at(now),
        })
    }

    /// Finds the node that a board on `port` belongs to. Data follows the board, whichever port it turns up on.
    pub fn owner(nodes: &[Node], port: usize, address: Address) -> Option<usize> {
        let claim = |(index, node): (usize, &Node)| {
            let Kind::Serial { board: configured } = node.settings.kind else { return None };
            let same_board = configured.or(node.saved.board) == Some(address.board);
            let same_boot = same_board && node.boot() == Some(address.boot);
            let free = node.port.is_none_or(|taken| taken == port);
            let may_adopt = index == port && configured.is_none();
            (same_boot || (free && (same_board || may_adopt)))
                .then_some(((same_boot, same_board, index == port), index))
        };
        nodes.iter().enumerate().filter_map(claim).max().map(|(_, index)| index)
    }

    /// Whether this board is at work as this node, on another port.
    pub fn holds_elsewhere(&self, board: u32, port: usize) -> bool {
        self.saved.board == Some(board) && self.port.is_some_and(|taken| taken != port)
    }

    pub fn meet(&mut self, port: usize, address: Address, hello: &Hello<'_>, shared: &mut Shared) {
        let channels =
            hello.channels.iter().map(|c| Channel { name: c.name.into(), unit: c.unit.into() });
        self.set_layout(
            Layout { channels: channels.collect(), simulated: hello.simulated },
            shared,
        );
        let earlier = self.saved.board.replace(address.board);
        self.has_new_board |= earlier != Some(address.board);
        self.unsaved |= self.has_new_board;
        let replaced = earlier.is_some_and(|board| board != address.board);
        if replaced {
            let text =
                format!("Board {:08x} has taken the place of the earlier one.", address.board);
            shared.notice(Some(self.name()), "board_replaced", text);
            self.forget_probe(shared);
        }
        if replaced || self.boot() != Some(address.boot) || self.has_restarted(hello.ticks) {
            if self.boot().is_some() && !replaced {
                let text = format!(
                    "The node has restarted (cause: {}), and lost any samples that it had not yet sent.",
                    hello.reset.name()
                );
                shared.notice(Some(self.name()), "node_restarted", text);
            }
            self.saved.board_health = None;
            self.start_boot(
                address.boot,
                shared.now.wall_ms - hello.ticks.cast_signed(),
                0,
                shared,
            );
        }
        self.align_ticks(hello.ticks, shared);
        self.port = Some(port);
        self.saved.board_health.get_or_insert_default().reset_cause = hello.reset.name().into();
        self.saved.firmware = Some(hello.firmware.into());
        self.saved.period_ms = hello.period_ms.into();
        self.saved.backlog = Some((hello.capacity, hello.period_ms));
        // Commit before the node's backlog is half full, however short it is.
        self.most_unsaved_rows = super::MOST_UNSAVED_ROWS.min(u64::from(hello.capacity / 2).max(1));
    }

    /// Some boards cannot tell their boots apart, but their ticks give them away.
    pub fn has_restarted(&self, ticks: u64) -> bool {
        self.saved.timeline.is_past(ticks)
    }

    pub fn align_ticks(&mut self, ticks: u64, shared: &mut Shared) {
        self.align(shared.now.wall_ms - ticks.cast_signed(), self.is_simulated(), shared);
    }

    /// The node no longer holds anything before `oldest`.
    pub fn skip_to(&mut self, oldest: u32, shared: &mut Shared) {
        let lost = oldest.saturating_sub(self.saved.next_sequence);
        self.saved.next_sequence += lost;
        // What a board took before it ever met this store was never this gateway's to lose.
        if lost > 0 && self.saved.rows > 0 {
            self.saved.lost += u64::from(lost);
            let text = format!("The node's backlog overflowed, and {lost} samples are lost.");
            shared.notice(Some(self.name()), "samples_lost", text);
        }
    }

    /// Every sample of this boot before this sequence number is on disk.
    pub fn stored_before(&self) -> u32 {
        self.stored_before
    }
}
