//! Both binaries, used as the manual says, with nothing else installed.

#![cfg(test)]

mod damage;
mod demo;
mod evaluating;
mod nodes;
mod power;
mod releases;
mod reloading;
mod starting;
#[path = "../support/mod.rs"]
mod support;
mod teaching;
