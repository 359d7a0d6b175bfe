//! The spillwatch command.

mod battery;
mod columns;
mod demo;
mod evaluate;
mod grade;
mod inspect;
mod keygen;
mod log_options;
mod method_options;
mod model_file;
mod progress;
mod provision;
mod push;
mod replay;
mod report;
mod run_options;
mod signals;
mod simulate;
mod station;
mod train;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

/// Finds and names chemical spills in a sewer: the tools for above ground
#[derive(Parser)]
#[command(name = "spillwatch", version)]
enum Command {
    /// Watch three simulated spills travel from probe to station, with nothing else installed
    Demo(demo::Args),
    /// Make a model from labelled runs
    Train(train::Args),
    /// Cross-validate on labelled runs: how well would spills be found and named?
    Evaluate(evaluate::Args),
    /// Say what the gateway would have said about some logs
    Replay(replay::Args),
    /// Show how a log is read: rows, channels and times
    Inspect(inspect::Args),
    /// Run nodes on pseudo-terminals, for a gateway with no hardware
    Simulate(simulate::Args),
    /// Write the configurations, keys and server files for a list of sites
    Provision(provision::Args),
    /// Receive the gateways' alerts, notify people, and show what happened
    Station(station::Args),
    /// Make the key pair that pushes are signed with
    Keygen(keygen::Args),
    /// Send settings, a model or a command to gateways, and show what they said
    Push(push::Args),
    /// Calculate how long a battery lasts under a gateway's configuration
    Battery(battery::Args),
    /// Grade water from a table of readings: river classes, their forecast, and turbidity classes
    #[command(subcommand)]
    Grade(grade::Command),
    /// The demo's daemon, since `cargo run` builds only this binary
    #[command(hide = true)]
    Gateway {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

pub fn main() -> ExitCode {
    spillwatch_daemon::exit_code(match Command::parse() {
        Command::Demo(args) => demo::run(&args),
        Command::Train(args) => train::run(args),
        Command::Evaluate(args) => evaluate::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Simulate(args) => simulate::run(args),
        Command::Provision(args) => provision::run(&args),
        Command::Station(args) => station::run(&args),
        Command::Keygen(args) => keygen::run(&args),
        Command::Push(args) => push::run(&args),
        Command::Battery(args) => battery::run(&args),
        Command::Grade(command) => grade::run(&command),
        Command::Gateway { arguments } => {
            // However the demo ends, its daemon does not outlive it.
            let _ = nix::sys::prctl::set_pdeathsig(nix::sys::signal::Signal::SIGKILL);
            return spillwatch_daemon::main(
                ["spillwatch-gateway".into()].into_iter().chain(arguments),
            );
        }
    })
}
