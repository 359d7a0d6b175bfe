//! The files for what stands above ground: Mosquitto, the network server and the station.

use std::fmt::Write;
use std::num::NonZeroU32;

use anyhow::Result;
use base64::prelude::*;
use ring::{digest, pbkdf2};
use serde_json::json;
use toml::{Table, Value};

use super::TEMPLATE;
use super::folder::{Folder, heading};
use super::gateway::Gateway;

/// The broker's logins that are no gateway's.
pub const LOGINS: [&str; 3] = ["station", "operator", "scada"];

const ACL: &str = include_str!("../../../../configs/mosquitto.acl");
const BROKER_SETTINGS: &str = include_str!("../../../../configs/mosquitto.conf");
const STATION: &str = include_str!("../../../../configs/station.toml");
/// Mosquitto's own choice. The passwords are random, so more would add nothing.
const ROUNDS: NonZeroU32 = NonZeroU32::new(101).expect("it is not zero");

pub fn plan(gateways: &[Gateway], template: &Table, folder: &mut Folder) -> Result<()> {
    let setting = |key: &str| template.get("mqtt")?.get(key);
    mosquitto(gateways, setting("topic_prefix").and_then(Value::as_str), folder)?;
    if gateways.iter().any(|gateway| gateway.join.is_some()) {
        network_server(gateways, folder)?;
    }
    // It follows the template until someone edits it.
    if !folder.is_edited("station.toml") {
        let follow = |line: &str| {
            let key = line.trim_start_matches('#').split(" = ").next().unwrap_or_default();
            let value =
                setting(key).filter(|_| ["broker", "ca_file", "topic_prefix"].contains(&key));
            value.map_or(line.into(), |value| format!("{key} = {value}"))
        };
        let (mqtt, rest) = STATION.split_at(STATION.find("#[network_server]").unwrap_or(0));
        folder.generate(
            "station.toml",
            Vec::from_iter(mqtt.split('\n').map(follow)).join("\n") + rest,
        )?;
    }
    Ok(())
}

fn mosquitto(gateways: &[Gateway], prefix: Option<&str>, folder: &mut Folder) -> Result<()> {
    let mut passwords = String::new();
    for login in LOGINS {
        writeln!(passwords, "{}", hashed(login, &folder.secret(&format!("{login}.password"))?))?;
    }
    for Gateway { name, password, .. } in gateways {
        password
            .iter()
            .try_for_each(|password| writeln!(passwords, "{}", hashed(name, password)))?;
    }
    folder.generate(
        "mosquitto/spillwatch.passwords",
        passwords + &folder.text("mosquitto/own.passwords")?,
    )?;
    let rules = ACL.replace(" spillwatch/", &format!(" {}/", prefix.unwrap_or("spillwatch")));
    let acl = format!(
        "{}{rules}\n{}",
        heading(&format!("{TEMPLATE} or own.acl")),
        folder.text("mosquitto/own.acl")?
    );
    folder.generate("mosquitto/spillwatch.acl", acl)?;
    folder.once("mosquitto/spillwatch.conf", || BROKER_SETTINGS.into()).map(drop)
}

/// A line of Mosquitto's password file. The salt comes from the name, so that a run which changes nothing changes no file.
fn hashed(login: &str, password: &str) -> String {
    let salt = digest::digest(&digest::SHA256, format!("spillwatch {login}").as_bytes());
    let (salt, mut hash) = (&salt.as_ref()[..12], [0; 64]);
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA512, ROUNDS, salt, password.as_bytes(), &mut hash);
    format!("{login}:$7${ROUNDS}${}${}", BASE64_STANDARD.encode(salt), BASE64_STANDARD.encode(hash))
}

/// The Things Stack imports CSV. ChirpStack imports nothing, so it gets the bodies of its API's two calls.
fn network_server(gateways: &[Gateway], folder: &mut Folder) -> Result<()> {
    let mut things_stack =
        String::from("id;dev_eui;join_eui;name;lorawan_version;lorawan_phy_version;app_key\n");
    let mut chirpstack = String::new();
    for Gateway { name, entry, join, .. } in gateways {
        let (Some(id), Some(eui), Some((join_eui, key))) = (&entry.device_id, entry.dev_eui, join)
        else {
            continue;
        };
        writeln!(things_stack, "{id};{eui};{join_eui};{name};MAC_V1_0_4;RP002_V1_0_3;{key}")?;
        let description = entry.address.as_deref().unwrap_or_default();
        let device =
            json!({ "devEui": eui, "joinEui": join_eui, "name": name, "description": description });
        // For LoRaWAN 1.0, ChirpStack keeps the application key as the network key.
        writeln!(
            chirpstack,
            "{}",
            json!({ "device": device, "deviceKeys": { "devEui": eui, "nwkKey": key } })
        )?;
    }
    folder.generate("things-stack.csv", things_stack)?;
    folder.generate("chirpstack.jsonl", chirpstack)
}
