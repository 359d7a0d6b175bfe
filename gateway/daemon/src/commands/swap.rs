//! `swap`: tells the gateway of a fresh battery or fresh bottles.

use std::io::Write;

use anyhow::{anyhow, ensure};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::control::{Request, call_running};

#[derive(clap::Args)]
pub struct Args {
    part: Part,
}

#[derive(Clone, Copy, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// Store all that the nodes have sent, and start the estimate again from full
    Battery,
    /// Count the sampler's bottles from the first again
    Bottles,
}

pub fn run(config: &Config, args: &Args) -> anyhow::Result<()> {
    let (table, is_there, done) = match args.part {
        Part::Battery => (
            "battery",
            config.battery.is_some(),
            "Every sample is stored, and the estimate starts again. If the battery is still to be changed, run `sudo poweroff` first.",
        ),
        Part::Bottles => ("sampler", config.sampler.is_some(), "The next bottle is the first."),
    };
    ensure!(is_there, "{}: there is no [{table}]", config.path.display());
    call_running::<Result<(), String>>(&config.data_dir, &Request::Swap(args.part))?
        .map_err(|problem| anyhow!("it cannot be stored: {problem}"))?;
    Ok(writeln!(std::io::stdout(), "{done}")?)
}
