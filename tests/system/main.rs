//! Checks that need more than Rust. Those under `recorded` also need the real recordings.

#![cfg(test)]

mod mosquitto;
mod recorded;
#[path = "../support.rs"]
mod support;
mod tls;
