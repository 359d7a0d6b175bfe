//! Values that are written as text and mean more.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use spillwatch_board::Output;

/// A duration as people write it.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(into = "String", try_from = "TextOrNumber")]
pub struct Span(pub Duration);

impl From<Span> for String {
    fn from(span: Span) -> Self {
        humantime::format_duration(span.0).to_string()
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a time with its unit, such as \"15 min\"")]
enum TextOrNumber {
    Text(String),
    Number(f64),
}

impl TryFrom<TextOrNumber> for Span {
    type Error = String;

    fn try_from(value: TextOrNumber) -> Result<Self, String> {
        match value {
            TextOrNumber::Text(text) => text.parse(),
            TextOrNumber::Number(number) => {
                Err(format!("{number} has no unit. Write \"{number} s\" or \"{number} min\""))
            }
        }
    }
}

impl std::str::FromStr for Span {
    type Err = String;

    /// In lower case, since humantime takes `15 M` for fifteen months.
    fn from_str(text: &str) -> Result<Self, String> {
        let problem =
            |_| format!("{text:?} is no time. Write one such as \"90 s\", \"15 min\" or \"1.5 h\"");
        humantime::parse_duration(&text.trim().to_lowercase()).map(Self).map_err(problem)
    }
}

/// A number of bytes as people write it.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Size(pub u64);

impl TryFrom<String> for Size {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let size = text.trim().parse::<bytesize::ByteSize>();
        size.map(|size| Self(size.0)).map_err(|_| "expected a size such as \"500 MB\" or \"2 GiB\"")
    }
}

/// Watt-hours. A power bank's milliamp-hours are those of its 3.7 V cells.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Energy(pub f64);

impl std::str::FromStr for Energy {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_lowercase().replace(char::is_whitespace, "");
        let read =
            |(unit, wh): (&str, f64)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * wh);
        let wh = [("mah", 0.0037), ("kwh", 1000.0), ("wh", 1.0)].into_iter().find_map(read);
        let wh = wh.filter(|wh| (1.0..=1e6).contains(wh));
        wh.map(Self)
            .ok_or("expected \"1 Wh\" or more, such as \"60 Wh\" or, at 3.7 V, \"20000 mAh\"")
    }
}

impl TryFrom<String> for Energy {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a BCM number without quotes, such as 26, or a path with a / in it"
)]
pub enum Pin {
    Gpio(u8),
    File(PinFile),
}

/// It has a stroke, so that a pin's number in quotes is not taken for a file.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct PinFile(pub PathBuf);

impl TryFrom<String> for PinFile {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.contains('/').then(|| Self(text.into())).ok_or("it is no path")
    }
}

impl Pin {
    pub fn output(&self) -> Output {
        match self {
            Pin::Gpio(number) => Output::Gpio(*number),
            Pin::File(file) => Output::File(file.0.clone()),
        }
    }
}

/// A board's id, as `status` shows it.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Board(pub u32);

impl TryFrom<String> for Board {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u32::from_str_radix(&text, 16)
            .map(Self)
            .map_err(|_| "expected eight hexadecimal digits, as `status` shows them")
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct UtcOffset(pub Offset);

impl TryFrom<String> for UtcOffset {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        spillwatch_recordings::parse_utc_offset(&text).map(Self)
    }
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Broker {
    pub host: String,
    pub port: u16,
    pub tls: bool,
}

impl TryFrom<String> for Broker {
    type Error = &'static str;

    /// No error repeats the text, which may hold a password.
    fn try_from(text: String) -> Result<Self, Self::Error> {
        const FORM: &str = "expected \"mqtts://HOST:PORT\", or \"mqtt://HOST:PORT\" for no TLS";
        let text = text.trim().to_lowercase();
        let (tls, address) = match text.split_once("://").unwrap_or(("mqtts", &text)) {
            (_, address) if address.contains('@') => {
                return Err("move the login to mqtt.username and mqtt.password");
            }
            ("mqtts" | "ssl", address) => (true, address.trim_end_matches('/')),
            ("mqtt" | "tcp", address) => (false, address.trim_end_matches('/')),
            _ => return Err(FORM),
        };
        let (host, port) = match address.rsplit_once(':').filter(|_| !address.ends_with(']')) {
            Some((host, port)) => (host, port.parse().ok().filter(|&port| port > 0).ok_or(FORM)?),
            None => (address, if tls { 8883 } else { 1883 }),
        };
        let host = host.trim_matches(['[', ']']);
        let is_host = !host.is_empty()
            && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:".contains(c));
        is_host.then(|| Self { host: host.into(), port, tls }).ok_or(FORM)
    }
}

/// Has no `Debug` or `Display`, and no error about it repeats what was written.
#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected text in quotes, { file = \"PATH\" } or { credential = \"NAME\" }")]
pub enum Secret {
    Text(String),
    File { file: PathBuf },
    Credential { credential: String },
}

impl Secret {
    /// Where systemd puts the credentials of the service.
    pub fn credentials_folder() -> Option<PathBuf> {
        std::env::var_os("CREDENTIALS_DIRECTORY").map(PathBuf::from)
    }

    /// Takes a relative path from `folder`.
    pub fn anchor(&mut self, folder: &Path) {
        if let Secret::File { file } = self {
            *file = folder.join(&file);
        }
    }

    pub fn reveal(&self, key: &str) -> anyhow::Result<String> {
        let path = match self {
            Secret::Text(text) => return Ok(text.clone()),
            Secret::File { file } => file.clone(),
            Secret::Credential { credential } => Self::credentials_folder()
                .with_context(|| format!("{key}: systemd gave no credentials. Add LoadCredential={credential}:PATH to the unit"))?
                .join(credential),
        };
        let text = std::fs::read_to_string(&path)
            .with_context(|| format!("{key}: its file cannot be read"))?;
        Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
    }
}
