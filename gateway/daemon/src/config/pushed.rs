//! A pushed file: which settings it may hold, and how it is laid over the local one.

use std::path::Path;

use anyhow::{anyhow, bail, ensure};
use toml::{Table, Value};

use super::parse::{from_table, parse_toml};
use super::{Config, Layers, suggestion};

/// Nothing here is a path, a program, an operator's key, or able to destroy data or lock the SIM.
const PUSHABLE: &[&str] = &[
    "store.commit_every",
    "detection.sensitivity",
    "detection.rebaseline_after",
    "detection.harmless",
    "detection.limits.*.below",
    "detection.limits.*.above",
    "nodes.*.enabled",
    "nodes.*.baud",
    "nodes.*.period",
    "nodes.*.wakes_a_day",
    "nodes.*.detection.sensitivity",
    "nodes.*.detection.rebaseline_after",
    "nodes.*.detection.harmless",
    "nodes.*.detection.limits.*.below",
    "nodes.*.detection.limits.*.above",
    "mqtt.broker",
    "mqtt.username",
    "mqtt.password",
    "mqtt.ca",
    "mqtt.certificate",
    "mqtt.topic_prefix",
    "mqtt.health_every",
    "mqtt.answer_within",
    "mqtt.all_samples",
    "mqtt.json_readings",
    "modem.apn",
    "modem.username",
    "modem.password",
    "modem.roaming",
    "modem.connect_every",
    "modem.budget.connection_time",
    "modem.budget.connection_bytes",
    "modem.budget.month_time",
    "modem.budget.month_bytes",
    "modem.sms.to",
    "modem.sms.after",
    "modem.sms.most_a_day",
    "sleep.wake_every",
    "sleep.longest_wake",
    "sampler.wait",
    "sampler.cool_down",
    "lorawan.heartbeat_every",
    "lorawan.spreading_factors",
    "lorawan.fair_use",
    "lorawan.downlinks",
];

/// These stay until they are pushed again, or a push about something else would send the gateway back to an old broker.
const WAY_TO_THE_BROKER: [(&str, &[&str]); 2] = [
    ("mqtt", &["broker", "username", "password", "ca", "certificate", "topic_prefix"]),
    ("modem", &["apn", "username", "password", "roaming"]),
];

/// Only a site that has the hardware, or the broker, can be told about it.
const LOCAL_TABLES: [&str; 5] = ["mqtt", "modem", "lorawan", "sleep", "sampler"];

/// A site with every table, against which a file can be checked far from its own.
const ANY_SITE: &str = "site = 'any'
mqtt = { broker = 'any', username = 'any', certificate_file = 'any', key = 'any' }
modem.username = 'any'
sampler = { pin = './any', bottles = 1 }
lorawan = { region = 'EU868', radio = 'dragino', dev_eui = '0000000000000000', app_key = 'any' }";

pub(super) struct Pushed(pub Table);

impl Pushed {
    pub fn parse(name: &Path, text: &str) -> anyhow::Result<Self> {
        let table: Table = parse_toml(name, text)?;
        ensure!(
            !text.contains("PRIVATE KEY"),
            "{}: it holds a private key, which the broker would show to whoever reads pushes",
            name.display()
        );
        for (path, _) in leaves(&table) {
            ensure!(
                PUSHABLE.iter().any(|it| fits(it, &path)),
                "{}: {}",
                name.display(),
                why_not(&path)
            );
        }
        Ok(Self(table))
    }

    pub fn keep_the_way_of(&mut self, earlier: &Pushed) {
        for (name, keys) in WAY_TO_THE_BROKER {
            for (key, value) in
                keys.iter().filter_map(|&key| Some((key, earlier.0.get(name)?.get(key)?)))
            {
                if let Value::Table(table) = self.0.entry(name).or_insert(Table::new().into()) {
                    table.entry(key).or_insert(value.clone());
                }
            }
        }
    }

    /// Takes out the tables that the local file lacks, and names them.
    pub fn prune(&mut self, local: &Table) -> Vec<String> {
        let lacking = LOCAL_TABLES.into_iter().filter(|name| !local.contains_key(*name));
        let mut pruned =
            Vec::from_iter(lacking.filter(|name| self.0.remove(*name).is_some()).map(String::from));
        if let Some(Value::Table(nodes)) = self.0.get_mut("nodes") {
            nodes.retain(|name, _| {
                let is_local = local.get("nodes").is_some_and(|nodes| nodes.get(name).is_some());
                pruned.extend((!is_local).then(|| format!("nodes.{name}")));
                is_local
            });
        }
        pruned
    }

