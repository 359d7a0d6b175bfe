//! Finds the logs that some paths stand for.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::Error;

const EXTENSIONS: [&str; 4] = ["csv", "tsv", "txt", "par"];

/// The files among `paths` and the logs anywhere below the folders, sorted and each once.
pub fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        let visible = |entry: &DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in WalkDir::new(path).follow_links(true).into_iter().filter_entry(visible) {
            let entry = entry.map_err(|error| unreadable(path, error))?;
            if !entry.file_type().is_dir() && (entry.depth() == 0 || is_log(entry.path())) {
                files.push(entry.into_path());
            }
        }
        if files.len() == before {
            return Err(Error::EmptyFolder(path.clone()));
        }
    }
    files.sort();
    files.dedup();
    Ok(files)
}

fn unreadable(root: &Path, error: walkdir::Error) -> Error {
    let path = error.path().unwrap_or(root).to_owned();
    let cause =
        error.into_io_error().unwrap_or_else(|| std::io::Error::other("its links form a loop"));
    Error::Path { path, cause }
}

fn is_log(path: &Path) -> bool {
    let is =
        |part: Option<&std::ffi::OsStr>, name| part.is_some_and(|p| p.eq_ignore_ascii_case(name));
    EXTENSIONS.iter().any(|extension| is(path.extension(), extension))
        && !is(path.file_stem(), &"readme")
}
