//! What a node does, whatever its board: sample on a steady clock, keep the samples until the gateway has them on
//! disk, and wake the gateway when they cannot wait.
//!
//! [`Node`] decides, and has no clock or device of its own. [`run`] drives it on a [`Board`] with a [`Probe`].

#![no_std]

mod backlog;
mod board;
mod node;
pub mod probe;
mod trip;
mod wake;

pub use board::{Board, run};
pub use node::{Identity, Node};
pub use probe::Probe;

/// About as fast as a Smart Cable Water's ten channels are read in the papers.
pub const DEFAULT_PERIOD_MS: u32 = 1600;
