//! `selftest`: what an installer runs before closing the cover.

use std::io::Write;
use std::time::Duration;

use anyhow::ensure;
use humantime::format_duration;
use spillwatch_engine::Check;

use super::{printable, with_gateway};
use crate::config::{Config, Span};
use crate::control::{Request, call_running};

const LOOK_EVERY: Duration = Duration::from_millis(250);
const LONGEST_DELAY: Duration = Duration::from_hours(24);

#[derive(clap::Args)]
pub struct Args {
    /// Run it this much later, once the cover is shut and the gateway has slept, and send the result upstream
    #[arg(long, value_name = "DURATION")]
    delay: Option<Span>,

    /// Print each check as a line of JSON
    #[arg(long, conflicts_with = "delay")]
    json: bool,
}

pub fn run(config: &Config, args: &Args) -> anyhow::Result<()> {
    let (delay, mut out) = (args.delay.map(|span| span.0), std::io::stdout());
    let start = || call_running::<()>(&config.data_dir, &Request::StartSelftest { delay });
    if let Some(delay) = delay {
        ensure!(delay <= LONGEST_DELAY, "--delay: expected 24 h at most");
        start()?;
        let advice = if config.sleep.is_some() {
            "Log out, so that the gateway can sleep, and close"
        } else {
            "Close"
        };
        return Ok(writeln!(
            out,
            "The test runs in {}. {advice} the cover.",
            format_duration(delay)
        )?);
    }
    eprintln!("Testing. A link that does not answer gets five minutes.");
    let checks: Vec<Check> = with_gateway(config, || {
        start()?;
        loop {
            if let Some(checks) = call_running(&config.data_dir, &Request::SelftestReport)? {
                return Ok(checks);
            }
            std::thread::sleep(LOOK_EVERY);
        }
    })?;
    let width = checks.iter().map(|check| check.name.len()).max().unwrap_or(0);
    for check @ Check { name, passed, detail } in &checks {
        let line = format!("{}  {name:width$}  {detail}", if *passed { "pass" } else { "FAIL" });
        writeln!(
            out,
            "{}",
            if args.json { serde_json::to_string(check)? } else { printable(&line) }
        )?;
    }
    let failed = checks.iter().filter(|check| !check.passed).count();
    ensure!(failed == 0, "{failed} of {} checks failed", checks.len());
    Ok(())
}
