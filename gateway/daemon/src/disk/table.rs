//! The only module that knows sled, and what it takes to make sled safe.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use spillwatch_engine::store::{Changes, Table};

const CACHE_BYTES: u64 = 256 << 10;
/// The default wakes twice a second. The thread cannot be switched off, since it also frees old segments.
const FLUSH_EVERY_MS: u64 = 60_000;

pub struct Sled {
    path: PathBuf,
    db: sled::Db,
}

impl Sled {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let config = sled::Config::new()
            .path(path)
            .cache_capacity(CACHE_BYTES)
            .flush_every_ms(Some(FLUSH_EVERY_MS));
        Ok(Self {
            path: path.into(),
            db: config.open().with_context(|| format!("cannot open {}", path.display()))?,
        })
    }
}

impl Table for Sled {
    fn first_from(&self, from: &str) -> io::Result<Option<(String, Vec<u8>)>> {
        let entry = self.db.range(from..).next().transpose()?;
        Ok(entry.map(|(key, value)| (String::from_utf8_lossy(&key).into_owned(), value.to_vec())))
    }

    fn commit(&mut self, changes: &Changes) -> io::Result<()> {
        let mut batch = sled::Batch::default();
        for (key, value) in changes {
            match value {
                Some(value) => batch.insert(key.as_str(), value.as_slice()),
                None => batch.remove(key.as_str()),
            }
        }
        self.db.apply_batch(batch)?;
        // sled's flush is no fsync, and it never syncs its blob files.
        self.db.flush()?;
        Ok(nix::unistd::syncfs(File::open(&self.path)?)?)
    }

    fn bytes(&self) -> u64 {
        self.db.size_on_disk().unwrap_or(0)
    }
}
