//! The baseline watcher, shared by the gateway and the nodes.
//!
//! It learns how each channel moves in ordinary water, and says when the readings leave that
//! baseline, when they come back, and which channels cannot be believed. Every threshold is a
//! multiple of what the signal itself has done, so units do not matter.
#![no_std]

mod alarm;
mod baseline;
mod channel;
mod excursion;
mod health;
mod judge;
mod noise;
mod pace;
mod sample;
mod strength;
mod threshold;
mod watcher;

pub use excursion::Excursion;
pub use health::Fault;
pub use judge::{Event, Tuning};
pub use sample::{Mark, Sample, Span, Streak};
pub use strength::{median, smaller};
pub use watcher::Watcher;

pub const MAX_CHANNELS: usize = 16;

/// How long a reading must be outside a plain limit for that to count, and inside again for it to be over.
pub const LIMIT_CROSSED: Span = Span { samples: 3, seconds: 0 };
pub const LIMIT_LEFT: Span = Span { samples: 10, seconds: 300 };

/// One value for each channel.
type PerChannel<T> = heapless::Vec<T, MAX_CHANNELS>;
