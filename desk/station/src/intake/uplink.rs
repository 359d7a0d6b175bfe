//! The uplink events of ChirpStack v4 and The Things Stack v3. Both leave out a field that is zero or empty.

use anyhow::{Context, bail};
use base64::prelude::*;
use jiff::Timestamp;
use serde_json::Value;
use spillwatch_fleet::{Eui, ServerKind};
use spillwatch_messages::lorawan::{ALERT_PORT, Alert, EMPTY_PORT, HEARTBEAT_PORT, Heartbeat};

pub struct Uplink {
    pub dev_eui: Eui,
    /// By the network server.
    pub heard: Timestamp,
    /// At the base station that heard it best.
    pub dbm: Option<f32>,
    pub snr_db: Option<f32>,
    pub spreading_factor: Option<u8>,
    pub payload: Payload,
}

pub enum Payload {
    Alerts(Vec<Alert>),
    Heartbeat(Heartbeat),
    Empty,
}

/// Where a server has each field, as JSON pointers.
struct Layout {
    dev_eui: &'static str,
    /// The first is the server's own. ChirpStack's `time` is a base station's, if that has a clock.
    times: [&'static str; 2],
    port: &'static str,
    bytes: &'static str,
    receptions: &'static str,
    spreading_factor: &'static str,
}

const CHIRPSTACK: Layout = Layout {
    dev_eui: "/deviceInfo/devEui",
    times: ["/rxInfo/0/nsTime", "/time"],
    port: "/fPort",
    bytes: "/data",
    receptions: "/rxInfo",
    spreading_factor: "/txInfo/modulation/lora/spreadingFactor",
};

const THINGS_STACK: Layout = Layout {
    dev_eui: "/end_device_ids/dev_eui",
    times: ["/uplink_message/received_at", "/received_at"],
    port: "/uplink_message/f_port",
    bytes: "/uplink_message/frm_payload",
    receptions: "/uplink_message/rx_metadata",
    spreading_factor: "/uplink_message/settings/data_rate/lora/spreading_factor",
};

impl Uplink {
    /// From the raw bytes, so it does not depend on the server's codec.
    pub fn decode(server: ServerKind, json: &[u8], now: Timestamp) -> anyhow::Result<Self> {
        let layout = match server {
            ServerKind::Chirpstack => CHIRPSTACK,
            ServerKind::ThingsStack => THINGS_STACK,
        };
        let event: Value = serde_json::from_slice(json).context("it is no JSON")?;
        let field = |pointer| event.pointer(pointer).unwrap_or(&Value::Null);
        let dev_eui = field(layout.dev_eui).as_str().and_then(|eui| eui.parse().ok());
        let dev_eui = dev_eui.with_context(|| format!("it has no DevEUI at {}", layout.dev_eui))?;
        let bytes = BASE64_STANDARD
            .decode(field(layout.bytes).as_str().unwrap_or_default())
            .context("its payload is not in base64")?;
        let payload = match field(layout.port).as_u64().unwrap_or(0).try_into() {
            Ok(ALERT_PORT) => Payload::Alerts(Alert::decode_all(&bytes)?),
            Ok(HEARTBEAT_PORT) => Payload::Heartbeat(Heartbeat::decode(&bytes)?),
            Ok(0 | EMPTY_PORT) => Payload::Empty,
            _ => bail!("gateways send nothing on port {}", field(layout.port)),
        };
        let time = layout.times.iter().find_map(|pointer| field(pointer).as_str()?.parse().ok());
        let receptions = field(layout.receptions).as_array().into_iter().flatten();
        let figure = |value: &Value| value.as_f64().filter(|it| it.abs() < 1e3).map(|it| it as f32);
        let signals = receptions.filter_map(|it| Some((figure(&it["rssi"])?, figure(&it["snr"]))));
        let best = signals.max_by(|one, two| one.0.total_cmp(&two.0));
        let spreading_factor = field(layout.spreading_factor).as_u64();
        Ok(Self {
            dev_eui,
            heard: time.map_or(now, |time: Timestamp| time.clamp(Timestamp::UNIX_EPOCH, now)),
            dbm: best.map(|(dbm, _)| dbm),
            snr_db: best.map(|(_, snr_db)| snr_db.unwrap_or(0.0)),
            spreading_factor: spreading_factor
                .filter(|it| (7..=12).contains(it))
                .map(|it| it as u8),
            payload,
        })
    }
}
