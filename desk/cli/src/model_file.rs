//! Writes a model's file, and nothing else's.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::ensure;

/// A slip such as `--out runs/*.csv` must not cost a recording. `is_model` is shown a file's start.
pub fn check_replaceable(path: &Path, is_model: fn(&[u8]) -> bool) -> anyhow::Result<()> {
    let Ok(existing) = path.metadata() else { return Ok(()) };
    ensure!(existing.is_file(), "it is not a regular file");
    let mut start = Vec::new();
    File::open(path)?.take(64).read_to_end(&mut start)?;
    ensure!(
        start.is_empty() || is_model(&start),
        "it holds something other than a model of this kind; choose another name, or remove it first"
    );
    Ok(())
}

/// A gateway that reads the file meanwhile, or after a power cut, finds the old model or the new.
pub fn save(bytes: &[u8], path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    File::open(folder)?.sync_all()
}
