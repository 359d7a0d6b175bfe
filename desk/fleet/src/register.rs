//! The list of sites, which `provision` writes and the station and `push` read.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use spillwatch_daemon::{Span, parse_toml, read_text_within, valid_name};
use spillwatch_messages::lorawan::{MAX_NODE_CODE, substance_code};

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Register {
    /// Each name, with the code that stands for it on LoRaWAN.
    pub substances: BTreeMap<String, u16>,
    pub sites: BTreeMap<String, Site>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Site {
    pub address: Option<String>,
    pub latitude: Option<f64>,
    pub longitude: Option<f64>,
    pub dev_eui: Option<Eui>,
    pub device_id: Option<String>,
    /// Whether a site with LoRaWAN has MQTT too.
    pub mqtt: bool,
    /// How often it should be heard by MQTT.
    pub health_every: Option<Span>,
    /// How often it should be heard by LoRaWAN.
    pub heartbeat_every: Option<Span>,
    /// Their codes, by name.
    pub nodes: BTreeMap<String, u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Eui(pub u64);

impl Register {
    pub const MAX_SITES: usize = 20_000;
    pub const MAX_BYTES: u64 = 16 << 20;

    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let register: Self = parse_toml(path, &read_text_within(path, Self::MAX_BYTES)?)?;
        register.validate().with_context(|| path.display().to_string())?;
        Ok(register)
    }

    pub fn validate(&self) -> anyhow::Result<()> {
        let most = Self::MAX_SITES;
        ensure!(self.sites.len() <= most, "sites: there are more than {most}");
        let (mut devices, mut codes) = (HashMap::new(), HashMap::new());
        for (name, site) in &self.sites {
            let key = format!("sites.{name}");
            valid_name(&key, name)?;
            site.validate(&key)?;
            let ids = [site.dev_eui.map(String::from), site.device_id.clone()];
            for id in ids.into_iter().flatten() {
                if let Some(other) = devices.insert(id, name).filter(|other| *other != name) {
                    bail!("{key}: it has the same device as sites.{other}");
                }
            }
        }
        for (name, code) in &self.substances {
            let own = substance_code(name);
            ensure!(*code == own, "substances.{name}: the code of this name is {own}");
            if let Some(other) = codes.insert(code, name) {
                bail!("substances.{name}: `{other}` has the same code");
            }
        }
        Ok(())
    }
}

impl Site {
    fn validate(&self, key: &str) -> anyhow::Result<()> {
        let is_within = |degrees: Option<f64>, most| degrees.is_none_or(|it| it.abs() <= most);
        ensure!(is_within(self.latitude, 90.0), "{key}.latitude: expected -90 to 90");
        ensure!(is_within(self.longitude, 180.0), "{key}.longitude: expected -180 to 180");
        ensure!(
            self.latitude.is_some() == self.longitude.is_some(),
            "{key}: give both latitude and longitude, or neither"
        );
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

impl FromStr for Eui {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.replace([' ', ':', '-'], "");
        let is_eui = digits.len() == 16 && digits.chars().all(|digit| digit.is_ascii_hexdigit());
        let eui = u64::from_str_radix(&digits, 16).ok().filter(|_| is_eui);
        eui.map(Self).ok_or("expected 16 hexadecimal digits")
    }
}

impl TryFrom<String> for Eui {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Eui {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016X}", self.0)
    }
}

impl From<Eui> for String {
    fn from(eui: Eui) -> Self {
        eui.to_string()
    }
}
