//! `spillwatch simulate`: nodes on pseudo-terminals, for a gateway with no hardware.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::slice;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use spillwatch_simulator::{
    Dose, Playback, Probe, PtyNode, SUBSTANCES, Source, Substance, write_campaign,
};

use crate::log_options::LogOptions;
use crate::signals::stop_signals;

const MAX_NODES: u8 = 16;
const DEFAULT_SPILLS: [&str; 3] =
    ["1:AMMONIA@10min", "2:SULPHURIC_ACID@15min", "3:HYDROGEN_PEROXIDE@20min"];
const SPILL_LASTS: Duration = Duration::from_mins(15);
const WARM_UP_ROWS: usize = 600;
const CAMPAIGN_RUNS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Where to put the nodes' links and a gateway.toml that reads them
    #[arg(long, default_value = "spillwatch-nodes")]
    dir: PathBuf,
    /// How many modelled probes to run
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=i64::from(MAX_NODES)))]
    nodes: u8,
    /// Node seconds for each real second
    #[arg(long, value_name = "X", default_value_t = 1.0)]
    speed: f64,
    /// Picks the probes and their noise
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// A spill of 15 minutes, in node time, such as "2:ammonia@1h 30min" [default: one at each of the first three nodes]
    #[arg(long, value_name = "NODE:SUBSTANCE@TIME")]
    spill: Vec<Spill>,
    /// Play a log on a node of its own, instead of modelling probes
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["nodes", "seed", "spill"])]
    play: Vec<PathBuf>,
    /// The played logs are runs with their baseline removed: set each into this background
    #[arg(long, value_name = "FILE", requires = "play")]
    water: Option<PathBuf>,
    /// Write ten training runs of each substance to this folder, and exit
    #[arg(long, value_name = "DIR", conflicts_with_all = ["dir", "nodes", "speed", "spill", "play", "water"])]
    campaign: Option<PathBuf>,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    log: LogOptions,
}

#[derive(Clone)]
struct Spill {
    node: u8,
    dose: Dose,
}

impl FromStr for Spill {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts =
            text.split_once(':').and_then(|(node, rest)| Some((node, rest.split_once('@')?)));
        let (node, (substance, at)) = parts.context("write it like 2:AMMONIA@10min")?;
        let Ok(node @ 1..) = node.trim_start_matches("node-").parse() else {
            bail!("{node:?} is no node: they are numbered from 1");
        };
        let at = match humantime::parse_duration(at) {
            Ok(at) => at,
            Err(cause) => bail!("{at:?} is no time such as 90s or 1h 30min: {cause}"),
        };
        let substance = Substance::named(substance)?;
        Ok(Self { node, dose: Dose { substance, at, lasts: SPILL_LASTS, strength: 1.0 } })
    }
}

pub fn run(args: Args) -> Result<()> {
    if let Some(folder) = &args.campaign {
        return campaign(&args, folder);
    }
    let sources = if args.play.is_empty() { probes(&args)? } else { playbacks(&args)? };
    fs::create_dir_all(&args.dir).with_context(|| format!("cannot make {}", args.dir.display()))?;
    let stop = stop_signals()?;
    let mut nodes = Vec::new();
    for (board, source) in (1..).zip(sources) {
        let name = format!("node-{board}");
        let node = PtyNode::start(source, &args.dir.join(&name), board, args.speed)?;
        nodes.push((name, node));
    }
    let config = args.dir.join("gateway.toml");
    offer_config(&config, nodes.iter().map(|(name, _)| name))
        .with_context(|| format!("cannot write {}", config.display()))?;
    for (name, _) in &nodes {
        let link = args.dir.join(name).display().to_string();
        say(&args, json!({ "node": name, "link": link }), format!("{name} is at {link}"))?;
    }
    eprintln!("In another terminal:\n  spillwatch-gateway run --config {config:?}");

    while !nodes.iter().all(|(_, node)| node.ended() && node.held() == 0) {
        if stop.recv_timeout(Duration::from_millis(200)).is_ok() {
            return Ok(());
        }
    }
    nodes.iter().try_for_each(|(name, node)| {
        let samples = node.taken();
        let text = format!("{name} has played {samples} samples");
        say(&args, json!({ "node": name, "samples": samples }), text)
    })
}

fn campaign(args: &Args, folder: &Path) -> Result<()> {
    let substances: Vec<_> = SUBSTANCES.iter().collect();
    for path in write_campaign(folder, &substances, CAMPAIGN_RUNS, args.seed)? {
        say(args, json!({ "file": path.display().to_string() }), path.display())?;
    }
    let background = Substance::BACKGROUND;
    eprintln!(
        "To learn from them:\n  spillwatch train {folder:?} --background {background} --out simulated.model"
    );
    Ok(())
}

fn probes(args: &Args) -> Result<Vec<Box<dyn Source>>> {
    let spills = if args.spill.is_empty() {
        let defaults = DEFAULT_SPILLS.iter().take(args.nodes.into());
        defaults.map(|spill| spill.parse()).collect::<Result<_>>()?
    } else {
        args.spill.clone()
    };
    if let Some(Spill { node, .. }) = spills.iter().find(|spill| spill.node > args.nodes) {
        bail!("--spill names node {node}, but the last is node {}: see --nodes", args.nodes);
    }
    for Spill { node, dose } in &spills {
        let (name, at) = (dose.substance.name, humantime::format_duration(dose.at));
        eprintln!("node-{node} will meet {name} after {at} of node time");
    }
    let probe = |node: u8| -> Box<dyn Source> {
        let doses = spills.iter().filter(|spill| spill.node == node).map(|spill| spill.dose);
        // No two seeds share a probe, and a node keeps its probe when others are added.
        let seed = args.seed.wrapping_mul(MAX_NODES.into()).wrapping_add(node.into());
        Box::new(Probe::new(seed, doses.collect()))
    };
    Ok((1..=args.nodes).map(probe).collect())
}

fn playbacks(args: &Args) -> Result<Vec<Box<dyn Source>>> {
    if args.play.len() > MAX_NODES.into() {
        bail!("--play names {} files, and a gateway serves {MAX_NODES} nodes", args.play.len());
    }
    let options = args.log.options();
    let playback = |path: &PathBuf| -> Result<Box<dyn Source>> {
        Ok(Box::new(match &args.water {
            Some(water) => {
                Playback::of_relative_runs(water, WARM_UP_ROWS, slice::from_ref(path), &options)?
            }
            None => Playback::of_log(path, &options)?,
        }))
    };
    args.play.iter().map(playback).collect()
}

fn offer_config<'a>(path: &Path, nodes: impl Iterator<Item = &'a String>) -> io::Result<()> {
    let tables =
        nodes.map(|name| format!("\n[nodes.{name}]\nkind = \"serial\"\nport = \"{name}\"\n"));
    let text = format!("site = \"desk\"\ndata_dir = \"data\"\n{}", tables.collect::<String>());
    if !path.exists() {
        File::create_new(path)?.write_all(text.as_bytes())?;
    } else if fs::read(path)? != text.as_bytes() {
        eprintln!("Keeping {}: remove it to get one for exactly these nodes", path.display());
    }
    Ok(())
}

/// The nodes run on when nobody reads this any more.
fn say(args: &Args, json: Value, text: impl Display) -> Result<()> {
    let line = if args.json { json.to_string() } else { text.to_string() };
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
