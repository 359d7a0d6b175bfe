//! `record`: a labelled dosing run from a live node. It is cut from the store, so detection goes on meanwhile.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use spillwatch_messages::{Health, NodeHealth};

use super::export::{Selection, create, latest_shelf, parse_label};
use super::{printable, with_gateway};
use crate::config::Config;
use crate::control::{Request, call_running};

const LOOK_EVERY: Duration = Duration::from_millis(200);

/// A board's backlog comes with no pause this long, even when frames must be sent again.
const END_OF_BACKLOG: Duration = Duration::from_millis(1400);

#[derive(clap::Args)]
pub struct Args {
    /// The node to record; needed if there are several
    #[arg(long, value_name = "NAME")]
    node: Option<String>,

    /// The substance that you will add
    #[arg(long, value_name = "NAME", value_parser = parse_label)]
    label: String,

    /// The file to write, which must not exist
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Samples of clean water before the dose
    #[arg(long, value_name = "ROWS", default_value_t = 600)]
    warm_up: u32,

    /// Samples after the dose
    #[arg(long, value_name = "ROWS", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    rows: u32,
}

pub fn run(config: &Config, args: &Args) -> anyhow::Result<()> {
    let only_node = || config.nodes.keys().next().filter(|_| config.nodes.len() == 1);
    let node = args
        .node
        .as_ref()
        .or_else(only_node)
        .context("there are several nodes: choose one with --node")?;
    config.ensure_node(node)?;
    let out = args.out.display();
    // Finds a wrong name now, and not after the dose.
    create(&args.out)?;
    std::fs::remove_file(&args.out)?;

    let selection = with_gateway(config, || capture(config, node, args))?;
    let written = selection.write(&latest_shelf(config)?, create(&args.out)?)?;
    let wanted = selection.rows.end - selection.rows.start;
    ensure!(
        written == wanted,
        "{out} has only {written} of {wanted} samples, since the store lost the rest"
    );
    eprintln!("Wrote {written} samples to {out}. Rinse the probe before the next run.");
    Ok(())
}

fn capture(config: &Config, node: &str, args: &Args) -> anyhow::Result<Selection> {
    let mut watch = Watch { config, node, problem: None };
    eprintln!("Waiting for {node}. Keep the probe in clean water.");
    let start = watch.until_live()?;
    let (dose, end) =
        (start + u64::from(args.warm_up), start + u64::from(args.warm_up) + u64::from(args.rows));
    watch.until_row(dose, args.warm_up, "Clean water")?;
    eprintln!("Add {} now.", args.label);
    watch.until_row(end, args.rows, "Dosed")?;
    let label = Some((args.label.clone(), dose));
    Ok(Selection {
        nodes: vec![node.into()],
        rows: start..end,
        times: Timestamp::MIN..Timestamp::MAX,
        label,
    })
}

struct Watch<'a> {
    config: &'a Config,
    node: &'a str,
    problem: Option<String>,
}

impl Watch<'_> {
    /// Waits out the node's backlog, which is from before the run, and gives the next row.
    fn until_live(&mut self) -> anyhow::Result<u64> {
        let (began, first) = (Timestamp::now(), self.look()?.samples);
        let (mut before, mut pause) = (first, Duration::ZERO);
        loop {
            let node = self.look()?;
            let fresh = node.samples - std::mem::replace(&mut before, node.samples);
            pause = if fresh == 0 && node.samples > first {
                pause + LOOK_EVERY
            } else {
                Duration::ZERO
            };
            if fresh == 1
                || pause >= if node.kind == "serial" { END_OF_BACKLOG } else { LOOK_EVERY }
                || (fresh > 1 && node.last_sample >= Some(began))
            {
                return Ok(node.samples);
            }
        }
    }

    fn until_row(&mut self, row: u64, count: u32, title: &'static str) -> anyhow::Result<()> {
        let style =
            ProgressStyle::with_template("{msg:12} {wide_bar} {pos}/{len} samples, {eta} left")?;
        let bar = ProgressBar::new(count.into()).with_style(style).with_message(title);
        while let Some(left @ 1..) = row.checked_sub(self.look()?.samples) {
            bar.set_position(u64::from(count).saturating_sub(left));
        }
        bar.finish();
        Ok(())
    }

    fn look(&mut self) -> anyhow::Result<NodeHealth> {
        std::thread::sleep(LOOK_EVERY);
        let health: Health = call_running(&self.config.data_dir, &Request::Health)?;
        let node = health.nodes.into_iter().find(|node| node.name == self.node);
        let node = node.context("the running gateway does not have this node: restart it")?;
        if let Some(problem) = node.problem.as_ref().filter(|_| node.problem != self.problem) {
            eprintln!("{}: {}", node.name, printable(problem));
        }
        self.problem.clone_from(&node.problem);
        Ok(node)
    }
}
