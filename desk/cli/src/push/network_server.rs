//! Queues downlinks through the MQTT interface of ChirpStack v4 or The Things Stack v3.

use std::time::Duration;

use anyhow::Context;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use rumqttc::QoS;
use serde_json::json;
use spillwatch_fleet::{Broker, Letter, NetworkServer, ServerKind};
use spillwatch_messages::lorawan::{COMMAND_PORT, Command, Downlink};

use super::downlinks;
use super::operator::Operator;
use super::outcome::{Outcome, State};
use super::request::Request;

pub struct Queue<'a> {
    kind: &'static str,
    refused: Vec<Outcome>,
    devices: Vec<Device<'a>>,
    /// `None` with nothing to send.
    link: Option<(&'a NetworkServer, Broker)>,
}

struct Device<'a> {
    site: &'a str,
    id: String,
    commands: Vec<Command>,
}

impl<'a> Queue<'a> {
    /// Sends nothing.
    pub fn prepare(
        request: &Request,
        sites: &[&'a str],
        operator: &'a Operator,
    ) -> anyhow::Result<Self> {
        let kind = request.kind();
        let mut queue = Self { kind, refused: Vec::new(), devices: Vec::new(), link: None };
        for &name in sites {
            let listed = operator.sites.get(name).zip(operator.network_server.as_ref());
            let (site, server) = listed.with_context(|| {
                format!("--{kind} goes by LoRaWAN, and the operator's file has no [sites.{name}]")
            })?;
            match downlinks::commands(request, site) {
                Ok(commands) => {
                    queue.devices.push(Device { site: name, id: server.device(site)?, commands })
                }
                Err(why) => queue.refused.push(Outcome {
                    kind: Some(kind.into()),
                    ..Outcome::new(name, State::Refused).because(why.to_string())
                }),
            }
        }
        if let Some(server) = operator.network_server.as_ref().filter(|_| !queue.devices.is_empty())
        {
            queue.link = Some((server, connect(server, &queue.devices).context("network_server")?));
        }
        Ok(queue)
    }

    /// Each device gets one downlink a second, so they reach the server's queue in order.
    pub fn send(self, outcomes: &mut Vec<Outcome>) -> anyhow::Result<()> {
        let Self { kind, refused, mut devices, link } = self;
        outcomes.extend(refused);
        let Some((server, mut broker)) = link else { return Ok(()) };
        while !devices.is_empty() {
            let serial = next_second()?;
            let message = |device: &mut Device| {
                let downlink = Downlink { serial, command: device.commands.remove(0) };
                (server.downlink_topic(&device.id), body(server.kind, &device.id, downlink))
            };
            let messages = Vec::from_iter(devices.iter_mut().map(message));
            let letters = messages.iter().map(|(topic, body)| (topic.clone(), body.as_bytes()));
            hand_over(server.kind, &mut broker, &Vec::from_iter(letters))
                .context("network_server")?;
            let done = devices.extract_if(.., |device| device.commands.is_empty());
            outcomes.extend(done.map(|device| Outcome {
                kind: Some(kind.into()),
                serial: Some(serial.into()),
                ..Outcome::new(device.site, State::Queued)
            }));
        }
        Ok(())
    }
}

fn connect(server: &NetworkServer, devices: &[Device]) -> anyhow::Result<Broker> {
    let mut broker = Broker::connect(&server.mqtt)?;
    if server.kind == ServerKind::Chirpstack {
        let topics = devices.iter().map(|device| server.downlink_topic(&device.id));
        broker.subscribe(&Vec::from_iter(topics))?;
    }
    Ok(broker)
}

/// Never retained, or the server would queue them again at each of its restarts.
fn hand_over(kind: ServerKind, broker: &mut Broker, letters: &[Letter]) -> anyhow::Result<()> {
    match kind {
        ServerKind::Chirpstack => {
            broker.publish(letters, QoS::AtLeastOnce, false)?;
            broker.expect_back(letters)
        }
        // It is its own broker, and offers only QoS 0.
        ServerKind::ThingsStack => broker.publish(letters, QoS::AtMostOnce, false),
    }
}

fn body(kind: ServerKind, device: &str, downlink: Downlink) -> String {
    let payload = STANDARD.encode(downlink.encode());
    let body = match kind {
        ServerKind::Chirpstack => {
            json!({ "devEui": device, "confirmed": false, "fPort": COMMAND_PORT, "data": payload })
        }
        ServerKind::ThingsStack => json!({
            "downlinks": [{ "f_port": COMMAND_PORT, "frm_payload": payload, "priority": "NORMAL" }]
        }),
    };
    body.to_string()
}

/// Waits for a new second to begin, so no earlier call can have used it as a serial number.
fn next_second() -> anyhow::Result<u32> {
    let now = Timestamp::now();
    let second = u32::try_from(now.as_second() + 1).context("this computer's clock is wrong")?;
    let gone = Duration::from_nanos(now.subsec_nanosecond().unsigned_abs().into());
    std::thread::sleep(Duration::from_secs(1) - gone);
    Ok(second)
}
