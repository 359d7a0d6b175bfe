//! The `[lorawan]` table: its keys, its rules, and what the engine and the radio take from it.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use serde::Deserialize;
use spillwatch_detect::Model;
use spillwatch_engine::{Activation, LoraSettings};
use spillwatch_lorawan::hat::{Hat, Wiring};
use spillwatch_lorawan::{Credentials, Key, Plan, Region, Session};
use spillwatch_messages::lorawan::{MAX_NODE_CODE, substance_code};

use super::validate::within;
use super::{Node, Secret, Span, suggestion};
use crate::lorawan::Device;

const UDP: &str = "udp";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lorawan {
    pub region: Region,
    pub radio: String,
    wiring: Option<Wiring>,
    server: Option<String>,
    gateway_eui: Option<String>,
    dev_eui: Option<String>,
    join_eui: Option<String>,
    pub app_key: Option<Secret>,
    dev_addr: Option<String>,
    pub network_key: Option<Secret>,
    pub app_session_key: Option<Secret>,
    rx_delay: Option<Span>,
    rx2_data_rate: Option<u8>,
    sub_band: Option<u8>,
    dwell_limit: Option<bool>,
    antenna_gain: Option<i8>,
    spreading_factors: Option<[u8; 2]>,
    fair_use: Option<bool>,
    heartbeat_every: Option<Span>,
    #[serde(default)]
    pub downlinks: bool,
}

impl Lorawan {
    /// Reads no secret.
    pub(super) fn validate(&self, nodes: &BTreeMap<String, Node>) -> anyhow::Result<()> {
        self.device()?;
        node_codes(nodes)?;
        let (plan, second) = (self.plan(), Duration::from_secs(1));
        ensure!(
            (1..=8).contains(&plan.sub_band),
            "lorawan.sub_band: expected 1 to 8. The Things Network uses 2"
        );
        ensure!(
            self.sub_band.is_none() || plan.has_fixed_channels(),
            "lorawan.sub_band: only US915 and AU915 have them"
        );
        ensure!(
            (0..=12).contains(&plan.antenna_gain_db),
            "lorawan.antenna_gain: expected 0 to 12, in dBi"
        );
        let (allowed, rates) = (plan.spreading_factors(), plan.downlink_rates());
        let in_order = |&[fastest, slowest]: &[u8; 2]| {
            fastest <= slowest && allowed.contains(&fastest) && allowed.contains(&slowest)
        };
        ensure!(
            self.spreading_factors.as_ref().is_none_or(in_order),
            "lorawan.spreading_factors: expected the fastest and the slowest, within [7, {}] here",
            allowed.end()
        );
        within("lorawan.heartbeat_every", self.heartbeat_every, 300 * second..=86_400 * second)?;
        within("lorawan.rx_delay", self.rx_delay, second..=15 * second)?;
        ensure!(
            self.rx_delay.is_none_or(|span| span.0.subsec_nanos() == 0),
            "lorawan.rx_delay: expected whole seconds"
        );
        let may_dwell = matches!(self.region, Region::Au915 | Region::As923);
        ensure!(
            self.dwell_limit.is_none() || may_dwell,
            "lorawan.dwell_limit: only AU915 and AS923-1 have the choice"
        );
        let has_rate = self.rx2_data_rate.is_none_or(|rate| rates.contains(&rate));
        ensure!(
            has_rate,
            "lorawan.rx2_data_rate: expected {} to {} here",
            rates.start(),
            rates.end()
        );
        self.activation(|_, _| Ok(Key([0; 16]))).map(drop)
    }

