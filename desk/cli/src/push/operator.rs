//! The operator's settings, as they are written. `configs/operator.toml` explains every key.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Deserialize;
use spillwatch_daemon::{Mqtt, Secret, parse_toml, read_text};
use spillwatch_fleet::{NetworkServer, Register, Site};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operator {
    pub signing_key: Option<PathBuf>,
    pub password: Option<Secret>,
    mqtt: Option<Mqtt>,
    pub network_server: Option<NetworkServer>,
    register: Option<PathBuf>,
    /// Those that have LoRaWAN.
    #[serde(default)]
    pub sites: BTreeMap<String, Site>,
}

impl Operator {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let mut operator: Self = parse_toml(path, &read_text(path)?)?;
        operator.anchor_paths(path.parent().unwrap_or(path));
        if let Some(register) = &operator.register {
            let listed = Register::read(register)?.sites.into_iter();
            let with_lorawan = listed.filter(|(_, site)| site.dev_eui.is_some());
            operator.sites = with_lorawan.chain(operator.sites).collect();
        }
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
        let paths = self.signing_key.iter_mut().chain(&mut self.register);
        paths.for_each(|path| *path = folder.join(&path));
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
        server.validate()?;
        for (name, site) in &self.sites {
            server.device(site).with_context(|| format!("sites.{name}"))?;
        }
        Register { sites: self.sites.clone(), ..Register::default() }.validate()
    }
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
    fn a_register_lists_the_sites_that_have_lorawan() {
        let register = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&register, "sites.far.dev_eui = '70B3D57ED0000001'\nsites.near.mqtt = true")
            .unwrap();
        let operator = read(&format!("register = {:?}\n{SERVER}", register.path())).unwrap();
        assert_eq!(Vec::from_iter(operator.sites.keys()), ["far"]);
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
