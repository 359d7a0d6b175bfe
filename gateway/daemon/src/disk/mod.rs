//! The data folder: its lock, its format version, and the two parts of the store.

mod files;
mod generations;
mod table;

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use spillwatch_engine::store::{Shelf, Store};

use files::Folder;
use table::Sled;

/// What an empty store sets aside of its cap.
pub const RESERVED_BYTES: u64 = files::RESERVED_BYTES + table::room_for(0);

const FORMAT: u32 = 1;
/// An `export` holds the lock for a moment, and a daemon that is stopping for a little longer.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

/// A data folder that no other process is writing.
pub struct DataDir {
    path: PathBuf,
    /// Absent if the disk is too full or too broken even to make the folder.
    _lock: Option<File>,
}

impl DataDir {
    pub fn claim(path: &Path) -> anyhow::Result<Self> {
        let named = || format!("data_dir: {}", path.display());
        match DirBuilder::new().recursive(true).mode(0o750).create(path) {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::StorageFull | ErrorKind::ReadOnlyFilesystem
                ) =>
            {
                return Ok(Self { path: path.into(), _lock: None });
            }
            made => made.with_context(named)?,
        }
        let owner = path.join("format").metadata().map_or(0, |format| format.uid());
        ensure!(
            owner == 0 || !nix::unistd::geteuid().is_root(),
            "the store belongs to user {owner}, who could not use files that root adds. Put sudo -u '#{owner}' in front"
        );
        let lock = File::open(path).with_context(named)?;
        let started = Instant::now();
        while let Err(error) = lock.try_lock() {
            match error {
                TryLockError::Error(error) => return Err(error).with_context(named),
                _ if started.elapsed() > LOCK_PATIENCE => {
                    bail!("another gateway is running on {}", path.display())
                }
                _ => std::thread::sleep(Duration::from_millis(50)),
            }
        }
        if !has_our_format(path)? {
            // On a disk that cannot be written, the store itself says so.
            let _ =
                File::create(path.join("format")).and_then(|mut file| writeln!(file, "{FORMAT}"));
        }
        Ok(Self { path: path.into(), _lock: Some(lock) })
    }

    pub fn open_store(&self) -> anyhow::Result<Store> {
        let table = Sled::open(&self.path);
        Store::open(Box::new(table), Box::new(Folder::new(&self.path)))
            .context("cannot read the store")
    }
}

/// The samples alone, which can be read whether or not the daemon is running.
pub fn read_shelf(path: &Path) -> anyhow::Result<Shelf> {
    ensure!(path.exists(), "there is no store at {}: the gateway has not run yet", path.display());
    has_our_format(path)?;
    Shelf::open(Box::new(Folder::new(path)))
        .with_context(|| format!("cannot read {}", path.display()))
}

/// The whole store as it stands, read from a copy so that nothing in it is touched.
pub fn read_store(path: &Path) -> anyhow::Result<Store> {
    Store::open(Box::new(Sled::copy_of(path)?), Box::new(Folder::new(path)))
        .context("cannot read the store")
}

/// False for a new store. One from a later release is an error.
pub fn has_our_format(path: &Path) -> anyhow::Result<bool> {
    let text = match fs::read(path.join("format")) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        text => text.with_context(|| format!("cannot read {}/format", path.display()))?,
    };
    let format = String::from_utf8_lossy(&text).trim().parse::<u32>().ok();
    if let Some(later) = format.filter(|&format| format > FORMAT) {
        let path = path.display();
        bail!(
            "the store at {path} has format {later}, and this release reads up to {FORMAT}. It was left untouched"
        );
    }
    Ok(format == Some(FORMAT))
}
