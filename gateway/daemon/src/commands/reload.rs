//! `reload`: has the running gateway read its file again, and says how that went.

use std::io::Write;

use anyhow::{Context, anyhow};

use crate::config::Config;
use crate::control::{Request, call};

#[derive(clap::Args)]
pub struct Args {
    /// Also go back from any pushed settings and models to the local ones
    #[arg(long)]
    drop_pushed: bool,
}

pub fn run(config: &Config, args: &Args) -> anyhow::Result<()> {
    let request = Request::Reload { drop_pushed: args.drop_pushed };
    let data_dir = config.data_dir.display();
    let restarted = call::<Result<Vec<String>, String>>(&config.data_dir, &request)?
        .with_context(|| {
            format!("no gateway is running on {data_dir}. A new `data_dir` needs a restart")
        })?
        .map_err(|problem| anyhow!("{problem}\nThe gateway runs on as it was."))?;
    let restarted = if restarted.is_empty() { "nothing".into() } else { restarted.join(", ") };
    Ok(writeln!(std::io::stdout(), "Reloaded. Restarted: {restarted}.")?)
}
