//! The table, seen through the changes that are not yet on disk. While the disk fails, this is where state lives.

use std::io;
use std::ops::Bound;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::record::{decode, encode};
use super::{Changes, Table};

pub(super) struct Index {
    table: Box<dyn Table>,
    changes: Changes,
}

impl Index {
    pub fn new(table: Box<dyn Table>) -> Self {
        Self { table, changes: Changes::new() }
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.first_from(key).filter(|(found, _)| found == key).and_then(|(_, value)| decode(&value))
    }

    /// The entries under a prefix, in order. A value that cannot be read is `None`.
    pub fn scan<T: DeserializeOwned>(
        &self,
        prefix: String,
    ) -> impl Iterator<Item = (String, Option<T>)> {
        let mut from = prefix.clone();
        std::iter::from_fn(move || {
            let (key, value) =
                self.first_from(&from).filter(|(key, _)| key.starts_with(&prefix))?;
            from = just_after(&key);
            Some((key, decode(&value)))
        })
    }

    pub fn put(&mut self, key: String, value: &impl Serialize) {
        self.changes.insert(key, Some(encode(value)));
    }

    /// Says whether the key was there.
    pub fn remove(&mut self, key: String) -> bool {
        let is_stored = matches!(self.table.first_from(&key), Ok(Some((found, _))) if found == key);
        let change =
            if is_stored { self.changes.insert(key, None) } else { self.changes.remove(&key) };
        change.map_or(is_stored, |value| value.is_some())
    }

    pub fn unsaved(&self) -> usize {
        self.changes.len()
    }

    pub fn bytes(&self) -> u64 {
        self.table.bytes()
    }

    pub fn room(&self) -> u64 {
        self.table.room()
    }

    pub fn commit(&mut self) -> io::Result<()> {
        if !self.changes.is_empty() {
            self.table.commit(&self.changes)?;
            self.changes.clear();
        }
        Ok(())
    }

    fn first_from(&self, from: &str) -> Option<(String, Vec<u8>)> {
        // A table that cannot be read must not stop what is in memory from being sent.
        let on_disk = |from: &str| self.table.first_from(from).ok().flatten();
        let stored = std::iter::successors(on_disk(from), |(key, _)| {
            self.changes.contains_key(key).then(|| on_disk(&just_after(key))).flatten()
        });
        let changed = self.changes.range::<str, _>((Bound::Included(from), Bound::Unbounded));
        let changed =
            changed.filter_map(|(key, value)| Some((key.clone(), value.clone()?))).take(1);
        stored.filter(|(key, _)| !self.changes.contains_key(key)).chain(changed).min()
    }
}

fn just_after(key: &str) -> String {
    format!("{key}\0")
}
