//! Makes the configuration from its layers, and falls back on the last good ones when the local file is broken.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Context;
use toml::Table;

use super::layers::PushedFile;
use super::parse::{from_table, parse_toml, read_text};
use super::pushed::{Pushed, ensure_suits, leaves};
use super::{Config, Layers, default_data_dir};

const PUSHED_NAME: &str = "the pushed file";

impl Config {
    /// The local file as it now stands, under whatever has been pushed.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let local = Self::read(path)?;
        match Layers::last_good(&local.data_dir) {
            Ok(Some(kept)) => local.under(&kept),
            Ok(None) => Ok(local),
            Err(error) => {
                let problem = Some(format!("any pushed settings are left out: {error:#}"));
                Ok(Self { problem, ..local })
            }
        }
    }

    /// The local file alone.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        Self::parse(path, &read_text(path)?)
    }

    pub(super) fn parse(path: &Path, text: &str) -> anyhow::Result<Self> {
        let layers =
            Layers { path: std::path::absolute(path)?, local: text.into(), ..Layers::default() };
        let config = Self { path: path.into(), ..parse_toml(path, text)? };
        config.finish(layers).with_context(|| path.display().to_string())
    }

    /// Checked as far as that can be done away from the site.
    pub fn of_table(table: Table) -> anyhow::Result<Self> {
        from_table(table)?.finish(Layers::default())
    }

    /// For a local file that has `error`, which is returned if it never was any better.
    pub fn last_good(path: &Path, error: anyhow::Error) -> anyhow::Result<Self> {
        let kept = Layers::last_good(&data_dir_of_broken(path)).ok().flatten();
        let kept =
            kept.filter(|kept| std::path::absolute(path).is_ok_and(|path| path == kept.path));
        match kept.map(|kept| Self::parse(path, &kept.local)?.under(&kept)) {
            Some(Ok(config)) => Ok(Self { problem: Some(format!("{error:#}")), ..config }),
            _ => Err(error),
        }
    }

    /// This local file under the pushes among `layers`. They hold only while it names an operator's key.
    pub fn under(&self, layers: &Layers) -> anyhow::Result<Self> {
        let (path, local) = (self.layers.path.clone(), self.layers.local.clone());
        let mut layers = Layers { path, local, ..layers.clone() };
        if self.remote.keys.is_empty() {
            layers = layers.without_pushes();
        }
        let local: Table = layers.local.parse()?;
        let config = Self { path: self.path.clone(), ..pushed_in(&layers, &local)?.over(&local)? };
        config
            .finish(layers)
            .with_context(|| format!("{} under {PUSHED_NAME}", self.path.display()))
    }

    /// With a file that has just been pushed, in place of any earlier one. Also gives the keys that are pushed no more.
    pub fn with_pushed(&self, serial: u64, toml: &str) -> anyhow::Result<(Self, Vec<String>)> {
        let local: Table = self.layers.local.parse()?;
        let (mut pushed, earlier) =
            (Pushed::parse(Path::new(PUSHED_NAME), toml)?, pushed_in(&self.layers, &local)?);
        pushed.keep_the_way_of(&earlier);
        ensure_suits(&mut pushed, &local)?;
        let keys = |pushed: &Pushed| {
            BTreeSet::from_iter(leaves(&pushed.0).iter().map(|(path, _)| path.join(".")))
        };
        let file = Some(PushedFile { serial, toml: pushed.0.to_string() });
        let config = self.under(&Layers { pushed: file, ..self.layers.clone() })?;
        Ok((config, keys(&earlier).difference(&keys(&pushed)).cloned().collect()))
    }

    pub(super) fn finish(mut self, layers: Layers) -> anyhow::Result<Self> {
        self.nodes.retain(|_, node| node.enabled != Some(false));
        self.anchor_paths(layers.path.parent().unwrap_or(&layers.path));
        for (name, model) in &layers.models {
            let path = model.path(&self.data_dir);
            let own = self.nodes.get_mut(name).map(|node| &mut node.detection);
            let detection = if name.is_empty() { Some(&mut self.detection) } else { own };
            if let Some(detection) = detection.filter(|_| path.exists()) {
                detection.model = Some(path);
            }
        }
        self.layers = layers;
        self.validate()?;
        Ok(self)
    }
}

/// What of the pushed file applies to this local one.
pub(super) fn pushed_in(layers: &Layers, local: &Table) -> anyhow::Result<Pushed> {
    let text = layers.pushed.as_ref().map_or("", |file| &file.toml);
    let mut pushed = Pushed::parse(Path::new(PUSHED_NAME), text)?;
    pushed.prune(local);
    Ok(pushed)
}

/// Line by line, since the file as a whole may be no TOML.
fn data_dir_of_broken(path: &Path) -> PathBuf {
    let text = read_text(path).unwrap_or_default();
    let named =
        |line: &str| Some(PathBuf::from(line.parse::<Table>().ok()?.get("data_dir")?.as_str()?));
    path.parent()
        .unwrap_or(path)
        .join(text.lines().find_map(named).unwrap_or_else(default_data_dir))
}
