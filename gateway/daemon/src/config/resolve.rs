//! From a checked configuration to what the engine and the drivers take.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use spillwatch_detect::{self as detect, Model};
use spillwatch_engine::{
    self as engine, LoraSettings, NodeSettings, RemoteSettings, Settings, Uplink,
};
use spillwatch_messages::ConfigHealth;
use spillwatch_messages::push::sha256;

use super::values::Pin;
use super::{Config, Detection, Kind, Mqtt, Node, Secret, lorawan, suggestion};
use crate::follow::Folder;

const DEFAULT_BAUD: u32 = 115_200;

/// Where a node's readings come from.
#[derive(PartialEq)]
pub enum Source {
    Port { path: PathBuf, baud: u32 },
    Folder(Folder),
}

impl Config {
    /// Paths mean the same from whichever folder a command is run.
    pub(super) fn anchor_paths(&mut self, folder: &Path) {
        let mut paths = vec![&mut self.data_dir, &mut self.clock.sync_file];
        paths.extend(&mut self.detection.model);
        for node in self.nodes.values_mut() {
            paths.extend(
                [&mut node.port, &mut node.folder, &mut node.detection.model].into_iter().flatten(),
            );
        }
        paths.extend([&mut self.system.power_off_file, &mut self.system.sessions]);
        paths.extend(self.sleep.iter_mut().flat_map(|sleep| &mut sleep.rtc));
        paths.extend(
            self.battery.iter_mut().flat_map(|it| [&mut it.figures, &mut it.supply]).flatten(),
        );
        let mut pins = Vec::from_iter(self.sampler.iter_mut().map(|sampler| &mut sampler.pin));
        if let Some(modem) = &mut self.modem {
            paths.push(&mut modem.port);
            pins.extend(&mut modem.power_key);
        }
        for pin in pins {
            if let Pin::File(file) = pin {
                paths.push(&mut file.0);
            }
        }
        paths.into_iter().for_each(|path| *path = folder.join(&path));
        self.mqtt.iter_mut().for_each(|mqtt| mqtt.anchor_paths(folder));
        self.secrets().for_each(|secret| secret.anchor(folder));
    }

    fn secrets(&mut self) -> impl Iterator<Item = &mut Secret> {
        let mqtt = self.mqtt.iter_mut().flat_map(|it| [&mut it.password, &mut it.key]);
        let modem = self.modem.iter_mut().flat_map(|it| [&mut it.pin, &mut it.password]);
        let lorawan = self
            .lorawan
            .iter_mut()
            .flat_map(|it| [&mut it.app_key, &mut it.network_key, &mut it.app_session_key]);
        mqtt.chain(modem).chain(lorawan).flatten()
    }

    /// Reads the models, and leaves out LoRaWAN and the modem, which have secrets. A missing model is a mistake,
    /// unless these settings stand in for broken ones. A damaged one must not stop the alerts.
    pub fn settings(&self) -> anyhow::Result<Settings> {
        let mut models = HashMap::new();
        let mut nodes = Vec::new();
        for (name, node) in &self.nodes {
            let key =
                node.detection.model.as_ref().map_or(String::new(), |_| format!("nodes.{name}."));
            let path = node.detection.model.as_ref().or(self.detection.model.as_ref());
            if let Some(path) = path.filter(|path| !models.contains_key(path)) {
                let at =
                    || format!("{}: {key}detection.model: {}", self.path.display(), path.display());
                let model = match read_model(path).with_context(at) {
                    Err(error) if self.problem.is_some() => Err(format!("{error:#}")),
                    model => model?,
                };
                if let (Ok(model), Some(_)) = (&model, &self.lorawan) {
                    lorawan::ensure_distinct_codes(model).with_context(at)?;
                }
                models.insert(path, model);
            }
            let (detection, model) =
                (node.detection.over(&self.detection), path.map(|path| models[path].clone()));
            nodes.push(NodeSettings {
                name: name.clone(),
                kind: node.engine_kind(),
                period: node.period.map(|period| period.0),
                wakes_a_day: node.wakes_a_day(),
                detection,
                model,
            });
        }
        let uplink = self.mqtt.as_ref().map(|mqtt| Uplink {
            route: checksum(&format!(
                "{}:{} {:?} {}/{}",
                mqtt.broker.host, mqtt.broker.port, mqtt.username, mqtt.topic_prefix, self.site
            )),
            read_back: mqtt.read_back,
            topic_prefix: mqtt.topic_prefix.clone(),
            health_every: mqtt.health_every.0,
            answer_within: mqtt.answer_within.0,
            all_samples: mqtt.all_samples,
            json_readings: mqtt.json_readings,
        });
        Ok(Settings {
            site: self.site.clone(),
            commit_every: self.store.commit_every.0,
            cap_bytes: self.store.cap.0,
            nodes,
            uplink,
            cellular: None,
            lora: None,
            power: self.power().with_context(|| self.path.display().to_string())?,
            remote: RemoteSettings { keys: self.remote.keys.clone(), trial: self.remote.trial.0 },
            config: ConfigHealth {
                local: sha256(self.layers.local.as_bytes())[..8].into(),
                takes_pushes: !self.remote.keys.is_empty(),
                pushed: self.layers.pushed.as_ref().map(|file| file.serial),
                pushed_model: self.layers.models.values().map(|model| model.serial).max(),
                problem: self.problem.clone(),
                ..ConfigHealth::default()
            },
        })
    }

