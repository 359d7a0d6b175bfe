//! The rules that types alone cannot hold. Each error starts with its key.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use humantime::format_duration;
use spillwatch_detect::MAX_CHANNELS;
use spillwatch_engine::{MAX_NODES, NodeSettings};
use spillwatch_wire::Orders;

use super::values::Pin;
use super::{Config, Detection, Kind, Mqtt, Node, Span, suggestion};
use crate::lorawan::Device;

const LAST_GPIO: u8 = 27;
pub(super) const SECOND: Duration = Duration::from_secs(1);
pub(super) const HOUR: Duration = Duration::from_hours(1);

impl Config {
    pub(super) fn validate(&self) -> anyhow::Result<()> {
        valid_name("site", &self.site)?;
        within("store.commit_every", Some(self.store.commit_every), SECOND..=HOUR)?;
        ensure!(self.store.cap.0 >= 16_000_000, "store.cap: expected \"16 MB\" or more");
        self.detection.validate("detection")?;
        let count = self.nodes.len();
        ensure!(
            count > 0,
            "nodes: there are none. Add one, such as [nodes.inlet] with `kind` and `port`"
        );
        ensure!(
            count <= MAX_NODES,
            "nodes: there are {count}, and one gateway serves at most {MAX_NODES}"
        );
        let mut taken = HashMap::new();
        for (node_name, node) in &self.nodes {
            let key = format!("nodes.{node_name}");
            valid_name(&key, node_name)?;
            node.validate(&key)?;
            let port = node.port.as_ref().map(|port| ("port", port.display().to_string()));
            let logs = node
                .folder
                .as_ref()
                .map(|folder| ("folder", format!("{folder:?} {:?}", node.files)));
            let board = node.board.map(|board| ("board", board.0.to_string()));
            for (field, value) in [port, logs, board].into_iter().flatten() {
                if let Some(other) = taken.insert((field, value), node_name) {
                    bail!(
                        "{key}.{field}: it is also nodes.{other}.{field}. Give each node its own"
                    );
                }
            }
        }
        self.lorawan.iter().try_for_each(|lorawan| lorawan.validate(&self.nodes))?;
        self.mqtt.iter().try_for_each(Mqtt::validate)?;
        self.validate_modem()?;
        self.validate_power()?;
        self.validate_pins()?;
        within("remote.trial", Some(self.remote.trial), 10 * SECOND..=HOUR)?;
        ensure!(
            self.remote.keys.is_empty() || self.mqtt.is_some(),
            "remote.keys: pushes come by MQTT, so it needs [mqtt]"
        );
        Ok(())
    }

    /// Several boards use GPIO 4 and 6, and the one would then work the other.
    fn validate_pins(&self) -> anyhow::Result<()> {
        let radio = match self.lorawan.as_ref().map(|lorawan| lorawan.device()).transpose()? {
            Some(Device::Hat(hat)) => hat.pins(),
            _ => Vec::new(),
        };
        let gpio = |pin: Option<&Pin>| {
            if let Some(Pin::Gpio(number)) = pin { vec![*number] } else { Vec::new() }
        };
        let users = [
            (
                "sleep.timer",
                "the wake timer",
                Vec::from_iter(self.sleep.iter().flat_map(|it| it.timer().pins()).copied()),
            ),
            ("lorawan.wiring", "the LoRaWAN radio", radio),
            (
                "modem.power_key",
                "the modem",
                gpio(self.modem.as_ref().and_then(|it| it.power_key.as_ref())),
            ),
            ("sampler.pin", "the sampler", gpio(self.sampler.as_ref().map(|it| &it.pin))),
        ];
        for (index, (key, _, pins)) in users.iter().enumerate() {
            for pin in pins {
                ensure!(*pin <= LAST_GPIO, "{key}: expected a BCM number up to {LAST_GPIO}");
                if let Some((_, other, _)) =
                    users[..index].iter().find(|(.., its)| its.contains(pin))
                {
                    bail!("{key}: {other} uses GPIO {pin} too. Wire one of them to a free pin");
                }
            }
        }
        Ok(())
    }

