//! What every node must do. Each test runs against `node-firmware/node` and against the C in `node-firmware/esp8266`.

#![cfg(test)]

mod allowance;
mod clock;
mod custody;
mod differential;
mod line;
mod orders;
mod probes;
mod rig;
mod trips;
mod wake;
