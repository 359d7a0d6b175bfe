//! Checks that need more than Rust. Those under `recorded` also need the real recordings.

#![cfg(test)]

mod cap;
mod cellular;
mod clock;
mod codec;
mod disks;
mod firmware;
mod lorawan;
mod many_messages;
mod operator;
mod peers;
mod power_cuts;
mod protocols;
mod push;
mod readings;
mod recorded;
mod remote;
mod station;
#[path = "../support/mod.rs"]
mod support;
mod tls;
