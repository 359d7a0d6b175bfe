//! The folder that is written. Only its owner can read it, and nothing that someone has edited is written over.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use spillwatch_daemon::{Secret, read_text};
use spillwatch_messages::push::sha256;
use spillwatch_station::random_hex;
use tempfile::NamedTempFile;

/// The digest of each generated file as it was last written.
const MANIFEST: &str = ".written.json";

pub struct Folder {
    root: PathBuf,
    digests: BTreeMap<String, String>,
    /// Keys come first, so that no file ever names one that is not there.
    secrets: Vec<(String, Vec<u8>)>,
    files: Vec<(String, Vec<u8>)>,
}

pub fn heading(source: &str) -> String {
    format!(
        "# Written by `spillwatch provision`. To change it, edit {source} and run that again.\n\n"
    )
}

impl Folder {
    pub fn open(root: &Path) -> Result<Self> {
        let manifest = root.join(MANIFEST);
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&manifest)?)?);
        let digests = if manifest.exists() {
            read().with_context(|| manifest.display().to_string())?
        } else {
            BTreeMap::new()
        };
        Ok(Self { root: root.into(), digests, secrets: Vec::new(), files: Vec::new() })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// The text of a file that users write. One that is not there is empty.
    pub fn text(&self, name: &str) -> Result<String> {
        if self.path(name).exists() { read_text(&self.path(name)) } else { Ok(String::new()) }
    }

    /// A file that is begun here, and then the user's.
    pub fn once(&mut self, name: &str, begin: impl FnOnce() -> String) -> Result<String> {
        if self.path(name).exists() {
            return self.text(name);
        }
        let text = begin();
        self.files.push((name.into(), text.clone().into()));
        Ok(text)
    }

    /// The one that is there, or else 128 new bits.
    pub fn secret(&mut self, name: &str) -> Result<String> {
        let file = self.path(name);
        if !file.exists() {
            let secret = random_hex(16);
            self.secrets.push((name.into(), format!("{secret}\n").into()));
            return Ok(secret);
        }
        let secret = Secret::File { file: file.clone() }.reveal(&file.display().to_string())?;
        ensure!(!secret.is_empty(), "{} is empty. Remove it to get a new secret", file.display());
        self.secrets.push((name.into(), fs::read(file)?));
        Ok(secret)
    }

    pub fn is_edited(&self, name: &str) -> bool {
        fs::read(self.path(name)).is_ok_and(|bytes| self.digests.get(name) != Some(&sha256(&bytes)))
    }

    pub fn generate(&mut self, name: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        let (bytes, path) = (bytes.into(), self.path(name));
        ensure!(
            !self.is_edited(name) || fs::read(&path)? == bytes,
            "{} has been edited. Carry the change over to where the file comes from, and remove it",
            path.display()
        );
        self.digests.insert(name.into(), sha256(&bytes));
        self.replace(name, bytes);
        Ok(())
    }

    /// For a file that has been read, so that whatever was edited in it is kept.
    pub fn replace(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.files.push((name.into(), bytes.into()));
    }

    pub fn write(self) -> Result<()> {
        let manifest = (MANIFEST.to_owned(), serde_json::to_vec_pretty(&self.digests)?);
        for (name, bytes) in self.secrets.iter().chain(&self.files).chain([&manifest]) {
            let path = self.path(name);
            write_for_owner(&path, bytes)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(nix::unistd::syncfs(File::open(&self.root)?)?)
    }
}

fn write_for_owner(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|present| present == bytes) {
        return Ok(fs::set_permissions(path, Permissions::from_mode(0o600))?);
    }
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    // It is made with mode 600.
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    Ok(file.persist(path).map(drop)?)
}
