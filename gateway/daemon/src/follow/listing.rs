//! The files of a followed folder, as they stand.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use wildmatch::WildMatch;

use super::Folder;

pub(super) static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

#[derive(Clone)]
pub(super) struct Listed {
    pub path: PathBuf,
    pub name: u32,
    pub inode: u64,
    pub modified_ms: i64,
    /// Changes whenever the file's contents or permissions do, and not when it is renamed.
    pub stamp: u32,
}

impl Listed {
    pub fn of(path: PathBuf) -> io::Result<Self> {
        let file = path.metadata()?;
        if !file.is_file() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let [seconds, nanoseconds] = [file.mtime(), file.mtime_nsec()].map(i64::cast_unsigned);
        let access = [file.mode(), file.uid(), file.gid()].map(u64::from);
        let stamp = [file.ino(), file.size(), seconds, nanoseconds].into_iter().chain(access);
        Ok(Self {
            name: CRC.checksum(path.file_name().unwrap_or_default().as_bytes()),
            inode: file.ino(),
            modified_ms: crate::clock::wall_ms(file.modified()?),
            stamp: CRC.checksum(&Vec::from_iter(stamp.flat_map(u64::to_le_bytes))),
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
}
