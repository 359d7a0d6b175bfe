//! The subcommands.

mod check;
mod export;
mod maintenance;
mod record;
mod reload;
mod run;
mod status;

use std::path::Path;

use crate::config::Config;
pub use export::parse_time;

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
        }
    }
}

/// Text from a node or a log must not be able to steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
