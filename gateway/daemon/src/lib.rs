//! The spillwatch-gateway command: drives the engine with real devices.

mod board;
mod clock;
mod commands;
mod config;
mod control;
mod disk;
mod follow;
mod gateway;
mod logging;
mod lorawan;
mod modem;
mod mqtt;
mod plan;
mod serial;
mod systemd;
mod tls;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

// The desk's tools read their own files, and reach the broker, as the gateway does.
pub use commands::{parse_label, parse_time, printable};
pub use config::{
    Config, Energy, Figure, Figures, Mqtt, Secret, Span, check_pushed, lay_over, leaves,
    parse_toml, read_text, read_text_within, suggestion, valid_name, within,
};
pub use logging::start as start_logging;
pub use mqtt::Route;
pub use tls::crypto_provider;

/// Finds and names chemical spills from probes in a sewer, stores them, and sends them upstream
#[derive(Parser)]
#[command(name = "spillwatch-gateway", version)]
struct Cli {
    /// The configuration
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        default_value = "/etc/spillwatch/gateway.toml"
    )]
    config: PathBuf,

    #[command(subcommand)]
    command: commands::Command,
}

pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let cli = Cli::parse_from(arguments);
    exit_code(cli.command.run(&cli.config))
}

/// Prints the error, unless it is only that whoever read the output has seen enough.
pub fn exit_code(result: anyhow::Result<()>) -> ExitCode {
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match result {
        Err(error) if !error.downcast_ref().is_some_and(is_closed_pipe) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
