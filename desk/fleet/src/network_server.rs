//! A LoRaWAN network server, as its MQTT interface names things.

use anyhow::{Context, anyhow, ensure};
use serde::Deserialize;
use spillwatch_daemon::Mqtt;

use crate::Site;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NetworkServer {
    pub kind: ServerKind,
    pub application: String,
    pub mqtt: Mqtt,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ServerKind {
    Chirpstack,
    ThingsStack,
}

impl NetworkServer {
    pub fn validate(&self) -> anyhow::Result<()> {
        self.mqtt.validate().map_err(|error| anyhow!("network_server.{error:#}"))?;
        ensure!(
            is_id(&self.application),
            "network_server.application: expected its id, as the server's MQTT topics have it"
        );
        Ok(())
    }

    /// As the server's topics name it.
    pub fn device(&self, site: &Site) -> anyhow::Result<String> {
        match self.kind {
            ServerKind::Chirpstack => (site.dev_eui.map(|eui| format!("{:016x}", eui.0)))
                .context("ChirpStack needs `dev_eui`, as 16 hexadecimal digits"),
            ServerKind::ThingsStack => (site.device_id.clone().filter(|id| is_id(id)))
                .context("The Things Stack needs `device_id`, as its console shows it"),
        }
    }

    pub fn downlink_topic(&self, device: &str) -> String {
        self.topic(device, "command/down", "down/push")
    }

    /// Of every device.
    pub fn uplink_topics(&self) -> String {
        self.topic("+", "event/up", "up")
    }

    fn topic(&self, device: &str, chirpstack: &str, things_stack: &str) -> String {
        let application = &self.application;
        match self.kind {
            ServerKind::Chirpstack => {
                format!("application/{application}/device/{device}/{chirpstack}")
            }
            ServerKind::ThingsStack => format!("v3/{application}/devices/{device}/{things_stack}"),
        }
    }
}

/// It becomes one level of a topic.
fn is_id(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_@.".contains(c))
}