    /// For a simulation, far from the site's secrets and models.
    pub fn rehearsal(mut self) -> anyhow::Result<Settings> {
        self.detection.model = None;
        self.nodes.values_mut().for_each(|node| node.detection.model = None);
        self.secrets().for_each(|secret| *secret = Secret::Text("0".repeat(32)));
        let cellular = self.modem.as_ref().map(|modem| modem.settings(None));
        Ok(Settings { cellular, lora: self.lora()?, ..self.settings()? })
    }

    /// How often it is heard when all is quiet: by MQTT, and by LoRaWAN.
    pub fn paces(&self) -> (Option<Duration>, Option<Duration>) {
        let wake_every = self.sleep.as_ref().map(|sleep| sleep.settings().wake_every);
        let connect_every = self.modem.as_ref().map(|modem| modem.connect_every.0);
        let by_mqtt = self.mqtt.as_ref().map(|mqtt| mqtt.health_every.0);
        let by_lorawan = self.lorawan.as_ref().map(|lorawan| lorawan.heartbeat_every());
        (
            by_mqtt.and(by_mqtt.max(wake_every).max(connect_every)),
            by_lorawan.and(by_lorawan.max(wake_every)),
        )
    }

    /// In the order of [`Settings::nodes`].
    pub fn sources(&self) -> Vec<Source> {
        self.nodes.values().map(Node::source).collect()
    }

    pub fn lora(&self) -> anyhow::Result<Option<LoraSettings>> {
        self.lorawan.as_ref().map(|lorawan| lorawan.settings(&self.nodes)).transpose()
    }

    /// Whether a secret is a systemd credential that this process was not given.
    pub fn lacks_credentials(&mut self) -> bool {
        self.secrets().any(|secret| matches!(secret, Secret::Credential { .. }))
            && Secret::credentials_folder().is_none()
    }

    pub fn ensure_node(&self, name: &str) -> anyhow::Result<()> {
        let names: Vec<&str> = self.nodes.keys().map(String::as_str).collect();
        ensure!(names.contains(&name), "there is no node `{name}`. {}", suggestion(name, &names));
        Ok(())
    }
}

impl Mqtt {
    /// Takes relative paths from `folder`, which must start at the root.
    pub fn anchor_paths(&mut self, folder: &Path) {
        let files = [&mut self.ca_file, &mut self.certificate_file].into_iter().flatten();
        files.for_each(|path| *path = folder.join(&path));
        [&mut self.password, &mut self.key].into_iter().flatten().for_each(|it| it.anchor(folder));
    }
}

impl Node {
    pub fn baud(&self) -> u32 {
        self.baud.unwrap_or(DEFAULT_BAUD)
    }

    pub(super) fn wakes_a_day(&self) -> u8 {
        self.wakes_a_day.unwrap_or(spillwatch_wire::Orders::default().wakes_a_day)
    }

    fn engine_kind(&self) -> engine::Kind {
        match self.kind {
            Kind::Serial => engine::Kind::Serial { board: self.board.map(|board| board.0) },
            Kind::Follow => engine::Kind::Follow,
            Kind::Lines => engine::Kind::Lines {
                channels: self.channels.clone().unwrap_or_default(),
                period: self.period.map(|period| period.0),
            },
        }
    }

    fn source(&self) -> Source {
        let Some(path) = self.folder.clone() else {
            return Source::Port { path: self.port.clone().unwrap_or_default(), baud: self.baud() };
        };
        let options = spillwatch_recordings::Options {
            channels: self.channels.clone().unwrap_or_default(),
            period: self.period.map(|period| period.0),
            date_order: self.date_order,
            decimal: self.decimal,
            utc_offset: self.utc_offset.map(|offset| offset.0),
        };
        Source::Folder(Folder {
            path,
            files: self.files.clone().unwrap_or("*.csv".into()),
            options,
        })
    }
}

impl Detection {
    pub(super) fn over(&self, site: &Detection) -> detect::Settings {
        let default = detect::Settings::default();
        let limits = self.limits.as_ref().or(site.limits.as_ref()).into_iter().flatten();
        detect::Settings {
            sensitivity: self.sensitivity.or(site.sensitivity).unwrap_or(default.sensitivity),
            rebaseline_after: self
                .rebaseline_after
                .or(site.rebaseline_after)
                .map_or(default.rebaseline_after, |s| s.0),
            harmless: self
                .harmless
                .as_ref()
                .or(site.harmless.as_ref())
                .cloned()
                .unwrap_or_default(),
            limits: Vec::from_iter(limits.map(|(channel, limit)| detect::Limit {
                channel: channel.clone(),
                below: limit.below,
                above: limit.above,
            })),
        }
    }
}

pub(super) fn checksum(text: &str) -> u32 {
    crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(text.as_bytes())
}

fn read_model(path: &Path) -> std::io::Result<Result<Arc<Model>, String>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(Model::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Model::from_bytes(&bytes)
        .map(Arc::new)
        .map_err(|error| format!("{}: {error}", path.display())))
}
