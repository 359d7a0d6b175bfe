//! One site's folder: the template made its own, with its keys.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use spillwatch_daemon::{Config, Span, lay_over, leaves, parse_toml};
use spillwatch_fleet::{Eui, Site};
use spillwatch_messages::lorawan::MAX_NODE_CODE;
use spillwatch_station::random_hex;
use toml::{Table, Value, toml};

use super::folder::{Folder, heading};
use super::sheet::Row;
use super::{TEMPLATE, servers};

/// The settings that name a file which the gateway needs beside its own.
const FILE_KEYS: [&str; 5] = ["model", "ca_file", "certificate_file", "figures", "file"];
const PASSWORD: &str = "mqtt-password";
const APP_KEY: &str = "lorawan-key";

pub struct Gateway {
    pub name: String,
    pub is_new: bool,
    pub entry: Site,
    pub password: Option<String>,
    /// Its JoinEUI and its application key.
    pub join: Option<(Eui, String)>,
    pub models: Vec<PathBuf>,
}

/// What must never change. A node that has gone keeps its code, so that no other gets it.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Identity {
    dev_eui: Option<Eui>,
    codes: BTreeMap<String, u8>,
}

impl Gateway {
    pub fn plan(row: &Row, template: &Table, folder: &mut Folder) -> Result<Self> {
        let (name, file) = (&row.site, |file: &str| format!("sites/{}/{file}", row.site));
        ensure!(
            !servers::LOGINS.contains(&&**name),
            "that is the name of one of the broker's own logins"
        );
        let is_new = !folder.path(&file("identity.toml")).exists();
        let mut identity: Identity = parse_toml(
            &folder.path(&file("identity.toml")),
            &folder.text(&file("identity.toml"))?,
        )?;
        let own: Table =
            parse_toml(&folder.path(&file("own.toml")), &folder.text(&file("own.toml"))?)?;
        let mut table = lay_over(template, &own)?;
        choose_links(&mut table, &row.links)?;
        let nodes = choose_nodes(&mut table, &row.nodes, &mut identity)?;

        let (mut password, mut join) = (None, None);
        let site = name.as_str();
        table.insert("site".into(), site.into());
        if let Some(Value::Table(mqtt)) = table.get_mut("mqtt") {
            mqtt.extend(toml! { username = site  password = { file = PASSWORD } });
            password = Some(folder.secret(&file(PASSWORD))?);
        }
        identity.dev_eui = row.dev_eui.or(identity.dev_eui);
        if let Some(Value::Table(lorawan)) = table.get_mut("lorawan") {
            let dev_eui = identity.dev_eui.map_or_else(new_eui, Ok)?;
            identity.dev_eui = Some(dev_eui);
            lorawan.extend(toml! { dev_eui = (dev_eui.to_string())  app_key = { file = APP_KEY } });
            let key = folder.secret(&file(APP_KEY))?.replace([' ', ':', '-'], "");
            let is_key = key.len() == 32 && key.chars().all(|digit| digit.is_ascii_hexdigit());
            ensure!(
                is_key,
                "{}: expected 32 hexadecimal digits",
                folder.path(&file(APP_KEY)).display()
            );
            let join_eui = lorawan.get("join_eui").and_then(|it| it.as_str()?.parse().ok());
            join = Some((join_eui.unwrap_or(Eui(0)), key));
        }
        let sources = if own.is_empty() {
            TEMPLATE.into()
        } else {
            format!("{TEMPLATE} with {}", file("own.toml"))
        };
        let (health_every, heartbeat_every) =
            Config::of_table(table.clone()).context(sources)?.paces();
        let models = bring_files(&table, &file(""), folder)?;

        folder.replace(&file("identity.toml"), toml::to_string(&identity)?);
        let heading = heading("the list of sites, the template or own.toml,");
        folder.generate(&file("gateway.toml"), format!("{heading}{table}"))?;
        let dev_eui = identity.dev_eui.filter(|_| join.is_some());
        let entry = Site {
            address: row.address.clone(),
            latitude: row.latitude,
            longitude: row.longitude,
            dev_eui,
            device_id: dev_eui.map(|eui| format!("eui-{:016x}", eui.0)),
            mqtt: password.is_some(),
            health_every: health_every.map(Span),
            heartbeat_every: heartbeat_every.map(Span),
            nodes,
        };
        Ok(Self { name: name.clone(), is_new, entry, password, join, models })
    }
}

