//! The store's growing files, in one folder.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::fcntl::{FallocateFlags, fallocate};
use nix::sys::statvfs::statvfs;
use spillwatch_engine::store::Files;

/// Room for about a hundred incidents.
pub const RESERVED_BYTES: u64 = 256 << 10;

pub struct Folder {
    path: PathBuf,
    /// Until the first sync, a killed daemon's writes may still be only in the page cache.
    unsynced: Option<BTreeSet<PathBuf>>,
}

impl Folder {
    pub fn new(data_dir: &Path) -> Self {
        Self { path: data_dir.join("samples"), unsynced: None }
    }

    fn open(&mut self, name: &str) -> io::Result<File> {
        let path = self.path.join(name);
        if let Some(unsynced) = &mut self.unsynced {
            unsynced.extend((!path.exists()).then(|| self.path.clone()));
            unsynced.insert(path.clone());
        }
        fs::create_dir_all(&self.path)?;
        File::options().create(true).append(true).open(&path).map_err(|error| naming(&path, &error))
    }
}

impl Files for Folder {
    fn list(&self) -> io::Result<Vec<(String, u64)>> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            Ok((entry.file_name().to_string_lossy().into_owned(), entry.metadata()?.len()))
        };
        or_nothing(fs::read_dir(&self.path).and_then(|entries| entries.map(describe).collect()))
            .map_err(|error| naming(&self.path, &error))
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let path = self.path.join(name);
        or_nothing(fs::read(&path)).map_err(|error| naming(&path, &error))
    }

    fn append(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.open(name)?.write_all(bytes)
    }

    fn overwrite(&mut self, name: &str, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let (path, mut options) = (self.path.join(name), File::options());
        let mut write = || {
            fs::create_dir_all(&self.path)?;
            let file = options.create(true).write(true).mode(0o600).open(&path)?;
            let grows = file.metadata()?.len() < offset + bytes.len() as u64;
            file.write_all_at(bytes, offset)?;
            file.sync_data()?;
            if grows { File::open(&self.path)?.sync_all() } else { Ok(()) }
        };
        write().map_err(|error| naming(&path, &error))
    }

    fn remove(&mut self, name: &str) -> io::Result<()> {
        self.unsynced.iter_mut().for_each(|unsynced| unsynced.extend([self.path.clone()]));
        or_nothing(fs::remove_file(self.path.join(name)))
    }

    fn reserve(&mut self, name: &str) -> io::Result<u64> {
        fallocate(
            self.open(name)?,
            FallocateFlags::FALLOC_FL_KEEP_SIZE,
            0,
            RESERVED_BYTES.cast_signed(),
        )?;
        Ok(RESERVED_BYTES)
    }

    fn free_bytes(&self) -> u64 {
        statvfs(&self.path)
            .map_or(u64::MAX, |disk| disk.blocks_available().saturating_mul(disk.fragment_size()))
    }

    fn sync(&mut self) -> io::Result<()> {
        match self.unsynced.take() {
            Some(paths) => paths
                .iter()
                .try_for_each(|path| or_nothing(File::open(path).and_then(|f| f.sync_all())))?,
            None => {
                fs::create_dir_all(&self.path)?;
                nix::unistd::syncfs(File::open(&self.path)?)?;
            }
        }
        self.unsynced = Some(BTreeSet::new());
        Ok(())
    }
}

fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

fn or_nothing<T: Default>(result: io::Result<T>) -> io::Result<T> {
    result.or_else(
        |error| if error.kind() == ErrorKind::NotFound { Ok(T::default()) } else { Err(error) },
    )
}