    fn validate_modem(&self) -> anyhow::Result<()> {
        let Some(modem) = &self.modem else { return Ok(()) };
        modem.validate()?;
        ensure!(
            self.mqtt.is_some() || !modem.sms.to.is_empty(),
            "modem: it has nothing to do. Add [mqtt], or numbers in modem.sms.to"
        );
        if let Some((name, _)) =
            self.nodes.iter().find(|(_, it)| it.port.as_ref() == Some(&modem.port))
        {
            bail!("modem.port: it is also nodes.{name}.port");
        }
        Ok(())
    }
}

impl Node {
    fn validate(&self, key: &str) -> anyhow::Result<()> {
        let (needed, allowed): (&[&str], &[&str]) = match self.kind {
            Kind::Serial => (&["port"], &["baud", "board", "period", "wakes_a_day"]),
            Kind::Lines => (&["port", "channels"], &["baud", "period"]),
            Kind::Follow => (
                &["folder"],
                &["files", "channels", "period", "date_order", "decimal", "utc_offset"],
            ),
        };
        let fields = [
            ("port", self.port.is_some()),
            ("baud", self.baud.is_some()),
            ("board", self.board.is_some()),
            ("wakes_a_day", self.wakes_a_day.is_some()),
            ("folder", self.folder.is_some()),
            ("files", self.files.is_some()),
            ("channels", self.channels.is_some()),
            ("period", self.period.is_some()),
            ("date_order", self.date_order.is_some()),
            ("decimal", self.decimal.is_some()),
            ("utc_offset", self.utc_offset.is_some()),
        ];
        let known = [needed, allowed].concat();
        if let Some((field, _)) = fields.iter().find(|(field, set)| *set && !known.contains(field))
        {
            bail!(
                "{key}.{field}: this kind of node has no such key. It has `{}`",
                known.join("`, `")
            );
        }
        if let Some((field, _)) = fields.iter().find(|(field, set)| !set && needed.contains(field))
        {
            bail!("{key}: this kind of node needs the key `{field}`");
        }
        let baud_is_sound = self.baud.is_none_or(|baud| (300..=4_000_000).contains(&baud));
        ensure!(baud_is_sound, "{key}.baud: expected 300 to 4000000, such as 115200");
        let (shortest, slowest_board) = Orders::PERIODS_MS.into_inner();
        let millis = |ms: u32| Duration::from_millis(ms.into());
        let longest = if self.kind == Kind::Serial { millis(slowest_board) } else { HOUR };
        within(&format!("{key}.period"), self.period, millis(shortest)..=longest)?;
        let is_name = |files: &String| !files.contains('/');
        ensure!(
            self.files.as_ref().is_none_or(is_name),
            "{key}.files: expected names such as \"*.csv\". Put the path in `folder`"
        );
        ensure!(
            !self.folder.as_ref().is_some_and(|folder| folder.is_file()),
            "{key}.folder: that is a file. Name its folder, and put its name in `files`"
        );
        if let Some(channels) = &self.channels {
            ensure!(
                (1..=MAX_CHANNELS).contains(&channels.len()),
                "{key}.channels: name 1 to {MAX_CHANNELS} channels"
            );
            for (index, channel) in channels.iter().enumerate() {
                let repeated =
                    channels[..index].iter().any(|other| other.eq_ignore_ascii_case(channel));
                ensure!(
                    !repeated && !channel.trim().is_empty(),
                    "{key}.channels: give each channel a name of its own"
                );
            }
        }
        self.detection.validate(&format!("{key}.detection"))
    }
}

