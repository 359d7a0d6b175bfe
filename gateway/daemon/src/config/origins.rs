//! The values in force, and where each came from.

use std::collections::BTreeMap;
use std::path::Path;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::load::pushed_in;
use super::pushed::leaves;
use super::values::Size;
use super::{Config, Detection, Span, is_secret};

const LONGEST_VALUE: usize = 200;

#[derive(Serialize, Deserialize)]
pub struct Setting {
    pub key: String,
    /// As TOML.
    pub value: String,
    pub origin: Origin,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Default,
    Local,
    Pushed,
}

impl Config {
    pub fn origins(&self) -> anyhow::Result<Vec<Setting>> {
        let local: Table = self.layers.local.parse()?;
        let pushed = pushed_in(&self.layers, &local)?.0;
        let mut all = BTreeMap::new();
        all.extend(self.defaults().into_iter().map(|(key, value)| (key, (value, Origin::Default))));
        for (table, origin) in [(&local, Origin::Local), (&pushed, Origin::Pushed)] {
            for (path, value) in leaves(table) {
                let (path, value) = match (0..path.len()).find(|&end| is_secret(&path[..=end])) {
                    Some(secret) => (&path[..=secret], "(secret)".into()),
                    None => (&path[..], value.clone()),
                };
                all.insert(path.join("."), (value, origin));
            }
        }
        for (node, model) in &self.layers.models {
            let table = if node.is_empty() { String::new() } else { format!("nodes.{node}.") };
            let path = text(&model.path(&self.data_dir));
            all.insert(format!("{table}detection.model"), (path, Origin::Pushed));
        }
        let setting = |(key, (value, origin)): (String, (Value, _))| {
            let value = value.to_string();
            let is_short = value.len() <= LONGEST_VALUE && !value.contains('\n');
            let value = if is_short { value } else { format!("({} bytes)", value.len()) };
            Setting { key, value, origin }
        };
        Ok(all.into_iter().map(setting).collect())
    }

    /// The values in force of the settings that have a default.
    fn defaults(&self) -> Vec<(String, Value)> {
        let span = |span: Span| humantime::format_duration(span.0).to_string().into();
        let size = |size: Size| ByteSize(size.0).display().si().to_string().into();
        let detection = self.detection.over(&Detection::default());
        let mut all: Vec<(&str, Value)> = vec![
            ("data_dir", text(&self.data_dir)),
            ("store.commit_every", span(self.store.commit_every)),
            ("store.cap", size(self.store.cap)),
            ("clock.sync_file", text(&self.clock.sync_file)),
            ("detection.sensitivity", detection.sensitivity.into()),
            ("detection.rebaseline_after", span(Span(detection.rebaseline_after))),
        ];
        if let Some(mqtt) = &self.mqtt {
            all.extend([
                ("mqtt.topic_prefix", mqtt.topic_prefix.as_str().into()),
                ("mqtt.health_every", span(mqtt.health_every)),
                ("mqtt.answer_within", span(mqtt.answer_within)),
                ("mqtt.all_samples", mqtt.all_samples.into()),
                ("mqtt.json_readings", mqtt.json_readings.into()),
                ("mqtt.read_back", mqtt.read_back.into()),
                ("remote.trial", span(self.remote.trial)),
            ]);
        }
        if let Some(modem) = &self.modem {
            all.extend([
                ("modem.port", text(&modem.port)),
                ("modem.baud", modem.baud.into()),
                ("modem.roaming", modem.roaming.into()),
                ("modem.connect_every", span(modem.connect_every)),
                ("modem.budget.connection_time", span(modem.budget.connection_time)),
                ("modem.budget.connection_bytes", size(modem.budget.connection_bytes)),
                ("modem.budget.month_time", span(modem.budget.month_time)),
                ("modem.budget.month_bytes", size(modem.budget.month_bytes)),
                ("modem.sms.after", span(modem.sms.after)),
                ("modem.sms.most_a_day", modem.sms.most_a_day.into()),
            ]);
        }
        if let Some(sleep) = self.sleep.as_ref().map(|sleep| sleep.settings()) {
            all.extend([
                ("sleep.wake_every", span(Span(sleep.wake_every))),
                ("sleep.longest_wake", span(Span(sleep.longest_wake))),
                ("sleep.stay_up", span(Span(sleep.stay_up))),
            ]);
        }
        if let Some(sampler) = self.sampler.as_ref().map(|sampler| sampler.settings()) {
            all.extend([
                ("sampler.wait", span(Span(sampler.wait))),
                ("sampler.pulse", span(Span(sampler.pulse))),
                ("sampler.cool_down", span(Span(sampler.cool_down))),
            ]);
        }
        if let Some(lorawan) = &self.lorawan {
            let factors = lorawan.spreading_factors();
            all.extend([
                ("lorawan.fair_use", lorawan.fair_use().into()),
                ("lorawan.heartbeat_every", span(Span(lorawan.heartbeat_every()))),
                ("lorawan.spreading_factors", vec![*factors.start(), *factors.end()].into()),
                ("lorawan.antenna_gain", lorawan.plan().antenna_gain_db.into()),
                ("lorawan.downlinks", lorawan.downlinks.into()),
            ]);
        }
        let bauds = self.nodes.iter().filter(|(_, node)| node.port.is_some());
        let bauds = bauds.map(|(name, node)| (format!("nodes.{name}.baud"), node.baud().into()));
        all.into_iter().map(|(key, value)| (key.into(), value)).chain(bauds).collect()
    }
}

fn text(path: &Path) -> Value {
    path.display().to_string().into()
}
