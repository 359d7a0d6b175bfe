//! Both binaries, used as the manual says, with nothing else installed.

#![cfg(test)]

mod damage;
mod demo;
mod evaluating;
mod grading;
mod methods;
mod nodes;
mod power;
mod provisioning;
mod releases;
mod reloading;
mod starting;
mod station;
#[path = "../support/mod.rs"]
mod support;
mod teaching;