impl Detection {
    fn validate(&self, key: &str) -> anyhow::Result<()> {
        let sensitivity_is_sound =
            self.sensitivity.is_none_or(|sensitivity| (0.1..=10.0).contains(&sensitivity));
        ensure!(sensitivity_is_sound, "{key}.sensitivity: expected 0.1 to 10, where 1 is normal");
        within(
            &format!("{key}.rebaseline_after"),
            self.rebaseline_after,
            HOUR / 6..=HOUR * 24 * 30,
        )?;
        for (channel, limit) in self.limits.iter().flatten() {
            let (below, above) = (limit.below.unwrap_or(f32::MIN), limit.above.unwrap_or(f32::MAX));
            ensure!(
                limit.below.or(limit.above).is_some(),
                "{key}.limits.{channel}: set `below`, `above` or both"
            );
            ensure!(
                below < above,
                "{key}.limits.{channel}: `below` must be less than `above`, or all readings alert"
            );
        }
        Ok(())
    }
}

impl Mqtt {
    pub fn validate(&self) -> anyhow::Result<()> {
        let is_level = |level: &str| {
            !level.is_empty() && !level.contains(|c: char| "+#$".contains(c) || c.is_control())
        };
        let prefix_is_sound =
            self.topic_prefix.len() <= 128 && self.topic_prefix.split('/').all(is_level);
        ensure!(
            prefix_is_sound,
            "mqtt.topic_prefix: expected up to 128 bytes such as \"utility/sewer\", without + # $"
        );
        within("mqtt.health_every", Some(self.health_every), SECOND..=HOUR * 24)?;
        within("mqtt.answer_within", Some(self.answer_within), SECOND..=HOUR / 6)?;
        for (key, pem) in [("mqtt.ca", &self.ca), ("mqtt.certificate", &self.certificate)] {
            pem.iter().try_for_each(|pem| {
                crate::tls::certificates(pem.as_bytes()).map(drop).context(key)
            })?;
        }
        let has_certificate = self.certificate_file.is_some() || self.certificate.is_some();
        ensure!(
            self.password.is_none() || self.username.is_some(),
            "mqtt.password: it needs mqtt.username"
        );
        ensure!(
            self.key.is_some() || !has_certificate,
            "mqtt.key: a certificate of the gateway's own needs it"
        );
        ensure!(self.key.is_none() || has_certificate, "mqtt.key: it needs mqtt.certificate_file");
        let wants_tls = self.ca_file.is_some() || self.ca.is_some() || self.key.is_some();
        ensure!(
            self.broker.tls || !wants_tls,
            "mqtt.broker: certificates are set, so write mqtts:// for mqtt://"
        );
        Ok(())
    }
}

/// A misspelt name would leave a harmless substance urgent.
pub fn ensure_harmless_are_known(node: &NodeSettings) -> anyhow::Result<()> {
    let Some(Ok(model)) = &node.model else { return Ok(()) };
    let substances: Vec<&str> = model.substances().collect();
    let is_known = |name: &&String| substances.iter().any(|it| it.eq_ignore_ascii_case(name));
    if let Some(name) = node.detection.harmless.iter().find(|name| !is_known(name)) {
        bail!("detection.harmless: the model has no `{name}`. {}", suggestion(name, &substances));
    }
    Ok(())
}

/// Names become parts of topics and of file names.
pub fn valid_name(key: &str, name: &str) -> anyhow::Result<()> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let sound = name.len() <= 48
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(is_plain);
    ensure!(sound, "{key}: a name has up to 48 letters, digits, - and _, such as \"mill-lane-2\"");
    Ok(())
}

pub fn within(
    key: &str,
    span: Option<Span>,
    range: RangeInclusive<Duration>,
) -> anyhow::Result<()> {
    let (least, most) = (format_duration(*range.start()), format_duration(*range.end()));
    ensure!(
        span.is_none_or(|span| range.contains(&span.0)),
        "{key}: expected a time from {least} to {most}"
    );
    Ok(())
}