    pub fn device(&self) -> anyhow::Result<Device> {
        let names = [Hat::NAMES, &[UDP]].concat();
        ensure!(
            names.contains(&&*self.radio),
            "lorawan.radio: `{}` is not known. {}",
            self.radio,
            suggestion(&self.radio, &names)
        );
        if self.radio != UDP {
            ensure!(
                self.server.is_none() && self.gateway_eui.is_none(),
                "lorawan.server: only the `udp` radio has one"
            );
            let hat = Hat::new(&self.radio, &self.wiring.clone().unwrap_or_default());
            return hat.map(Device::Hat).map_err(|problem| anyhow!("lorawan.wiring.{problem}"));
        }
        ensure!(self.wiring.is_none(), "lorawan.wiring: the `udp` radio has none");
        let has_port = |server: &String| {
            server.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok())
        };
        let server = self
            .server
            .clone()
            .filter(has_port)
            .context("lorawan.server: expected \"HOST:1700\"")?;
        Ok(Device::Udp {
            server,
            gateway_eui: u64::from_be_bytes(hex("gateway_eui", self.gateway_eui.as_deref())?),
        })
    }

    pub(super) fn settings(&self, nodes: &BTreeMap<String, Node>) -> anyhow::Result<LoraSettings> {
        let plan = self.plan();
        let reveal = |key: &str, secret: &Secret| {
            hex(key, Some(&secret.reveal(&format!("lorawan.{key}"))?)).map(Key)
        };
        Ok(LoraSettings {
            plan,
            activation: self.activation(reveal)?,
            spreading_factors: self.spreading_factors(),
            fair_use: self.fair_use(),
            heartbeat_every: self.heartbeat_every(),
            downlinks: self.downlinks,
            node_codes: node_codes(nodes)?,
        })
    }

    pub(super) fn spreading_factors(&self) -> RangeInclusive<u8> {
        let all = self.plan().spreading_factors();
        self.spreading_factors.map_or(all, |[fastest, slowest]| fastest..=slowest)
    }

    pub(super) fn fair_use(&self) -> bool {
        self.fair_use.unwrap_or(true)
    }

    pub(super) fn heartbeat_every(&self) -> Duration {
        self.heartbeat_every.map_or(Duration::from_hours(1), |span| span.0)
    }

    pub(super) fn plan(&self) -> Plan {
        let (sub_band, antenna_gain_db) =
            (self.sub_band.unwrap_or(2), self.antenna_gain.unwrap_or(2));
        Plan {
            region: self.region,
            sub_band,
            dwell_limit: self.dwell_limit.unwrap_or(true),
            antenna_gain_db,
        }
    }

    fn activation(
        &self,
        reveal: impl Fn(&str, &Secret) -> anyhow::Result<Key>,
    ) -> anyhow::Result<Activation> {
        let is_fixed =
            self.dev_addr.is_some() || self.rx_delay.is_some() || self.rx2_data_rate.is_some();
        match (&self.app_key, &self.network_key, &self.app_session_key) {
            (Some(app_key), None, None) if !is_fixed => Ok(Activation::Otaa(Credentials {
                dev_eui: u64::from_be_bytes(hex("dev_eui", self.dev_eui.as_deref())?),
                join_eui: self
                    .join_eui
                    .as_deref()
                    .map_or(Ok(0), |eui| hex("join_eui", Some(eui)).map(u64::from_be_bytes))?,
                app_key: reveal("app_key", app_key)?,
            })),
            (None, Some(network_key), Some(app_key)) => {
                let address = u32::from_be_bytes(hex("dev_addr", self.dev_addr.as_deref())?);
                let session = Session::new(
                    address,
                    reveal("network_key", network_key)?,
                    reveal("app_session_key", app_key)?,
                );
                let rx_delay_s =
                    self.rx_delay.map_or(session.rx_delay_s, |span| span.0.as_secs() as u8);
                Ok(Activation::Abp(Session { rx_delay_s, rx2_rate: self.rx2_data_rate, ..session }))
            }
            _ => bail!(
                "lorawan: to join, set `dev_eui` and `app_key`. For a fixed session, set `dev_addr`, `network_key` and \
                 `app_session_key` instead, and perhaps `rx_delay` and `rx2_data_rate`"
            ),
        }
    }
}

/// Codes are written down, and not counted off, so that adding a node changes no other's.
fn node_codes(nodes: &BTreeMap<String, Node>) -> anyhow::Result<BTreeMap<String, u8>> {
    let mut codes = BTreeMap::new();
    for (name, node) in nodes {
        let code = node
            .code
            .or((nodes.len() == 1).then_some(1))
            .filter(|code| (1..=MAX_NODE_CODE).contains(code));
        let code = code.with_context(|| {
            format!(
                "nodes.{name}.code: LoRaWAN needs a number from 1 to {MAX_NODE_CODE} for each node"
            )
        })?;
        if let Some((other, _)) = codes.iter().find(|(_, taken)| **taken == code) {
            bail!("nodes.{name}.code: it is also nodes.{other}.code. Give each node its own");
        }
        codes.insert(name.clone(), code);
    }
    Ok(codes)
}

/// Two names with one code would be told apart nowhere upstream.
pub(super) fn ensure_distinct_codes(model: &Model) -> anyhow::Result<()> {
    let mut names = HashMap::new();
    for name in model.substances() {
        if let Some(other) = names.insert(substance_code(name), name) {
            bail!("`{name}` and `{other}` have the same LoRaWAN code. Rename one, and train again");
        }
    }
    Ok(())
}

/// As consoles show it, with or without separators. The error does not repeat it, since it may be a key.
fn hex<const BYTES: usize>(key: &str, text: Option<&str>) -> anyhow::Result<[u8; BYTES]> {
    let digits =
        text.unwrap_or_default().to_lowercase().replace("0x", "").replace([' ', ':', '-', ','], "");
    hex::FromHex::from_hex(digits)
        .ok()
        .and_then(|bytes: Vec<u8>| bytes.try_into().ok())
        .with_context(|| {
            format!(
                "lorawan.{key}: expected {} hexadecimal digits, most significant first",
                2 * BYTES
            )
        })
}
