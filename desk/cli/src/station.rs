//! `spillwatch station`: runs the receiving end until it is told to stop.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use spillwatch_station::{Config, Station, back_up};

use crate::signals::stop_signals;

#[derive(clap::Args)]
pub struct Args {
    /// Its settings, as `provision` begins them
    #[arg(long, value_name = "FILE", default_value = "station.toml")]
    config: PathBuf,

    /// Use no settings but this broker, such as mqtt://localhost, and station.db in this folder
    #[arg(long, value_name = "URL", conflicts_with = "config")]
    broker: Option<String>,

    /// Only copy the database to this new file, also while a station is using it
    #[arg(long, value_name = "FILE")]
    backup: Option<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let config = match &args.broker {
        Some(url) => Config::parse(
            Path::new("--broker"),
            &format!("mqtt.broker = {}", toml::Value::from(&**url)),
        )?,
        None => {
            let path = args.config.display();
            ensure!(
                args.config.exists(),
                "there is no {path}. Name one with --config, or give only a --broker"
            );
            Config::read(&args.config)?
        }
    };
    if let Some(copy) = &args.backup {
        return back_up(&config.database(), copy);
    }
    let stop = stop_signals()?;
    spillwatch_daemon::start_logging(log::LevelFilter::Info);
    let station = Station::start(config)?;
    writeln!(io::stdout(), "The station is at {}/", station.url)?;
    if !station.notifies() {
        eprintln!("warning: no webhook or e-mail is configured, so nobody is notified");
    }
    Ok(stop.recv()?)
}
