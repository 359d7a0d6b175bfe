//! Turns a request into the short commands that LoRaWAN can carry, or says why it cannot.

use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use spillwatch_daemon::{Span, leaves};
use spillwatch_fleet::Site;
use spillwatch_messages::lorawan::Command;
use toml::{Table, Value};

use super::request::Request;

/// What an empty file comes to: 0 stands for the configured value.
const BACK_TO_LOCAL: [Command; 2] =
    [Command::Sensitivity { node: None, tenths: 0 }, Command::HeartbeatEvery { minutes: 0 }];

/// In the order in which they must arrive.
pub fn commands(request: &Request, site: &Site) -> anyhow::Result<Vec<Command>> {
    let code = |node: &Option<String>| node.as_ref().map(|name| code_of(name, site)).transpose();
    Ok(match request {
        Request::Config { toml } => from_settings(&toml.parse()?, site)?,
        Request::Model { .. } => return Err(beyond_lorawan("a model")),
        Request::Samples { .. } => return Err(beyond_lorawan("a request for samples")),
        Request::Maintenance { node, minutes } => {
            vec![Command::Maintenance { node: code(node)?, minutes: *minutes }]
        }
        Request::Rebaseline { node } => vec![Command::Rebaseline { node: code(node)? }],
        Request::Connect => {
            ensure!(site.mqtt, "it has LoRaWAN alone. If it has MQTT too, give it `mqtt = true`");
            vec![Command::Connect]
        }
    })
}

pub fn whole_minutes<T: TryFrom<u64>>(length: Duration) -> Option<T> {
    let minutes = length.as_secs() / 60;
    minutes.try_into().ok().filter(|_| Duration::from_mins(minutes) == length)
}

/// `check_pushed` has already kept the values within their ranges.
fn from_settings(settings: &Table, site: &Site) -> anyhow::Result<Vec<Command>> {
    let mut commands = Vec::new();
    for (path, value) in leaves(settings) {
        let key = path.join(".");
        let inexact = |steps| beyond_lorawan(&format!("{key} in steps of less than {steps}"));
        let sensitivity = |node| match tenths(value) {
            Some(tenths) => Ok(Command::Sensitivity { node, tenths }),
            None => Err(inexact("0.1")),
        };
        commands.push(match path[..] {
            ["detection", "sensitivity"] => sensitivity(None)?,
            ["nodes", name, "detection", "sensitivity"] => sensitivity(Some(code_of(name, site)?))?,
            ["lorawan", "heartbeat_every"] => {
                let minutes = whole_minutes(value.clone().try_into::<Span>()?.0);
                Command::HeartbeatEvery { minutes: minutes.ok_or_else(|| inexact("a minute"))? }
            }
            _ => bail!(beyond_lorawan(&key)),
        });
    }
    // The sensitivity of every node would undo that of one, if it came later.
    commands.sort_by_key(|command| matches!(command, Command::Sensitivity { node: Some(_), .. }));
    Ok(if commands.is_empty() { BACK_TO_LOCAL.into() } else { commands })
}

fn tenths(value: &Value) -> Option<u8> {
    let sensitivity: f64 = value.clone().try_into().ok()?;
    (1..=u8::MAX).find(|&tenths| f64::from(tenths) / 10.0 == sensitivity)
}

fn code_of(node: &str, site: &Site) -> anyhow::Result<u8> {
    let code = site.nodes.get(node).copied();
    code.with_context(|| {
        format!("the operator's file has no code for `{node}` in this site's `nodes`")
    })
}

fn beyond_lorawan(what: &str) -> anyhow::Error {
    anyhow!("{what} does not fit a LoRaWAN downlink, so it needs MQTT or a visit")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(toml: &str) -> anyhow::Result<Vec<Command>> {
        let site = Site { nodes: [("inlet".into(), 3)].into(), ..Site::default() };
        commands(&Request::Config { toml: toml.into() }, &site)
    }

    #[test]
    fn one_nodes_sensitivity_follows_that_of_all() {
        assert_eq!(
            of("nodes.inlet.detection.sensitivity = 0.3\ndetection.sensitivity = 2").unwrap(),
            [
                Command::Sensitivity { node: None, tenths: 20 },
                Command::Sensitivity { node: Some(3), tenths: 3 }
            ]
        );
    }

    #[test]
    fn an_empty_file_goes_back_to_the_local_settings() {
        assert_eq!(of("# nothing\n[detection]").unwrap(), BACK_TO_LOCAL);
    }

    #[test]
    fn what_a_downlink_cannot_hold_exactly_is_refused() {
        for toml in [
            "detection.sensitivity = 1.25",
            "lorawan.heartbeat_every = '330 s'",
            "detection = { sensitivity = 2, harmless = [] }",
        ] {
            assert!(of(toml).unwrap_err().to_string().ends_with("needs MQTT or a visit"), "{toml}");
        }
        let unknown = of("nodes.outlet.detection.sensitivity = 2").unwrap_err();
        assert!(unknown.to_string().contains("no code for `outlet`"));
    }
}
