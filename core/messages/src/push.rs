//! What an operator pushes to a gateway, and what the gateway answers.
//!
//! A push travels as the four lines of a minisign signature, followed by the JSON that they sign.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use minisign_verify::{Error, PublicKey, Signature};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::FORMAT;

/// A push stays on the broker, and is downloaded at every connection.
pub const MAX_BYTES: usize = 32 << 10;
pub const LONGEST_SAMPLE_RANGE: SignedDuration = SignedDuration::from_hours(7 * 24);

const SIGNATURE_LINES: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Push {
    pub format: u32,
    pub site: String,
    /// Higher than that of the last push of its kind.
    pub serial: u64,
    #[serde(flatten)]
    pub order: Order,
}

/// With no `node`, an order is for all of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Order {
    /// Takes the place of the last pushed file.
    Config {
        toml: String,
    },
    /// The model waits on [`model_file_topic`], and is downloaded only once.
    Model {
        node: Option<String>,
        sha256: String,
    },
    Samples {
        node: Option<String>,
        from: Timestamp,
        to: Timestamp,
    },
}

/// Each has its own topics and its own serial numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Config,
    Model,
    Samples,
}

/// What became of a push. A later one about the same push takes its place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub kind: Kind,
    /// The [`sha256`] of what the gateway received.
    pub push: String,
    /// Absent if the push could not be trusted or read.
    pub serial: Option<u64>,
    /// The next push of this kind must have a higher one.
    pub last_serial: Option<u64>,
    pub state: State,
    /// Why it was refused or rolled back, or what came of it.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    OnTrial,
    Applied,
    Refused,
    RolledBack,
}

/// An operator's public key, as the second line of a minisign `.pub` file has it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Key {
    pub text: String,
    key: PublicKey,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("it has {0} bytes, and the limit is {MAX_BYTES}")]
    TooLarge(usize),
    #[error("it is not signed")]
    Unsigned,
    #[error("it is signed with a key that is not in remote.keys")]
    UnknownKey,
    #[error("it was altered after it was signed")]
    Altered,
    #[error("this release does not understand it: {0}")]
    Unreadable(String),
    #[error("it is meant for site {0}")]
    OtherSite(String),
    #[error("it is a {0} push, on the topic of another kind")]
    OtherKind(Kind),
}

impl Push {
    /// `sign` gives the text of a minisign signature.
    pub fn seal<E>(&self, sign: impl FnOnce(&[u8]) -> Result<String, E>) -> Result<Vec<u8>, E> {
        let json = serde_json::to_vec(self).expect("a push holds nothing that JSON cannot");
        Ok([sign(&json)?.trim_end().as_bytes(), b"\n", &json].concat())
    }

    /// Nothing is parsed until the signature has held. Also gives the key that signed.
    pub fn open<'k>(
        payload: &[u8],
        keys: &'k [Key],
        site: &str,
        kind: Kind,
    ) -> Result<(Self, &'k Key), Refusal> {
        if payload.len() > MAX_BYTES {
            return Err(Refusal::TooLarge(payload.len()));
        }
        let json = payload.splitn(SIGNATURE_LINES + 1, |&byte| byte == b'\n').nth(SIGNATURE_LINES);
        let json = json.filter(|_| payload.starts_with(b"untrusted comment:"));
        let json = json.ok_or(Refusal::Unsigned)?;
        let signature = String::from_utf8_lossy(&payload[..payload.len() - json.len()]);
        let signature = Signature::decode(&signature).map_err(|_| Refusal::Altered)?;
        let mut verdicts = keys.iter().map(|key| (key, key.key.verify(json, &signature, false)));
        let (key, verdict) = verdicts
            .find(|(_, verdict)| !matches!(verdict, Err(Error::UnexpectedKeyId)))
            .ok_or(Refusal::UnknownKey)?;
        verdict.map_err(|_| Refusal::Altered)?;
        match serde_json::from_slice::<Self>(json) {
            Err(error) => Err(Refusal::Unreadable(error.to_string())),
            Ok(push) if push.format != FORMAT => {
                Err(Refusal::Unreadable(format!("it has format {}", push.format)))
            }
            Ok(push) if push.site != site => Err(Refusal::OtherSite(push.site)),
            Ok(push) if push.order.kind() != kind => Err(Refusal::OtherKind(push.order.kind())),
            Ok(push) => Ok((push, key)),
        }
    }
}

impl Order {
    pub fn kind(&self) -> Kind {
        match self {
            Order::Config { .. } => Kind::Config,
            Order::Model { .. } => Kind::Model,
            Order::Samples { .. } => Kind::Samples,
        }
    }
}

impl Kind {
    pub const ALL: [Kind; 3] = [Kind::Config, Kind::Model, Kind::Samples];

    pub fn topic(self, prefix: &str, site: &str) -> String {
        format!("{prefix}/{site}/push/{self}")
    }

    pub fn receipt_topic(self, prefix: &str, site: &str) -> String {
        format!("{prefix}/{site}/receipt/{self}")
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Config => "config",
            Kind::Model => "model",
            Kind::Samples => "samples",
        })
    }
}

/// The state and the reason.
impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.state {
            State::OnTrial => "on trial",
            State::Applied => "applied",
            State::Refused => "refused",
            State::RolledBack => "rolled back",
        })?;
        self.reason.iter().try_for_each(|reason| write!(f, ": {reason}"))
    }
}

impl TryFrom<String> for Key {
    type Error = &'static str;

    /// The whole file may have been pasted.
    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim().lines().last().unwrap_or_default().trim();
        let key = PublicKey::from_base64(text)
            .map_err(|_| "expected a public key, as `spillwatch keygen` prints it")?;
        Ok(Self { text: text.into(), key })
    }
}

pub fn model_file_topic(prefix: &str, site: &str) -> String {
    format!("{prefix}/{site}/push/model-file")
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
