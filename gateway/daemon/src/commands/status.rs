//! `status`: the running gateway's health.

use std::io::Write;
use std::time::Duration;

use bytesize::ByteSize;
use humantime::format_duration;
use spillwatch_messages::{Backlog, Health, LinkHealth, NodeHealth, TimeQuality};

use super::printable;
use crate::config::Config;
use crate::control::{Request, call_running};

#[derive(clap::Args)]
pub struct Args {
    /// Print the health message as JSON, with each channel's reading and baseline
    #[arg(long)]
    json: bool,
}

pub fn run(config: &Config, args: &Args) -> anyhow::Result<()> {
    let health: Health = call_running(&config.data_dir, &Request::Health)?;
    let lines = if args.json {
        vec![serde_json::to_string(&health)?]
    } else {
        describe(&config.site, &health).iter().map(|line| printable(line)).collect()
    };
    Ok(lines.iter().try_for_each(|line| writeln!(std::io::stdout(), "{line}"))?)
}

fn describe(site: &str, health: &Health) -> Vec<String> {
    let uptime = format_duration(Duration::from_secs(health.uptime_s));
    let clock = if health.time_quality == TimeQuality::Synchronised {
        "synchronised"
    } else {
        "not synchronised"
    };
    let mut lines =
        vec![format!("Site      {site}, version {}, up {uptime}, clock {clock}", health.version)];
    let mut section = |title: &str, mut items: Vec<String>| {
        if items.is_empty() {
            items.push("none".into());
        }
        let titles = std::iter::once(title).chain(std::iter::repeat(""));
        lines.extend(titles.zip(items).map(|(title, item)| format!("{title:<10}{item}")));
    };
    let width = health.nodes.iter().map(|node| node.name.len()).max().unwrap_or(0);
    section("Nodes", health.nodes.iter().flat_map(|node| describe_node(node, width)).collect());
    section(
        "Incidents",
        health
            .open_incidents
            .iter()
            .map(|open| format!("{open}, since {:.0}", open.onset))
            .collect(),
    );
    let problem = health
        .store
        .problem
        .as_ref()
        .map_or(String::new(), |problem| format!(", NOT STORING: {problem}"));
    let [size, cap] =
        [health.store.bytes, health.store.cap_bytes].map(|bytes| ByteSize(bytes).display().si());
    section("Store", vec![format!("{size} of {cap}{problem}")]);
    let count = |Backlog { incidents, others }| {
        format!("{incidents} about incidents, {others} other messages")
    };
    let dropped = Some(health.store.dropped).filter(|&dropped| dropped != Backlog::default());
    let dropped = dropped.map(|dropped| format!("dropped: {}", count(dropped)));
    section("Backlog", Vec::from_iter([count(health.backlog)].into_iter().chain(dropped)));
    section("Links", health.links.iter().map(describe_link).collect());
    lines
}

fn describe_node(node: &NodeHealth, width: usize) -> Vec<String> {
    let mut facts = vec![format!("{} samples", node.samples)];
    facts.extend(node.last_sample.map(|time| format!("last at {time:.0}")));
    facts.extend((node.lost > 0).then(|| format!("{} lost", node.lost)));
    facts.extend((node.dropped > 0).then(|| format!("{} dropped", node.dropped)));
    facts.extend(node.board.as_ref().map(|board| format!("board {board}")));
    facts.push(node.model.as_ref().map_or("no model".into(), |model| format!("model {model}")));
    facts.extend(node.simulated.then(|| "simulated".into()));
    let condition = node.condition.as_deref().unwrap_or("waiting");
    let summary =
        format!("{:width$}  {:6}  {condition:11}  {}", node.name, node.kind, facts.join(", "));
    let problems = node
        .problem
        .iter()
        .chain(&node.model_refused)
        .map(|problem| format!("{:width$}  ! {problem}", ""));
    std::iter::once(summary).chain(problems).collect()
}

fn describe_link(link: &LinkHealth) -> String {
    let state = match (link.up, &link.problem) {
        (true, _) => "up".into(),
        (false, Some(problem)) => format!("down ({problem})"),
        (false, None) => "connecting".into(),
    };
    let delivery =
        link.last_delivery.map_or(String::new(), |time| format!(", last delivery at {time:.0}"));
    let detail = link.detail.as_ref().map_or(String::new(), |detail| format!("; {detail}"));
    format!("{} {state}{delivery}{detail}", link.name)
}
