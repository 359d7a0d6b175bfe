//! The table of watts and seconds from which battery life is reckoned. `configs/figures.toml` is built in.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, ensure};
use toml::{Table, Value};

use super::{leaves, parse_toml, read_text, suggestion};

const BUILT_IN: &str = include_str!("../../../../configs/figures.toml");
const BASES: [&str; 2] = ["source", "assumed"];

#[derive(Clone)]
pub struct Figure {
    pub value: f64,
    /// `source`, `assumed` or `yours`, and the words that go with it.
    pub basis: (&'static str, String),
}

#[derive(Clone)]
pub struct Figures(BTreeMap<String, Figure>);

impl Figures {
    /// A file of the user's own is laid over the built-in table, and can give plain numbers.
    pub fn read(own: Option<&Path>) -> anyhow::Result<Self> {
        let mut figures = Self(entries(&BUILT_IN.parse()?)?);
        if let Some(path) = own {
            let own = entries(&parse_toml(path, &read_text(path)?)?);
            let laid =
                own.and_then(|own| own.into_iter().try_for_each(|(key, it)| figures.set(&key, it)));
            laid.with_context(|| path.display().to_string())?;
        }
        Ok(figures)
    }

    pub fn set(&mut self, key: &str, figure: Figure) -> anyhow::Result<()> {
        let keys = Vec::from_iter(self.0.keys().map(String::as_str));
        ensure!(keys.contains(&key), "{key}: there is no such figure. {}", suggestion(key, &keys));
        let (range, words) = match key {
            "conversion" => (0.1..=1.0, "a share from 0.1 to 1"),
            "node.backlog_samples" => (100.0..=1e6, "100 to a million"),
            _ => (0.0..=600.0, "0 to 600"),
        };
        ensure!(range.contains(&figure.value), "{key}: expected {words}");
        self.0.insert(key.into(), figure);
        Ok(())
    }

    /// # Panics
    /// If the built-in table has no such key.
    pub fn get(&self, key: &str) -> &Figure {
        &self.0[key]
    }

    pub fn boards(&self) -> Vec<&str> {
        let boards =
            self.0.keys().filter_map(|key| key.strip_prefix("boards.")?.strip_suffix(".boot_s"));
        boards.collect()
    }
}

fn entries(table: &Table) -> anyhow::Result<BTreeMap<String, Figure>> {
    let (all, mut figures) = (leaves(table), BTreeMap::new());
    let is_note = |path: &[&str]| path.last().is_some_and(|last| BASES.contains(last));
    for (path, value) in all.iter().filter(|(path, _)| !is_note(path)) {
        let path = path.strip_suffix(&["value"]).unwrap_or(path);
        let note = |basis: &'static str| {
            let (_, text) = all.iter().find(|(its, _)| its.strip_suffix(&[basis]) == Some(path))?;
            Some((basis, text.as_str()?.to_owned()))
        };
        let (key, basis) = (path.join("."), BASES.into_iter().find_map(note));
        let value = Value::clone(value)
            .try_into()
            .ok()
            .with_context(|| format!("{key}: expected a number"))?;
        figures.insert(key, Figure { value, basis: basis.unwrap_or(("yours", String::new())) });
    }
    Ok(figures)
}
