//! Files that hold one number each.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use nix::fcntl::OFlag;
use nix::sys::statfs::{SYSFS_MAGIC, statfs};

pub fn read(path: &Path) -> Result<i64, String> {
    let name = path.display();
    let text = fs::read_to_string(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    let text = text.trim();
    text.parse().map_err(|_| format!("{name} holds {text:?}, which is not a whole number"))
}

pub fn write(path: &Path, number: i64) -> Result<(), String> {
    File::options()
        .write(true)
        .truncate(true)
        // Or a FIFO with no reader would stop the whole daemon.
        .custom_flags(OFlag::O_NONBLOCK.bits())
        .open(path)
        // In one piece, because the kernel takes each write as a value.
        .and_then(|mut file| file.write_all(format!("{number}\n").as_bytes()))
        .map_err(|error| format!("cannot write to {}: {error}", path.display()))
}

/// Whether the kernel is behind the path. An ordinary file does not change by itself.
pub fn is_live(path: &Path) -> bool {
    statfs(path).is_ok_and(|mount| mount.filesystem_type() == SYSFS_MAGIC)
}
