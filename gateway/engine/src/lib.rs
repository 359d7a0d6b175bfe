//! Every decision of the gateway, as one synchronous machine with no clock, device or network of its own.
//!
//! A driver calls [`Engine::handle`] with each [`Event`], carries out what [`Engine::poll_action`] gives, and comes
//! back by [`Engine::next_deadline`].

mod cellular;
mod clock;
mod commands;
mod delivery;
mod engine;
mod events;
mod lora;
mod node;
mod port;
mod post;
mod power;
mod remote;
mod render;
mod settings;
pub mod store;

pub use cellular::{Allowance, CellularSettings, SmsSettings};
pub use engine::{Check, Engine, Replaced};
pub use events::{Action, Change, Event, LogBatch, LogRow, Now, TrialStep};
pub use lora::{Activation, LoraSettings, fair_heartbeat_ms};
pub use node::LogPosition;
pub use power::{
    BatterySettings, Draw, PowerSettings, SHORTEST_SLEEP, SamplerSettings, Seconds, SleepSettings,
};
pub use remote::RemoteSettings;
pub use settings::{Kind, MAX_NODES, NodeSettings, Settings, Uplink};

/// What all the small machines work with.
struct Shared {
    now: Now,
    site: String,
    config: spillwatch_messages::ConfigHealth,
    store: store::Store,
    post: post::Post,
    actions: std::collections::VecDeque<Action>,
    /// The incidents of which some link has just delivered news.
    heard: Vec<(spillwatch_messages::Id, Via)>,
    /// While the engine starts: how long the RTC says that the gateway has slept.
    time_off_ms: u64,
    economy: spillwatch_messages::Economy,
    battery_percent: Option<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum Via {
    Mqtt,
    Lorawan,
}
