//! A configuration with its models, secrets and certificates read, so that taking it into use cannot fail.

use std::path::Path;

use anyhow::{bail, ensure};
use spillwatch_board::{Gauge, Timer};
use spillwatch_detect::{Model, Namer};
use spillwatch_engine::{Change, NodeSettings, Replaced, Settings};
use spillwatch_messages::NodeHealth;
use spillwatch_modem::Setup;

use crate::config::{Config, Layers, PushedModel, Source, ensure_harmless_are_known};
use crate::lorawan::Device;
use crate::mqtt::Route;

pub struct Plan {
    pub config: Config,
    pub settings: Settings,
    /// In the order of [`Settings::nodes`].
    pub sources: Vec<Source>,
    pub route: Option<Route>,
    pub modem: Option<Setup>,
    pub radio: Option<Device>,
    pub gauge: Option<Gauge>,
    pub timer: Option<Timer>,
}

impl Plan {
    pub fn of(config: Config) -> anyhow::Result<Self> {
        Self::build(config, Err)
    }

    /// Neither a broken edit nor a lost secret may keep a gateway that once ran from watching the water.
    pub fn at_start(path: &Path) -> anyhow::Result<Self> {
        let stand_in = |error| Self::build(Config::last_good(path, error)?, |_| Ok(()));
        Config::load(path).and_then(Self::of).or_else(stand_in)
    }

    /// The plan that a push would make of this one, if it is sound for these nodes, and what to remark on it.
    pub fn changed_by(
        &self,
        serial: u64,
        change: Change,
        nodes: &[NodeHealth],
    ) -> anyhow::Result<(Self, Option<String>)> {
        match change {
            Change::Config { toml } => {
                let (config, dropped) = self.config.with_pushed(serial, &toml)?;
                let plan = self.successor(config)?;
                plan.settings.nodes.iter().try_for_each(ensure_harmless_are_known)?;
                let dropped = (!dropped.is_empty())
                    .then(|| format!("no longer pushed: {}", dropped.join(", ")));
                let remarks = dropped.into_iter().chain(plan.unused_limits(nodes));
                let remark = remarks.reduce(|one, two| format!("{one}; {two}"));
                Ok((plan, remark))
            }
            Change::Model { node, bytes } => {
                Ok((self.with_model(serial, node, &bytes, nodes)?, None))
            }
        }
    }

    /// The devices that cannot carry on from `old`.
    pub fn replaces(&self, old: &Plan) -> Replaced {
        let is_new = |(node, source): &(&NodeSettings, &Source)| {
            !old.nodes()
                .any(|(it, its)| it.name == node.name && it.kind == node.kind && its == *source)
        };
        Replaced {
            nodes: self.nodes().filter(is_new).map(|(node, _)| node.name.clone()).collect(),
            broker: self.route != old.route,
            modem: self.modem != old.modem,
            radio: self.radio != old.radio,
        }
    }

    pub fn nodes(&self) -> impl Iterator<Item = (&NodeSettings, &Source)> {
        self.settings.nodes.iter().zip(&self.sources)
    }

    /// `forgive` decides whether to go on without a link whose secrets cannot be read.
    fn build(
        config: Config,
        forgive: fn(anyhow::Error) -> anyhow::Result<()>,
    ) -> anyhow::Result<Self> {
        let mut settings = config.settings()?;
        let without =
            |error: anyhow::Error| forgive(error.context(config.path.display().to_string()));
        let route = config
            .mqtt
            .as_ref()
            .map(Route::read)
            .transpose()
            .or_else(|it| without(it).map(|()| None))?;
        let modem = config
            .modem
            .as_ref()
            .map(|it| it.setup())
            .transpose()
            .or_else(|it| without(it).map(|()| None))?;
        settings.lora = config.lora().or_else(|it| without(it).map(|()| None))?;
        settings.cellular = config
            .modem
            .as_ref()
            .zip(modem.as_ref())
            .map(|(it, setup)| it.settings(setup.pin.as_deref()));
        settings.config.certificates.extend(route.iter().flat_map(Route::expiries));
        let radio = config.lorawan.as_ref().map(|lorawan| lorawan.device()).transpose()?;
        let gauge = config.battery.as_ref().map_or(Ok(None), |battery| battery.gauge())?;
        let timer = config.sleep.as_ref().map(|sleep| sleep.timer());
        Ok(Self { sources: config.sources(), config, settings, route, modem, radio, gauge, timer })
    }

    fn with_model(
        &self,
        serial: u64,
        node: Option<String>,
        bytes: &[u8],
        nodes: &[NodeHealth],
    ) -> anyhow::Result<Self> {
        let config = &self.config;
        node.iter().try_for_each(|node| config.ensure_node(node))?;
        let (id, mut models) = (Model::from_bytes(bytes)?.id(), config.layers.models.clone());
        models
            .insert(node.unwrap_or_default(), PushedModel::store(serial, bytes, &config.data_dir)?);
        let plan = self.successor(config.under(&Layers { models, ..config.layers.clone() })?)?;
        let misfits = Vec::from_iter(plan.settings.nodes.iter().filter_map(|node| {
            let model = node.model.clone()?.ok().filter(|model| model.id() == id)?;
            Some(channels_of(node, nodes).and_then(|channels| Namer::fit(model, &channels).err()))
        }));
        ensure!(!misfits.is_empty(), "every node has a model of its own, so name one with --node");
        // A site can have probes of several kinds, so one that it fits is enough.
        match Option::<Vec<_>>::from_iter(misfits) {
            Some(misfits) => bail!("it fits no node: {}", misfits[0]),
            None => Ok(plan),
        }
    }

    fn unused_limits(&self, nodes: &[NodeHealth]) -> Vec<String> {
        let unused = |node: &NodeSettings| {
            let channels = channels_of(node, nodes)?;
            let limit = node.detection.limits.iter().find(|it| it.place(&channels).is_none())?;
            Some(format!(
                "{} has no channel {}, so that limit does nothing there",
                node.name, limit.channel
            ))
        };
        self.settings.nodes.iter().filter_map(unused).collect()
    }

    /// A push does not mend a broken local file.
    fn successor(&self, config: Config) -> anyhow::Result<Self> {
        Self::of(Config { problem: self.config.problem.clone(), ..config })
    }
}

/// `None` until the node has been heard.
fn channels_of(node: &NodeSettings, nodes: &[NodeHealth]) -> Option<Vec<String>> {
    let health = nodes.iter().find(|it| it.name == node.name && !it.channels.is_empty())?;
    Some(health.channels.iter().map(|channel| channel.name.clone()).collect())
}
