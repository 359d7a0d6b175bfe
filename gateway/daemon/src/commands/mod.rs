//! The subcommands.

mod check;
mod export;
mod maintenance;
mod record;
mod run;
mod status;

use crate::config::Config;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Read the nodes, detect, store and send, until stopped
    Run,
    /// Check the configuration, and the models, secrets and certificates that it names
    Check,
    /// Show the running gateway's nodes, open incidents, backlog and links
    Status(status::Args),
    /// Write stored samples as CSV, whether or not the gateway is running
    Export(export::Args),
    /// Capture a labelled dosing run from a live node, for `spillwatch train`
    Record(record::Args),
    /// Hold back alerts while someone works on a probe
    Maintenance(maintenance::Args),
}

impl Command {
    pub fn run(self, config: Config) -> anyhow::Result<()> {
        match self {
            Command::Run => run::run(&config),
            Command::Check => check::run(&config),
            Command::Status(args) => status::run(&config, &args),
            Command::Export(args) => export::run(&config, &args),
            Command::Record(args) => record::run(&config, &args),
            Command::Maintenance(args) => maintenance::run(&config, &args),
        }
    }
}

/// Text from a node or a log must not be able to steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
