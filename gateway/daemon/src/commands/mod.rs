//! The subcommands.

mod check;
mod export;
mod maintenance;
mod record;
mod reload;
mod run;
mod selftest;
mod status;
mod swap;

use std::path::Path;

use crate::config::Config;
pub use export::{parse_label, parse_time};
use run::with_gateway;
pub use swap::Part;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Read the nodes, detect, store and send, until stopped
    Run,
    /// Check the configuration, and the models, secrets and certificates that it names
    Check,
    /// Have the running gateway read its configuration again, and restart only what changed
    Reload(reload::Args),
    /// Show the running gateway's nodes, open incidents, backlog, links and settings
    Status(status::Args),
    /// Write stored samples as CSV, whether or not the gateway is running
    Export(export::Args),
    /// Capture a labelled dosing run from a live node, for `spillwatch train`
    Record(record::Args),
    /// Hold back alerts while someone works on a probe
    Maintenance(maintenance::Args),
    /// Try each node, the store, the clock, the battery and each link, before closing the cover
    Selftest(selftest::Args),
    /// Tell the gateway of a fresh battery, or of fresh bottles in the sampler
    Swap(swap::Args),
}

impl Command {
    pub fn run(self, path: &Path) -> anyhow::Result<()> {
        // A gateway that runs on its last good file must still be within reach.
        let config = || Config::load(path).or_else(|error| Config::last_good(path, error));
        match self {
            Command::Run => run::run(path),
            Command::Check => check::run(Config::load(path)?),
            Command::Reload(args) => reload::run(&config()?, &args),
            Command::Status(args) => status::run(&config()?, &args),
            Command::Export(args) => export::run(&config()?, &args),
            Command::Record(args) => record::run(&config()?, &args),
            Command::Maintenance(args) => maintenance::run(&config()?, &args),
            Command::Selftest(args) => selftest::run(&config()?, &args),
            Command::Swap(args) => swap::run(&config()?, &args),
        }
    }
}

/// Text from a node or a log must not be able to steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
