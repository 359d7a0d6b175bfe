//! `status`: the running gateway's health.

use std::io::Write;
use std::time::Duration;

use bytesize::ByteSize;
use humantime::format_duration;
use spillwatch_messages::{
    Backlog, ConfigHealth, Economy, Health, LinkHealth, NodeHealth, PowerHealth, TimeQuality,
};

use super::printable;
use crate::config::{Config, Origin, Setting};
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
        let settings: Vec<Setting> = call_running(&config.data_dir, &Request::Settings)?;
        describe(&config.site, &health, &settings).iter().map(|line| printable(line)).collect()
    };
    Ok(lines.iter().try_for_each(|line| writeln!(std::io::stdout(), "{line}"))?)
}

fn describe(site: &str, health: &Health, settings: &[Setting]) -> Vec<String> {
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
    if health.power != PowerHealth::default() {
        section("Power", describe_power(&health.power));
    }
    section("Config", describe_config(&health.config));
    section("Settings", settings.iter().map(describe_setting).collect());
    lines
}

fn describe_power(power: &PowerHealth) -> Vec<String> {
    let battery = power.battery.as_ref().map(|battery| {
        let mut facts =
            vec![battery.percent.map_or("battery not read".into(), |it| format!("battery {it}%"))];
        facts.extend(battery.estimated.then(|| "estimated from use, with no gauge".into()));
        facts.extend(battery.volts.map(|volts| format!("{volts:.2} V")));
        facts.extend(battery.days_left.map(|days| format!("about {days} days left")));
        facts.extend(match battery.economy {
            Economy::Normal => None,
            Economy::Saving => Some("saving".into()),
            Economy::AlertsOnly => Some("alerts only".into()),
            Economy::Empty => Some("EMPTY".into()),
        });
        facts.extend(battery.problem.as_ref().map(|problem| format!("! {problem}")));
        facts.join(", ")
    });
    let awake = power.awake_because.as_ref().map(|reason| format!("awake because {reason}"));
    let bottles = power.bottles_left.map(|count| format!("{count} bottles left"));
    [battery, awake, bottles].into_iter().flatten().collect()
}

fn describe_config(config: &ConfigHealth) -> Vec<String> {
    let mut facts = vec![format!("local file {}", config.local)];
    facts.extend(config.pushed.map(|serial| format!("pushed file {serial}")));
    facts.extend(config.pushed_model.map(|serial| format!("pushed model {serial}")));
    facts.extend(config.on_trial.then(|| "ON TRIAL".into()));
    facts.extend((!config.takes_pushes).then(|| "takes no pushes".into()));
    let problem =
        config.problem.iter().map(|problem| format!("! the last good one is in force: {problem}"));
    let expiries =
        config.certificates.iter().map(|it| format!("{} expires at {}", it.key, it.expires));
    std::iter::once(facts.join(", ")).chain(problem).chain(expiries).collect()
}

fn describe_setting(setting: &Setting) -> String {
    let origin = match setting.origin {
        Origin::Default => "default",
        Origin::Local => "local",
        Origin::Pushed => "pushed",
    };
    format!("{origin:9}{} = {}", setting.key, setting.value)
}

fn describe_node(node: &NodeHealth, width: usize) -> Vec<String> {
    let mut facts = vec![format!("{} samples", node.samples)];
    facts.extend(node.last_sample.map(|time| format!("last at {time:.0}")));
    facts.extend((node.lost > 0).then(|| format!("{} lost", node.lost)));
    facts.extend((node.dropped > 0).then(|| format!("{} dropped", node.dropped)));
    facts.extend(node.board.as_ref().map(|board| format!("board {board}")));
    facts.extend(node.firmware.as_ref().map(|firmware| format!("firmware {firmware}")));
    if let Some(board) = &node.board_health {
        facts.push(format!("started by {}", board.reset_cause));
        let errors = |code| format!("{} probe errors (last code {code})", board.probe_errors);
        facts.extend(board.last_probe_error.map(errors));
        let wakes = board.spill_wakes.saturating_add(board.backlog_wakes);
        facts.extend((wakes > 0).then(|| format!("{wakes} wakes")));
    }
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
        (false, None) => "not connected".into(),
    };
    let delivery =
        link.last_delivery.map_or(String::new(), |time| format!(", last delivery at {time:.0}"));
    let detail = link.detail.as_ref().map_or(String::new(), |detail| format!("; {detail}"));
    let signal = link.signal_dbm.map_or(String::new(), |dbm| format!(", signal {dbm} dBm"));
    format!("{} {state}{signal}{delivery}{detail}", link.name)
}
