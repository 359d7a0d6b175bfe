//! What the operator asks for, checked as far as it can be away from the site.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use jiff::Timestamp;
use spillwatch_daemon::{check_pushed, read_text, valid_name};
use spillwatch_detect::{Model, ModelError};
use spillwatch_messages::push::{LONGEST_SAMPLE_RANGE, Order, sha256};

use super::Args;
use super::downlinks::whole_minutes;

/// With no `node`, a request is for all of them.
pub enum Request {
    Config { toml: String },
    Model { node: Option<String>, bytes: Vec<u8> },
    Samples { node: Option<String>, from: Timestamp, to: Timestamp },
    Maintenance { node: Option<String>, minutes: u8 },
    Rebaseline { node: Option<String> },
    Connect,
}

impl Request {
    /// `None` if nothing is to be sent.
    pub fn read(args: &Args) -> anyhow::Result<Option<Self>> {
        let node = args.node.clone();
        node.iter().try_for_each(|node| valid_name("--node", node))?;
        Ok(Some(if let Some(path) = &args.file {
            Self::file(path, node)?
        } else if let Some(&[from, to]) = args.samples.as_deref() {
            Self::samples(from, to, node)?
        } else if let Some(length) = args.maintenance {
            Self::maintenance(length.0, node)?
        } else if args.rebaseline {
            Self::Rebaseline { node }
        } else if args.connect {
            Self::Connect
        } else {
            return Ok(None);
        }))
    }

    /// `None` for what only LoRaWAN can carry.
    pub fn order(&self) -> Option<Order> {
        match self {
            Self::Config { toml } => Some(Order::Config { toml: toml.clone() }),
            Self::Model { node, bytes } => {
                Some(Order::Model { node: node.clone(), sha256: sha256(bytes) })
            }
            Self::Samples { node, from, to } => {
                Some(Order::Samples { node: node.clone(), from: *from, to: *to })
            }
            Self::Maintenance { .. } | Self::Rebaseline { .. } | Self::Connect => None,
        }
    }

    pub fn model_file(&self) -> Option<&[u8]> {
        if let Self::Model { bytes, .. } = self { Some(bytes) } else { None }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Config { .. } => "config",
            Self::Model { .. } => "model",
            Self::Samples { .. } => "samples",
            Self::Maintenance { .. } => "maintenance",
            Self::Rebaseline { .. } => "rebaseline",
            Self::Connect => "connect",
        }
    }

    fn file(path: &Path, node: Option<String>) -> anyhow::Result<Self> {
        let bytes = read_start(path).with_context(|| format!("cannot read {}", path.display()))?;
        match Model::from_bytes(&bytes) {
            Ok(_) => Ok(Self::Model { node, bytes }),
            Err(ModelError::NotAModel) => {
                let toml = read_text(path)?;
                check_pushed(path, &toml)?;
                ensure!(
                    node.is_none(),
                    "--node: settings name their own nodes, as in [nodes.inlet.detection]"
                );
                Ok(Self::Config { toml })
            }
            Err(error) => bail!("{}: {error}", path.display()),
        }
    }

    fn samples(from: Timestamp, to: Timestamp, node: Option<String>) -> anyhow::Result<Self> {
        ensure!(from < to, "--samples: FROM must come before TO");
        // In whole seconds, since "7 days ago" and "0 s ago" read the clock a moment apart.
        ensure!(
            to.duration_since(from).as_secs() <= LONGEST_SAMPLE_RANGE.as_secs(),
            "--samples: ask for {} days at most",
            LONGEST_SAMPLE_RANGE.as_hours() / 24
        );
        let to = from.checked_add(LONGEST_SAMPLE_RANGE).map_or(to, |latest| to.min(latest));
        Ok(Self::Samples { node, from, to })
    }

    fn maintenance(length: Duration, node: Option<String>) -> anyhow::Result<Self> {
        let minutes = whole_minutes(length).filter(|&minutes| minutes <= 60);
        let minutes = minutes.context("--maintenance: expected whole minutes, from 0 to 60")?;
        Ok(Self::Maintenance { node, minutes })
    }
}

/// Enough to hold any model.
fn read_start(path: &Path) -> anyhow::Result<Vec<u8>> {
    // A pipe would be empty when read again as text, and an empty file undoes every pushed setting.
    ensure!(path.metadata()?.is_file(), "it is not a regular file");
    let mut bytes = Vec::new();
    File::open(path)?.take(Model::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
