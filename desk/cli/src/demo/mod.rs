//! `spillwatch demo`: the whole path from probe to station, on this machine alone.

mod cast;
mod daemon;
mod uplink;

use std::collections::{HashSet, VecDeque};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::ensure;
use spillwatch_messages::{Body, Id, Message, Phase};
use spillwatch_simulator::PtyNode;
use spillwatch_station::{Config, Station};

use crate::signals::stop_signals;
use cast::Cast;
pub use cast::simulated_model;
use daemon::Daemon;
use uplink::Uplink;

const NODES: [&str; 3] = ["north", "east", "south"];
const SPEED: f64 = 400.0;
/// The uplink is down from just before the second spill until well into it.
const OUTAGE_ROWS: (u64, u64) = (100, 650);
const PATIENCE: Duration = Duration::from_mins(2);

#[derive(clap::Args)]
pub struct Args {
    /// Exit after the last incident, instead of leaving the gateway and the station running
    #[arg(long)]
    once: bool,

    /// Print each incident's closing message as a line of JSON, and the story on standard error
    #[arg(long)]
    json: bool,

    /// Train on and play these real runs, whose baseline is subtracted, with a run of plain water among them
    #[arg(long, value_name = "DIR")]
    recordings: Option<PathBuf>,
}

enum Cue {
    Say(String),
    CutUplink,
    RestoreUplink,
}

/// Tells what happens, with the seconds since the start.
struct Story {
    began: Instant,
    json: bool,
    heard: HashSet<Id>,
    closed_at: HashSet<String>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let stop = stop_signals()?;
    let folder = tempfile::Builder::new().prefix("spillwatch-demo-").tempdir()?;
    let mut story = Story {
        began: Instant::now(),
        json: args.json,
        heard: HashSet::new(),
        closed_at: HashSet::new(),
    };
    let cast = match &args.recordings {
        Some(recordings) => Cast::recorded(recordings)?,
        None => Cast::simulated(&folder.path().join("runs"))?,
    };
    let runs = if args.recordings.is_some() {
        "recorded runs, less those that are played"
    } else {
        "simulated runs"
    };
    story.tell(format!(
        "Trained on {runs}: {}.",
        Vec::from_iter(cast.model.substances()).join(", ")
    ))?;

    let mut cues = cues(&cast);
    let mut uplink = Uplink::start()?;
    let station = start_station(folder.path(), &uplink)?;
    story.tell(format!("The station is at {}/", station.url))?;
    let mut nodes = Vec::new();
    for ((spill, name), board) in cast.spills.into_iter().zip(NODES).zip(1..) {
        nodes.push(PtyNode::start(spill.source, &folder.path().join(name), board, SPEED)?);
    }
    let mut daemon = Daemon::start(folder.path(), &NODES, &cast.model, uplink.address)?;
    story.tell(format!("Started the gateway, an MQTT broker, and three simulated nodes at {SPEED} times real speed."))?;

    while story.closed_at.len() < NODES.len() {
        if stop.try_recv().is_ok() {
            return Ok(());
        }
        daemon.ensure_running()?;
        ensure!(story.began.elapsed() < PATIENCE, "not every spill was found and closed in time");
        let row = nodes.iter().map(PtyNode::taken).max().unwrap_or(0);
        match cues.pop_front_if(|(at, _)| *at <= row).map(|(_, cue)| cue) {
            Some(Cue::Say(text)) => story.tell(text)?,
            Some(Cue::CutUplink) => {
                uplink.cut();
                story.tell("The uplink is cut. The gateway keeps what it cannot send.")?;
            }
            Some(Cue::RestoreUplink) => {
                uplink.restore();
                story.tell("The uplink is back.")?;
            }
            None => uplink
                .next_message(Duration::from_millis(20))
                .map_or(Ok(()), |message| story.hear(&message))?,
        }
    }
    if !args.once {
        story.tell(format!(
            "It all runs on until Ctrl-C. Open {}/ or try: spillwatch-gateway status --config {:?}",
            station.url, daemon.config
        ))?;
        stop.recv()?;
    }
    Ok(())
}

fn start_station(folder: &Path, uplink: &Uplink) -> anyhow::Result<Station> {
    std::fs::write(folder.join("register.toml"), "sites.demo.address = 'A simulated manhole'")?;
    let settings = format!(
        "register = 'register.toml'\nweb.listen = '127.0.0.1:0'\nmqtt.broker = 'mqtt://{}'",
        uplink.broker
    );
    let station = Station::start(Config::parse(&folder.join("station.toml"), &settings)?)?;
    ensure!(station.listens_within(PATIENCE), "the station has not reached the demo's broker");
    Ok(station)
}

/// What happens at which row.
fn cues(cast: &Cast) -> VecDeque<(u64, Cue)> {
    let second = cast.spills[1].row;
    let mut cues = vec![
        (second - OUTAGE_ROWS.0, Cue::CutUplink),
        (second + OUTAGE_ROWS.1, Cue::RestoreUplink),
    ];
    for (spill, node) in cast.spills.iter().zip(NODES) {
        let is_known = cast.model.substances().any(|name| name == spill.substance);
        let remark = if is_known { "" } else { ", which the model has never met," };
        cues.push((spill.row, Cue::Say(format!("{}{remark} spills at {node}.", spill.substance))));
    }
    cues.sort_by_key(|(row, _)| *row);
    cues.into()
}

impl Story {
    fn tell(&self, text: impl Display) -> io::Result<()> {
        let line = format!("{:5.1} s  {text}", self.began.elapsed().as_secs_f64());
        if self.json { writeln!(io::stderr(), "{line}") } else { writeln!(io::stdout(), "{line}") }
    }

    fn hear(&mut self, message: &Message) -> io::Result<()> {
        let Body::Incident(incident) = &message.body else { return Ok(()) };
        if !self.heard.insert(message.id) {
            return Ok(());
        }
        self.tell(format!("    Alert arrives: {incident}"))?;
        if incident.phase == Phase::Closed {
            self.closed_at.insert(incident.node.clone());
            if self.json {
                writeln!(io::stdout(), "{}", String::from_utf8_lossy(&message.to_json()))?;
            }
        }
        Ok(())
    }
}
