//! Which logs have been read, and how far. It is stored with the rows.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use spillwatch_recordings::Bookmark;
use wildmatch::WildMatch;

use super::Folder;

pub(super) static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

/// A file as it stands in the folder.
#[derive(Clone)]
pub(super) struct Listed {
    pub path: PathBuf,
    pub name: u32,
    pub inode: u64,
    pub modified_ms: i64,
    /// Changes whenever the file does, and not when it is renamed.
    pub stamp: u32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// The last one is being read.
    pub logs: Vec<Log>,
    pub bookmark: Option<Bookmark>,
}

/// A log is known by its first rows and by its name or inode, so one that is renamed, copied over or saved again is
/// not read twice, and a name that is used again is not skipped.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Log {
    pub id: u32,
    pub head: u32,
    pub name: u32,
    pub inode: u64,
    /// Of the file when it was last read to its end.
    pub stamp: Option<u32>,
    pub rows: u32,
}

impl Listed {
    pub fn of(path: PathBuf) -> io::Result<Self> {
        let file = path.metadata()?;
        if !file.is_file() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let stamp = [file.ino(), file.size(), file.mtime() as u64, file.mtime_nsec() as u64]
            .map(u64::to_le_bytes);
        Ok(Self {
            name: CRC.checksum(path.file_name().unwrap_or_default().as_bytes()),
            inode: file.ino(),
            modified_ms: crate::clock::wall_ms(file.modified()?),
            stamp: CRC.checksum(stamp.as_flattened()),
            path,
        })
    }

    /// The folder's logs, the last written last.
    pub fn all(folder: &Folder) -> io::Result<Vec<Self>> {
        let pattern = WildMatch::new_case_insensitive(&folder.files);
        // Editors and copying tools keep their working files under such names.
        let is_log = |name: &OsString| {
            !name.as_bytes().starts_with(b".") && pattern.matches(&name.to_string_lossy())
        };
        let entries =
            std::fs::read_dir(&folder.path)?.flatten().filter(|entry| is_log(&entry.file_name()));
        let mut files: Vec<Self> = entries.flat_map(|entry| Self::of(entry.path())).collect();
        files.sort_by(|a, b| (a.modified_ms, &a.path).cmp(&(b.modified_ms, &b.path)));
        Ok(files)
    }

    /// The id that this file gets as a new log.
    pub fn id(&self, head: u32) -> u32 {
        self.name ^ head
    }
}

impl Log {
    pub fn is_in(&self, file: &Listed) -> bool {
        self.name == file.name || self.inode == file.inode
    }
}

impl Ledger {
    pub fn has_read(&self, file: &Listed) -> bool {
        self.logs.iter().any(|log| log.stamp == Some(file.stamp))
    }

    /// Forgets the logs that are gone, except the one being read.
    pub fn prune(&mut self, files: &[Listed]) {
        let current = self.logs.pop();
        self.logs.retain(|log| files.iter().any(|file| log.is_in(file)));
        self.logs.extend(current);
    }

    /// Makes the log in this file, which has `rows` rows, the one being read.
    pub fn turn_to(&mut self, file: &Listed, head: u32, rows: u32) {
        let known = self.logs.iter().position(|log| log.head == head && log.is_in(file));
        let (id, rows) = match known.map(|index| self.logs.remove(index)) {
            Some(log) if log.rows <= rows => (log.id, log.rows),
            // It starts the same and is shorter, so its writer has begun again.
            Some(log) => (log.id.wrapping_add(1), 0),
            None => (file.id(head), 0),
        };
        self.logs.retain(|log| log.name != file.name || log.inode != file.inode);
        self.logs.push(Log { id, head, name: file.name, inode: file.inode, stamp: None, rows });
        self.bookmark = None;
    }
}
