//! Every decision of the gateway, as one synchronous machine with no clock, device or network of its own.
//!
//! A driver calls [`Engine::handle`] with each [`Event`], carries out what [`Engine::poll_action`] gives, and comes
//! back by [`Engine::next_deadline`].

mod commands;
mod delivery;
mod engine;
mod events;
mod lora;
mod node;
mod port;
mod post;
mod render;
mod settings;
pub mod store;

pub use engine::Engine;
pub use events::{Action, Event, LogBatch, LogRow, Now};
pub use lora::{Activation, LoraSettings};
pub use node::LogPosition;
pub use settings::{Kind, MAX_NODES, NodeSettings, Settings, Uplink};

/// What all the small machines work with.
struct Shared {
    now: Now,
    store: store::Store,
    post: post::Post,
    actions: std::collections::VecDeque<Action>,
}
