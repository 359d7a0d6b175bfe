//! Both binaries, used as the manual says, with nothing else installed.

#![cfg(test)]

mod demo;
mod evaluating;
mod nodes;
mod starting;
#[path = "../support.rs"]
mod support;
mod teaching;
