//! Carries out the short commands that come by LoRaWAN.

use std::time::Duration;

use spillwatch_messages::lorawan::Command;

use crate::Shared;
use crate::cellular::Cellular;
use crate::delivery::Delivery;
use crate::lora::Link;
use crate::node::Node;

pub(crate) fn obey(
    command: Command,
    link: &mut Link,
    nodes: &mut [Node],
    mqtt: Option<&mut Delivery>,
    cellular: Option<&mut Cellular>,
    shared: &mut Shared,
) {
    let code = match command {
        Command::Sensitivity { node, .. }
        | Command::Maintenance { node, .. }
        | Command::Rebaseline { node } => node,
        Command::HeartbeatEvery { .. } | Command::Connect => None,
    };
    let name = match code.map(|code| link.node_with_code(code).ok_or(code)).transpose() {
        Ok(name) => name,
        Err(code) => {
            return shared.announce(
                None,
                "command_refused",
                format!("A LoRaWAN command names no node: {code}."),
            );
        }
    };
    let chosen =
        nodes.iter_mut().filter(|node| name.as_ref().is_none_or(|name| name == node.name()));
    let done = match command {
        Command::HeartbeatEvery { minutes } => {
            link.set_heartbeat(minutes);
            "the heartbeat has a new pace"
        }
        Command::Sensitivity { tenths, .. } => {
            chosen.for_each(|node| {
                node.set_sensitivity((tenths > 0).then(|| f32::from(tenths) / 10.0), shared)
            });
            "the sensitivity is changed"
        }
        Command::Maintenance { minutes, .. } => {
            chosen
                .for_each(|node| node.set_maintenance(Duration::from_mins(minutes.into()), shared));
            "maintenance is set"
        }
        Command::Rebaseline { .. } => {
            chosen.for_each(|node| node.forget_probe(shared));
            "the baseline is learned again"
        }
        Command::Connect if mqtt.is_none() => "nothing is done: there is no MQTT link",
        Command::Connect => {
            mqtt.into_iter().for_each(Delivery::hurry);
            cellular.into_iter().for_each(Cellular::connect_now);
            "the MQTT link connects now"
        }
    };
    link.report();
    shared.announce(name.as_deref(), "command", format!("By a LoRaWAN command, {done}."));
}
