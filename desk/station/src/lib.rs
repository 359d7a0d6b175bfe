//! The receiving end. The ledger decides everything, in transactions and with the time passed in. Inlets feed it from
//! brokers, outlets carry its letters to people, and the web server shows it.

mod config;
mod incident;
mod inlet;
mod intake;
mod ledger;
mod merge;
mod notice;
mod outlets;
mod readings;
mod running;
mod shared;
mod site;
mod store;
#[cfg(test)]
mod tests;
mod web;

pub use config::Config;
pub use running::Station;
pub use store::back_up;

/// Stands for the station itself in a topic. No site can have this name.
const NO_SITE: &str = "_station";

/// Unguessable, in hexadecimal digits.
pub fn random_hex(bytes: usize) -> String {
    use ring::rand::{SecureRandom, SystemRandom};
    let mut random = vec![0; bytes];
    SystemRandom::new().fill(&mut random).expect("the system has random numbers");
    hex::encode(random)
}
