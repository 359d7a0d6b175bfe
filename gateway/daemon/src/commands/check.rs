//! `check`: everything that `run` would read, without opening a port or writing anything.

use std::io::Write;
use std::time::Duration;

use anyhow::anyhow;
use bytesize::ByteSize;
use spillwatch_detect::{Model, Namer};
use spillwatch_engine::store::{assumed_bytes_a_day, days_that_fit};
use spillwatch_engine::{Kind, NodeSettings, Settings};

use super::printable;
use crate::config::{Config, Source, ensure_harmless_are_known};
use crate::disk::{RESERVED_BYTES, has_our_format, read_shelf};
use crate::plan::Plan;

const USUAL_CHANNELS: usize = 10;
const USUAL_PERIOD: Duration = Duration::from_millis(1600);

pub fn run(mut config: Config) -> anyhow::Result<()> {
    let mut lines =
        vec![format!("site {}, with its store in {}", config.site, config.data_dir.display())];
    let settings = config.settings()?;
    has_our_format(&config.data_dir)?;
    lines.push(forecast(&config, &settings));
    for (node, source) in settings.nodes.iter().zip(config.sources()) {
        let path = match &source {
            Source::Port { path, .. } => path,
            Source::Folder(folder) => &folder.path,
        };
        let absent = if path.exists() { "" } else { " (not there now)" };
        let naming = naming(node)
            .map_err(|error| anyhow!("{}: nodes.{}: {error}", config.path.display(), node.name))?;
        lines.push(format!(
            "node {}: {} at {}{absent}, {naming}",
            node.name,
            node.kind.name(),
            path.display()
        ));
        if let Kind::Lines { channels, .. } = &node.kind {
            let unused =
                node.detection.limits.iter().filter(|limit| limit.place(channels).is_none());
            lines.extend(unused.map(|limit| {
                format!("  it has no channel {}, so that limit does nothing here", limit.channel)
            }));
        }
    }
    lines.extend(config.mqtt.as_ref().map(|mqtt| {
        let security =
            if mqtt.broker.tls { "with TLS" } else { "WITHOUT TLS: all is sent in the clear" };
        format!("MQTT to {}:{}, {security}", mqtt.broker.host, mqtt.broker.port)
    }));
    lines.extend(
        config
            .lorawan
            .as_ref()
            .map(|it| format!("LoRaWAN in {}, by the {} radio", it.region, it.radio)),
    );
    if config.mqtt.is_none() && config.lorawan.is_none() && config.modem.is_none() {
        lines.push("no uplink: incidents stay in the store".into());
    }
    lines.extend(settings.power.sleep.map(|sleep| {
        let every = humantime::format_duration(sleep.wake_every);
        format!("asleep, and woken every {every}, or sooner if a node cannot hold that much")
    }));
    let numbers = config.modem.iter().flat_map(|modem| modem.sms.numbers());
    lines.extend(numbers.map(|number| format!("SMS to {number}")));
    lines.extend(config.modem.as_ref().map(|modem| {
        let every = humantime::format_duration(modem.connect_every.0);
        let key = if modem.power_key.is_some() {
            ""
        } else {
            ", with NO POWER KEY: it is never quite off"
        };
        format!("a modem at {}, on every {every}{key}", modem.port.display())
    }));
    lines
        .extend(config.layers.pushed.as_ref().map(|it| format!("under pushed file {}", it.serial)));
    lines.extend(config.problem.clone());
    let verdict = format!("{} is valid", config.path.display());
    if config.lacks_credentials() {
        lines.push(
            "secrets and certificates not checked: only the service has its systemd credentials"
                .into(),
        );
    } else {
        let certificates = Plan::of(config)?.settings.config.certificates;
        lines.extend(certificates.iter().map(|it| format!("{} expires at {}", it.key, it.expires)));
    }
    lines.push(verdict);
    Ok(lines.iter().try_for_each(|line| writeln!(std::io::stdout(), "{}", printable(line)))?)
}

fn forecast(config: &Config, settings: &Settings) -> String {
    let shelf = read_shelf(&config.data_dir).ok();
    let (mut bytes_a_day, mut basis) = (0.0, "going by what is stored");
    for (name, node) in &config.nodes {
        bytes_a_day +=
            shelf.as_ref().and_then(|shelf| shelf.bytes_a_day(name)).unwrap_or_else(|| {
                basis = "assuming probes like the Smart Cable Water";
                let channels = node.channels.as_ref().map_or(USUAL_CHANNELS, Vec::len);
                let period = node.period.map_or(USUAL_PERIOD, |period| period.0);
                assumed_bytes_a_day(channels, period, settings.commit_every)
            });
    }
    let days = days_that_fit(settings.cap_bytes, RESERVED_BYTES, bytes_a_day);
    format!(
        "{days:.1} days of every sample fit in {}, {basis}",
        ByteSize(settings.cap_bytes).display().si()
    )
}

fn naming(node: &NodeSettings) -> anyhow::Result<String> {
    let Some(model) = node.model.clone().transpose().map_err(|problem| anyhow!(problem))? else {
        return Ok("no model, so its spills are unknown".into());
    };
    ensure_harmless_are_known(node)?;
    if let Kind::Lines { channels, .. } = &node.kind
        && let Err(misfit) = Namer::fit(model.clone(), channels)
    {
        return Ok(format!("its spills will not be named: {misfit}"));
    }
    Ok(describe(&model))
}

fn describe(model: &Model) -> String {
    let simulated = if model.simulated() { ", trained on simulated data" } else { "" };
    format!("model {} of {} substances{simulated}", model.id(), model.substances().count())
}
