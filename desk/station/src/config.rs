//! The station's settings, as they are written. `configs/station.toml` explains every key.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use jiff::tz::TimeZone;
use lettre::message::Mailbox;
use serde::Deserialize;
use spillwatch_daemon::{Mqtt, Secret, Span, parse_toml, read_text, valid_name, within};
use spillwatch_fleet::NetworkServer;
use ureq::http::Uri;

const SECOND: Duration = Duration::from_secs(1);
const DAY: Duration = Duration::from_hours(24);

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Config {
    database: Option<PathBuf>,
    pub(crate) register: Option<PathBuf>,
    time_zone: Option<String>,
    pub(crate) web: Web,
    pub(crate) mqtt: Option<Mqtt>,
    pub(crate) network_server: Option<NetworkServer>,
    pub(crate) notices: Notices,
    pub(crate) watch: Watch,
    pub(crate) keep: Keep,
    pub(crate) webhooks: BTreeMap<String, Webhook>,
    pub(crate) email: Option<Email>,
    pub(crate) ping: Option<Ping>,
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Web {
    pub listen: SocketAddr,
    pub url: Option<String>,
    pub logins: BTreeMap<String, Secret>,
    pub certificate_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Notices {
    pub wait_for_name: Span,
    pub repeat_every: Span,
    pub many_sites: Option<u32>,
    pub many_within: Span,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Watch {
    pub missed_heartbeats: u8,
    pub never_heard_after: Span,
    pub unlisted_every: Span,
    pub battery_percent: u8,
    pub battery_days: f32,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Keep {
    pub samples: Span,
    pub history: Span,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    /// A secret, since many services put a token in it.
    pub url: Secret,
    pub secret: Secret,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Email {
    pub server: String,
    pub port: Option<u16>,
    #[serde(default)]
    pub security: Security,
    pub username: Option<String>,
    pub password: Option<Secret>,
    pub from: Mailbox,
    pub to: Vec<Mailbox>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Security {
    #[default]
    Starttls,
    Tls,
    None,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ping {
    pub url: Secret,
    pub every: Option<Span>,
}

impl Config {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        Self::parse(path, &read_text(path)?)
    }

    /// As if `text` stood in the file at `path`.
    pub fn parse(path: &Path, text: &str) -> anyhow::Result<Self> {
        let mut config: Self = parse_toml(path, text)?;
        config.anchor_paths(path.parent().unwrap_or(path));
        config.validate().with_context(|| path.display().to_string())?;
        Ok(config)
    }

    pub fn database(&self) -> PathBuf {
        self.folder.join(self.database.as_deref().unwrap_or(Path::new("station.db")))
    }

    pub(crate) fn time_zone(&self) -> anyhow::Result<TimeZone> {
        let Some(name) = &self.time_zone else { return Ok(TimeZone::system()) };
        TimeZone::get(name)
            .map_err(|_| anyhow!("time_zone: expected a name such as \"Europe/Rome\" or \"UTC\""))
    }

    fn anchor_paths(&mut self, folder: &Path) {
        self.folder = folder.into();
        let paths = [&mut self.register, &mut self.web.certificate_file, &mut self.web.key_file];
        paths.into_iter().flatten().for_each(|path| *path = folder.join(&path));
        let of_server = self.network_server.as_mut().map(|server| &mut server.mqtt);
        self.mqtt.iter_mut().chain(of_server).for_each(|mqtt| mqtt.anchor_paths(folder));
        (self.webhooks.values_mut().flat_map(|hook| [&mut hook.url, &mut hook.secret]))
            .chain(self.web.logins.values_mut())
            .chain(self.email.iter_mut().flat_map(|email| &mut email.password))
            .chain(self.ping.iter_mut().map(|ping| &mut ping.url))
            .for_each(|secret| secret.anchor(folder));
    }

    fn validate(&self) -> anyhow::Result<()> {
        ensure!(
            self.mqtt.is_some() || self.network_server.is_some(),
            "there is nothing to listen to. Add [mqtt], [network_server] or both"
        );
        self.mqtt.iter().try_for_each(Mqtt::validate)?;
        self.network_server.iter().try_for_each(NetworkServer::validate)?;
        ensure!(
            self.network_server.is_none() || self.register.is_some(),
            "network_server: it knows sites only by their DevEUI, so name a `register`"
        );
        self.time_zone()?;
        self.web.validate()?;
        for (name, password) in &self.web.logins {
            let names_a_file =
                matches!(password, Secret::Text(text) if self.folder.join(text).is_file());
            ensure!(
                !names_a_file,
                "web.logins.{name}: that is the name of a file. Write {{ file = \"NAME\" }}"
            );
        }
        self.email.iter().try_for_each(Email::validate)?;
        self.webhooks.keys().try_for_each(|name| valid_name(&format!("webhooks.{name}"), name))?;
        let Self { notices, watch, keep, .. } = self;
        for (key, span, range) in [
            ("notices.wait_for_name", Some(notices.wait_for_name), Duration::ZERO..=DAY / 24),
            ("notices.repeat_every", Some(notices.repeat_every), SECOND..=30 * DAY),
            ("notices.many_within", Some(notices.many_within), SECOND..=DAY / 4),
            ("watch.never_heard_after", Some(watch.never_heard_after), SECOND..=365 * DAY),
            ("watch.unlisted_every", Some(watch.unlisted_every), SECOND..=30 * DAY),
            ("keep.samples", Some(keep.samples), DAY..=36_525 * DAY),
            ("keep.history", Some(keep.history), keep.samples.0..=36_525 * DAY),
            ("ping.every", self.ping.as_ref().and_then(|ping| ping.every), SECOND..=DAY),
        ] {
            within(key, span, range)?;
        }
        ensure!(
            notices.many_sites.is_none_or(|it| it > 1),
            "notices.many_sites: expected 2 or more"
        );
        ensure!(watch.missed_heartbeats > 0, "watch.missed_heartbeats: expected 1 or more");
        ensure!(watch.battery_percent <= 80, "watch.battery_percent: expected 0 to 80");
        ensure!(watch.battery_days >= 0.0, "watch.battery_days: expected 0 or more");
        Ok(())
    }
}

impl Web {
    fn validate(&self) -> anyhow::Result<()> {
        let mut is_local = self.listen.ip().is_loopback();
        ensure!(
            is_local || !self.logins.is_empty(),
            "web.listen: others can reach {}, so add a login under [web.logins]",
            self.listen.ip()
        );
        if let Some(url) = &self.url {
            let url = http_url("web.url", url)?;
            ensure!(
                url.path_and_query().is_none_or(|it| it == "/"),
                "web.url: it can have no path"
            );
            is_local = url.host().is_some_and(is_loopback_host);
        }
        ensure!(
            is_local || !self.logins.is_empty(),
            "web.url: others can reach it, so add a login under [web.logins]"
        );
        ensure!(
            self.certificate_file.is_some() == self.key_file.is_some(),
            "web: set both certificate_file and key_file, or neither"
        );
        for name in self.logins.keys() {
            let is_name = !name.is_empty() && !name.contains(|c: char| c == ':' || c.is_control());
            ensure!(is_name, "web.logins: a name cannot be empty or hold a colon");
        }
        Ok(())
    }
}

impl Email {
    fn validate(&self) -> anyhow::Result<()> {
        ensure!(
            !self.server.is_empty() && !self.server.contains([':', '/', '@', ' ']),
            "email.server: expected only the host's name. The port goes in `port`"
        );
        ensure!(!self.to.is_empty(), "email.to: name someone");
        ensure!(
            self.username.is_some() == self.password.is_some(),
            "email: set both username and password, or neither"
        );
        ensure!(
            self.password.is_none()
                || self.security != Security::None
                || is_loopback_host(&self.server),
            "email.security: \"none\" would send the password in the clear"
        );
        Ok(())
    }
}

/// No error repeats the text, which may hold a token.
pub fn http_url(key: &str, text: &str) -> anyhow::Result<Uri> {
    let url = text.trim().parse::<Uri>().ok();
    url.filter(|url| matches!(url.scheme_str(), Some("http" | "https")))
        .with_context(|| format!("{key}: expected an address that starts with https:// or http://"))
}

pub fn is_loopback_host(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|it| it.is_loopback())
}

impl Default for Web {
    fn default() -> Self {
        let (listen, logins) = ((Ipv4Addr::LOCALHOST, 8640).into(), BTreeMap::new());
        Self { listen, url: None, logins, certificate_file: None, key_file: None }
    }
}

impl Default for Notices {
    fn default() -> Self {
        Self {
            wait_for_name: Span(Duration::ZERO),
            repeat_every: Span(DAY / 48),
            many_sites: None,
            many_within: Span(DAY / 48),
        }
    }
}

impl Default for Watch {
    fn default() -> Self {
        Self {
            missed_heartbeats: 3,
            never_heard_after: Span(DAY),
            unlisted_every: Span(DAY),
            battery_percent: 15,
            battery_days: 2.0,
        }
    }
}

impl Default for Keep {
    fn default() -> Self {
        Self { samples: Span(90 * DAY), history: Span(3653 * DAY) }
    }
}
