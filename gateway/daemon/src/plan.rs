//! A configuration with its models, secrets and certificates read, so that taking it into use cannot fail.

use std::path::Path;

use anyhow::{Context, ensure};
use spillwatch_detect::{Model, Namer};
use spillwatch_engine::{Change, NodeSettings, Replaced, Settings};
use spillwatch_messages::NodeHealth;
use spillwatch_modem::Setup;

use crate::config::{Config, Layers, PushedFile, PushedModel, Source};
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
}

impl Plan {
    pub fn of(config: Config) -> anyhow::Result<Self> {
        let mut settings = config.settings()?;
        let named = || config.path.display().to_string();
        let route = config.mqtt.as_ref().map(Route::read).transpose().with_context(named)?;
        let modem = config.modem.as_ref().map(|it| it.setup()).transpose().with_context(named)?;
        settings.lora = config.lora()?;
        settings.cellular =
            config.modem.as_ref().zip(modem.as_ref()).map(|(it, setup)| it.settings(setup));
        settings.config.certificates.extend(route.iter().flat_map(Route::expiries));
        let radio = config.lorawan.as_ref().map(|lorawan| lorawan.device()).transpose()?;
        Ok(Self { sources: config.sources(), config, settings, route, modem, radio })
    }

    /// A broken edit must not keep a gateway from starting.
    pub fn at_start(path: &Path) -> anyhow::Result<Self> {
        Config::load(path)
            .and_then(Self::of)
            .or_else(|error| Self::of(Config::last_good(path, error)?))
    }

    /// The plan that a push would make of this one, if it is sound for these nodes.
    pub fn changed_by(
        &self,
        serial: u64,
        change: Change,
        nodes: &[NodeHealth],
    ) -> anyhow::Result<Self> {
        let Self { config, .. } = self;
        let (node, bytes) = match change {
            Change::Config { toml } => {
                let plan = self.successor(config.with_pushed(PushedFile { serial, toml })?)?;
                plan.settings
                    .nodes
                    .iter()
                    .try_for_each(crate::config::ensure_harmless_are_known)?;
                return Ok(plan);
            }
            Change::Model { node, bytes } => (node, bytes),
        };
        node.iter().try_for_each(|node| config.ensure_node(node))?;
        let id = Model::from_bytes(&bytes)?.id();
        let mut models = config.layers.models.clone();
        models.insert(
            node.unwrap_or_default(),
            PushedModel::store(serial, &bytes, &config.data_dir)?,
        );
        let plan = self.successor(config.under(&Layers { models, ..config.layers.clone() })?)?;
        let misfits =
            Vec::from_iter(plan.settings.nodes.iter().zip(nodes).filter_map(|(node, health)| {
                let model = node.model.clone()?.ok().filter(|model| model.id() == id)?;
                let channels = Vec::from_iter(health.channels.iter().map(|it| it.name.clone()));
                Some(Namer::fit(model, &channels).err().filter(|_| !channels.is_empty()))
            }));
        ensure!(!misfits.is_empty(), "every node has a model of its own, so name one with --node");
        // A site can have probes of several kinds, so one that it fits is enough.
        match Option::<Vec<_>>::from_iter(misfits) {
            Some(misfits) => anyhow::bail!("it fits no node: {}", misfits[0]),
            None => Ok(plan),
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

    /// A push does not mend a broken local file.
    fn successor(&self, config: Config) -> anyhow::Result<Self> {
        Self::of(Config { problem: self.config.problem.clone(), ..config })
    }
}
