//! `maintenance`: starts and ends maintenance mode.

use std::io::Write;
use std::time::Duration;

use anyhow::ensure;
use spillwatch_messages::Health;

use crate::config::{Config, Span};
use crate::control::{Request, call_running};

/// A gateway must not be left blind by a slip of the finger.
const LONGEST: Duration = Duration::from_hours(24);

#[derive(clap::Args)]
pub struct Args {
    change: Change,

    /// Only this node [default: all]
    #[arg(long, value_name = "NAME")]
    node: Option<String>,

    /// It ends by itself after this long
    #[arg(long = "for", value_name = "DURATION", default_value = "1 h")]
    length: Span,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Change {
    Start,
    End,
}

pub fn run(config: &Config, args: &Args) -> anyhow::Result<()> {
    args.node.iter().try_for_each(|node| config.ensure_node(node))?;
    ensure!(args.length.0 <= LONGEST, "--for: maintenance lasts 24 h at most");
    let length = match args.change {
        Change::Start => args.length.0,
        Change::End => Duration::ZERO,
    };
    let health: Health =
        call_running(&config.data_dir, &Request::Maintenance { node: args.node.clone(), length })?;
    for node in
        health.nodes.iter().filter(|node| args.node.as_ref().is_none_or(|name| *name == node.name))
    {
        let state = match node.condition {
            None => "has never been heard, so nothing changes".into(),
            Some(_) if length.is_zero() => "is watched again".into(),
            Some(_) => format!("raises no alerts for {}", humantime::format_duration(length)),
        };
        writeln!(std::io::stdout(), "{} {state}", node.name)?;
    }
    Ok(())
}
