//! What a configuration is made of: the local file, a pushed one and pushed models. The last good set is kept in the
//! data folder, apart from the store, so that the gateway can start whatever becomes of either.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};
use spillwatch_messages::push::sha256;

/// Twice, in case the card damages one.
const COPIES: [&str; 2] = ["config.a", "config.b"];
const MODEL_EXTENSION: &str = "model";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layers {
    /// Of the local file, from the root.
    pub path: PathBuf,
    pub local: String,
    pub pushed: Option<PushedFile>,
    /// By node. The site's is under the empty name.
    pub models: BTreeMap<String, PushedModel>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PushedFile {
    pub serial: u64,
    pub toml: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PushedModel {
    pub serial: u64,
    sha256: String,
}

impl Layers {
    /// `None` if none have been kept.
    pub fn last_good(data_dir: &Path) -> anyhow::Result<Option<Self>> {
        let copies = COPIES.map(|name| fs::read_to_string(folder(data_dir).join(name)));
        let sound = copies.iter().flatten().find_map(|text| {
            let (digest, json) = text.split_once('\n')?;
            serde_json::from_str(json).ok().filter(|_| digest == sha256(json.as_bytes()))
        });
        match (sound, &copies[0]) {
            (Some(layers), _) => Ok(Some(layers)),
            (None, Err(error)) if error.kind() == ErrorKind::NotFound => Ok(None),
            (None, Err(error)) => bail!("{}: {error}", folder(data_dir).display()),
            (None, Ok(_)) => bail!("{}: its files are damaged", folder(data_dir).display()),
        }
    }

    /// Writes only what differs, so a start spares the card, and mends a damaged copy.
    pub fn keep(&self, data_dir: &Path) -> anyhow::Result<()> {
        let json = serde_json::to_string(self)?;
        let text = format!("{}\n{json}", sha256(json.as_bytes()));
        for path in COPIES.map(|name| folder(data_dir).join(name)) {
            if fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
                replace(&path, text.as_bytes()).with_context(|| path.display().to_string())?;
            }
        }
        self.sweep(data_dir);
        Ok(())
    }

    /// Deletes the models that these layers do not name, and what a power cut left half written.
    pub fn sweep(&self, data_dir: &Path) {
        let named = self.models.values().map(|model| model.path(data_dir));
        let named = Vec::from_iter(named.chain(COPIES.map(|name| folder(data_dir).join(name))));
        let files = fs::read_dir(folder(data_dir)).into_iter().flatten().flatten();
        for unused in files.map(|file| file.path()).filter(|path| !named.contains(path)) {
            let _ = fs::remove_file(unused);
        }
    }

    pub fn without_pushes(self) -> Self {
        Self { path: self.path, local: self.local, ..Self::default() }
    }
}

impl PushedModel {
    pub fn store(serial: u64, bytes: &[u8], data_dir: &Path) -> anyhow::Result<Self> {
        let model = Self { serial, sha256: sha256(bytes) };
        replace(&model.path(data_dir), bytes).context("the model cannot be stored")?;
        Ok(model)
    }

    pub fn path(&self, data_dir: &Path) -> PathBuf {
        folder(data_dir).join(&self.sha256).with_extension(MODEL_EXTENSION)
    }
}

fn folder(data_dir: &Path) -> PathBuf {
    data_dir.join("in-force")
}

/// After a power cut the file is the old one or the new one. Only its owner can read it, since it may hold a secret.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    // The folder itself may be new.
    path.ancestors().skip(1).take(2).try_for_each(|folder| fs::File::open(folder)?.sync_all())
}