    pub fn over(&self, local: &Table) -> anyhow::Result<Config> {
        from_table(lay_over(local, &self.0)?)
    }
}

/// Key by key. It gives a table, since `config` itself would round 1.5 into an integer.
pub fn lay_over(under: &Table, over: &Table) -> anyhow::Result<Table> {
    let layer =
        |table: &Table| config::File::from_str(&table.to_string(), config::FileFormat::Toml);
    let layers = config::Config::builder().add_source(layer(under)).add_source(layer(over));
    Ok(layers.build()?.try_deserialize()?)
}

/// All that can be checked without the site's own file.
pub fn check_pushed(name: &Path, text: &str) -> anyhow::Result<()> {
    let pushed = Pushed::parse(name, text)?;
    let mut local: Table = ANY_SITE.parse()?;
    let mut nodes = Vec::from_iter(
        pushed.0.get("nodes").and_then(Value::as_table).into_iter().flat_map(Table::keys),
    );
    let sleeps = pushed.0.contains_key("sleep");
    local.extend(if sleeps {
        toml::toml! { sleep.timer = "rtc" }
    } else {
        Table::new()
    });
    let spare = "another-node".to_owned();
    nodes.extend((nodes.len() < spillwatch_engine::MAX_NODES).then_some(&spare));
    let node = |(name, code): (&String, u8)| {
        let mut node = toml::toml! { kind = "serial" port = (format!("port-{code}")) code = code };
        // Only a `serial` node has wakes or allows sleep, and only the other kinds can be slower than it.
        if !sleeps
            && pushed.0.get("nodes").and_then(|nodes| nodes.get(name)?.get("wakes_a_day")).is_none()
        {
            node.extend(toml::toml! { kind = "lines" channels = ["any"] });
        }
        (name.clone(), Value::from(node))
    };
    local.insert("nodes".into(), Table::from_iter(nodes.into_iter().zip(1..).map(node)).into());
    let checked = pushed.over(&local).and_then(|config| config.finish(Layers::default()));
    checked.map(drop).map_err(|error| anyhow!("{}: {error:#}", name.display()))
}

/// Refuses what is only passed over once it is in force, and a change that would give the login away.
pub(super) fn ensure_suits(pushed: &mut Pushed, local: &Table) -> anyhow::Result<()> {
    if let Some(table) = pushed.prune(local).first() {
        bail!("{table}: the site's own file has no such table, and a push cannot add one");
    }
    let has_tls = |config: Config| config.mqtt.is_some_and(|mqtt| mqtt.broker.tls);
    ensure!(
        has_tls(pushed.over(local)?) || !has_tls(from_table(local.clone())?),
        "mqtt.broker: a push cannot switch TLS off"
    );
    Ok(())
}

/// Each value that is no table, with the keys that lead to it.
pub fn leaves(table: &Table) -> Vec<(Vec<&str>, &Value)> {
    let mut all = Vec::new();
    for (key, value) in table {
        let below = value.as_table().map_or_else(|| vec![(Vec::new(), value)], leaves);
        all.extend(
            below.into_iter().map(|(path, value)| ([&[key.as_str()], &*path].concat(), value)),
        );
    }
    all
}

fn fits(pattern: &str, path: &[&str]) -> bool {
    let parts = Vec::from_iter(pattern.split('.'));
    parts.len() == path.len()
        && parts.iter().zip(path).all(|(part, key)| *part == "*" || part == key)
}

fn why_not(path: &[&str]) -> String {
    let key = path.join(".");
    let neighbour = |pattern: &&'static str| {
        let (table, last) = pattern.rsplit_once('.')?;
        fits(table, &path[..path.len() - 1]).then_some(last)
    };
    match Vec::from_iter(PUSHABLE.iter().filter_map(neighbour)) {
        _ if path.last() == Some(&"model") => {
            format!("{key}: a path cannot be pushed. Push the model file itself")
        }
        neighbours if neighbours.is_empty() => {
            let meant = PUSHABLE.iter().find(|it| it.ends_with(&format!(".{key}")));
            let advice = meant
                .map_or("Push only what changes, and see the manual's list".into(), |it| {
                    format!("Did you mean `{it}`?")
                });
            format!("{key}: this cannot be pushed. {advice}")
        }
        neighbours => format!(
            "{key}: this cannot be pushed. {}",
            suggestion(path[path.len() - 1], &neighbours)
        ),
    }
}