/// Marked as locally administered, so it is in no maker's block.
fn new_eui() -> Result<Eui> {
    Ok(Eui(u64::from_str_radix(&random_hex(8), 16)? & !(1 << 56) | 2 << 56))
}

fn choose_links(table: &mut Table, links: &[&str]) -> Result<()> {
    for (link, tables) in [("mqtt", &["mqtt", "modem", "remote"][..]), ("lorawan", &["lorawan"])] {
        if links.contains(&link) {
            ensure!(table.contains_key(link), "links: {TEMPLATE} has no [{link}]");
        } else if !links.is_empty() {
            table.retain(|key, _| !tables.contains(&key));
        }
    }
    ensure!(
        table.contains_key("mqtt") || table.contains_key("lorawan"),
        "it would never be heard, since {TEMPLATE} has neither [mqtt] nor [lorawan]"
    );
    Ok(())
}

/// Gives their codes. A node that the template does not describe is on a Pi Zero's hub, in the socket of its code, so
/// that it never moves.
fn choose_nodes(
    table: &mut Table,
    names: &[String],
    identity: &mut Identity,
) -> Result<BTreeMap<String, u8>> {
    let described = table
        .remove("nodes")
        .map_or(Ok(Table::new()), Value::try_into::<Table>)
        .context("nodes")?;
    let names = match names {
        [] if described.is_empty() => vec!["inlet".into()],
        [] => described.keys().cloned().collect(),
        names => names.to_vec(),
    };
    let (mut nodes, mut codes) = (Table::new(), BTreeMap::new());
    for name in &names {
        let known = described.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let (name, node) = known.map_or((name, None), |(name, node)| (name, node.as_table()));
        let wished = node.and_then(|node| node.get("code")?.as_integer()?.try_into().ok());
        let is_free = |code: &u8| !identity.codes.values().any(|taken| taken == code);
        let code = identity
            .codes
            .get(name)
            .copied()
            .or(wished.into_iter().chain(1..=MAX_NODE_CODE).find(is_free));
        let code = code.context("nodes: it has used up its codes")?;
        let port = format!("/dev/serial/by-path/platform-3f980000.usb-usb-0:1.{code}:1.0-port0");
        let mut node = node.cloned().unwrap_or(toml! { kind = "serial"  port = port });
        identity.codes.insert(name.clone(), code);
        ensure!(codes.insert(name.clone(), code).is_none(), "nodes: {name} is there twice");
        node.insert("code".into(), code.into());
        nodes.insert(name.clone(), node.into());
    }
    table.insert("nodes".into(), nodes.into());
    Ok(codes)
}

/// Copies what the settings name by a relative path, unless the site has its own. Gives the models.
fn bring_files(table: &Table, site: &str, folder: &mut Folder) -> Result<Vec<PathBuf>> {
    let mut models = Vec::new();
    for (keys, value) in
        leaves(table).into_iter().filter(|(keys, _)| FILE_KEYS.contains(&keys[keys.len() - 1]))
    {
        let is_to_bring =
            |name: &&str| Path::new(name).is_relative() && ![PASSWORD, APP_KEY].contains(name);
        let Some(name) = value.as_str().filter(is_to_bring) else { continue };
        let (key, own) = (keys.join("."), format!("{site}{name}"));
        ensure!(
            !name.contains('/'),
            "{key}: expected a file beside {TEMPLATE}, or a whole path on the gateway"
        );
        let source = folder.path(if folder.is_edited(&own) { &own } else { name });
        if !folder.is_edited(&own) {
            let bytes = fs::read(&source)
                .with_context(|| format!("{key}: cannot read {}", source.display()))?;
            folder.generate(&own, bytes)?;
        }
        models.extend(key.ends_with("model").then_some(source));
    }
    Ok(models)
}
