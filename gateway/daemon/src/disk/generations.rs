//! The folders of the table. Each is a whole database, `index-1`, `index-2` and so on, and the newest counts.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

const PREFIX: &str = "index-";
const SET_ASIDE: &str = "damaged-";
/// They count against the cap, so a card that keeps failing cannot be left to pile them up.
const MOST_SET_ASIDE: usize = 2;

pub struct Generation {
    pub path: PathBuf,
    number: u64,
}

impl Generation {
    pub fn newest(data_dir: &Path) -> Option<Self> {
        Self::all(data_dir, PREFIX).into_iter().rfind(|generation| !generation.flag().exists())
    }

    /// Clears away what a power cut left of older or unfinished ones.
    pub fn remove_others(data_dir: &Path, kept: Option<&Self>) {
        let others = Self::all(data_dir, PREFIX)
            .into_iter()
            .filter(|it| kept.is_none_or(|kept| kept.number != it.number));
        others.for_each(|generation| drop(generation.remove()));
    }

    /// A folder that does not count until it is finished.
    pub fn begin(data_dir: &Path) -> io::Result<Self> {
        let known = [PREFIX, SET_ASIDE].into_iter().flat_map(|prefix| Self::all(data_dir, prefix));
        let number = 1 + known.map(|generation| generation.number).max().unwrap_or(0);
        let next = Self { path: data_dir.join(format!("{PREFIX}{number}")), number };
        fs::create_dir_all(data_dir)?;
        File::create(next.flag())?;
        File::open(data_dir)?.sync_all()?;
        Ok(next)
    }

    pub fn finish(&self) -> io::Result<()> {
        self.sync()?;
        fs::remove_file(self.flag())?;
        self.sync()
    }

    /// The whole file system, since sled never syncs its blob files or its folder.
    pub fn sync(&self) -> io::Result<()> {
        Ok(nix::unistd::syncfs(File::open(&self.path)?)?)
    }

    pub fn remove(&self) -> io::Result<()> {
        if self.path.exists() {
            fs::remove_dir_all(&self.path)?;
        }
        fs::remove_file(self.flag())
    }

    pub fn aside(&self) -> PathBuf {
        self.path.with_file_name(format!("{SET_ASIDE}{}", self.number))
    }

    pub fn set_aside(&self, data_dir: &Path) -> io::Result<()> {
        fs::rename(&self.path, self.aside())?;
        Self::all(data_dir, SET_ASIDE)
            .iter()
            .rev()
            .skip(MOST_SET_ASIDE)
            .try_for_each(|old| fs::remove_dir_all(&old.path))
    }

    pub fn bytes_set_aside(data_dir: &Path) -> u64 {
        Self::all(data_dir, SET_ASIDE).iter().map(Self::bytes).sum()
    }

    pub fn bytes(&self) -> u64 {
        let files = walkdir::WalkDir::new(&self.path).into_iter().flatten();
        files.flat_map(|file| file.metadata()).map(|file| file.len().next_multiple_of(4096)).sum()
    }

    /// A copy elsewhere, since sled cannot even read a database without writing to it.
    pub fn copy_to(&self, folder: &Path) -> io::Result<()> {
        for entry in walkdir::WalkDir::new(&self.path).min_depth(1) {
            let entry = entry?;
            let copy =
                folder.join(entry.path().strip_prefix(&self.path).map_err(io::Error::other)?);
            if entry.file_type().is_dir() {
                fs::create_dir(copy)?;
            } else {
                io::copy(&mut File::open(entry.path())?, &mut File::create(copy)?)?;
            }
        }
        Ok(())
    }

    fn flag(&self) -> PathBuf {
        self.path.with_extension("unfinished")
    }

    /// Oldest first.
    fn all(data_dir: &Path, prefix: &str) -> Vec<Self> {
        let entries = fs::read_dir(data_dir).into_iter().flatten().flatten();
        let mut all = Vec::from_iter(entries.filter_map(|entry| {
            let number = entry.file_name().to_str()?.strip_prefix(prefix)?.parse().ok()?;
            Some(Self { path: entry.path(), number })
        }));
        all.sort_by_key(|generation| generation.number);
        all
    }
}
