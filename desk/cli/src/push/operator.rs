//! The operator's settings, as they are written. `configs/operator.toml` explains every key.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use serde::Deserialize;
use spillwatch_daemon::{Mqtt, Secret, parse_toml, read_text, valid_name};
use spillwatch_messages::lorawan::MAX_NODE_CODE;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operator {
    pub signing_key: Option<PathBuf>,
    pub password: Option<Secret>,
    mqtt: Option<Mqtt>,
    pub network_server: Option<NetworkServer>,
    #[serde(default)]
    pub sites: BTreeMap<String, Site>,
}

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

/// A site that has LoRaWAN.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Site {
    pub dev_eui: Option<String>,
    pub device_id: Option<String>,
    /// Their codes, by name.
    pub nodes: BTreeMap<String, u8>,
    /// Whether it has MQTT too.
    pub mqtt: bool,
}

impl Operator {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let mut operator: Self = parse_toml(path, &read_text(path)?)?;
        operator.anchor_paths(path.parent().unwrap_or(path));
        operator.validate().with_context(|| path.display().to_string())?;
        Ok(operator)
    }

    pub fn has_mqtt(&self, site: &str) -> bool {
        self.sites.get(site).is_none_or(|site| site.mqtt)
    }

    pub fn mqtt(&self) -> anyhow::Result<&Mqtt> {
        self.mqtt.as_ref().context(
            "the operator's file has no [mqtt]. Add it, or list a site that has LoRaWAN alone under [sites]",
        )
    }

    fn anchor_paths(&mut self, folder: &Path) {
        self.signing_key.iter_mut().for_each(|path| *path = folder.join(&path));
        self.password.iter_mut().for_each(|password| password.anchor(folder));
        let of_server = self.network_server.as_mut().map(|server| &mut server.mqtt);
        self.mqtt.iter_mut().chain(of_server).for_each(|mqtt| mqtt.anchor_paths(folder));
    }

    fn validate(&self) -> anyhow::Result<()> {
        self.mqtt.iter().try_for_each(Mqtt::validate)?;
        let Some(server) = &self.network_server else {
            ensure!(self.sites.is_empty(), "sites: they have LoRaWAN, so add [network_server]");
            return Ok(());
        };
        server.mqtt.validate().map_err(|error| anyhow!("network_server.{error:#}"))?;
        ensure!(
            is_id(&server.application),
            "network_server.application: expected its id, as the server's MQTT topics have it"
        );
        let mut devices = HashMap::new();
        for (name, site) in &self.sites {
            let key = format!("sites.{name}");
            valid_name(&key, name)?;
            let device = site.device(server.kind).with_context(|| key.clone())?;
            if let Some(other) = devices.insert(device, name) {
                bail!("{key}: it has the same device as sites.{other}");
            }
            site.validate_codes(&key)?;
        }
        Ok(())
    }
}

impl Site {
    /// As the server's topics name it.
    pub fn device(&self, server: ServerKind) -> anyhow::Result<String> {
        match server {
            ServerKind::Chirpstack => {
                let is_eui = |eui: &String| {
                    eui.len() == 16 && eui.chars().all(|digit| digit.is_ascii_hexdigit())
                };
                let eui = self.dev_eui.as_ref().map(|eui| eui.replace([' ', ':', '-'], ""));
                let eui = eui.filter(is_eui).map(|eui| eui.to_lowercase());
                eui.context("ChirpStack needs `dev_eui`, as 16 hexadecimal digits")
            }
            ServerKind::ThingsStack => (self.device_id.clone().filter(|id| is_id(id)))
                .context("The Things Stack needs `device_id`, as its console shows it"),
        }
    }

    fn validate_codes(&self, key: &str) -> anyhow::Result<()> {
        let mut names = HashMap::new();
        for (name, code) in &self.nodes {
            ensure!(
                (1..=MAX_NODE_CODE).contains(code),
                "{key}.nodes.{name}: expected the node's code, from 1 to {MAX_NODE_CODE}"
            );
            if let Some(other) = names.insert(code, name) {
                bail!("{key}.nodes.{name}: `{other}` has the same code");
            }
        }
        Ok(())
    }
}

/// It becomes one level of a topic.
fn is_id(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_@.".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SERVER: &str =
        "network_server = { kind = 'chirpstack', application = 'a', mqtt.broker = 'localhost' }";

    fn read(text: &str) -> anyhow::Result<Operator> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Operator::read(file.path())
    }

    #[test]
    fn the_example_is_valid_and_its_paths_start_at_its_folder() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../configs");
        let operator = Operator::read(&folder.join("operator.toml")).unwrap();
        assert_eq!(operator.signing_key, Some(folder.join("operator.key")));
        let sites = ["unlisted", "ford-road", "mill-lane-2"];
        assert_eq!(sites.map(|site| operator.has_mqtt(site)), [true, false, true]);
    }

    #[test]
    fn a_mistake_is_refused_by_its_key() {
        let site = "sites.a.dev_eui = '70B3D57ED0000001'";
        for (text, problem) in [
            ("\nsigning_kye = 'a'".into(), ":2: signing_kye: there is no such key. Did you mean"),
            (site.into(), "add [network_server]"),
            (SERVER.replace("'a'", "'a/#'"), "network_server.application"),
            (SERVER.replace(" }", ", mqtt.password = 'p' }"), "network_server.mqtt.password"),
            (format!("{SERVER}\nsites.a.device_id = 'a'"), "sites.a: ChirpStack needs `dev_eui`"),
            (format!("{SERVER}\n{site}\nsites.a.nodes.x = 64"), "sites.a.nodes.x: expected"),
            (format!("{SERVER}\n{site}\nsites.a.nodes = {{ x = 1, y = 1 }}"), "the same code"),
            (format!("{SERVER}\n{site}\nsites.b.dev_eui = '70b3d57ed0000001'"), "the same device"),
        ] {
            let error = format!("{:#}", read(&text).err().unwrap());
            assert!(error.contains(problem), "{error}");
        }
    }
}
