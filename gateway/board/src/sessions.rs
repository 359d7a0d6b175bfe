//! Who is logged in, by the records of systemd-logind.

use std::fs::{self, DirEntry};
use std::path::Path;

/// A person at a terminal. Root's sessions are the early ones.
const CLASSES: [&str; 4] = ["user", "user-early", "user-light", "user-early-light"];

/// The user of a live login session in `sessions`, which is `/run/systemd/sessions`.
pub fn logged_in(sessions: &Path) -> Option<String> {
    let entries = fs::read_dir(sessions).ok()?.flatten();
    let records = entries.filter(is_record).flat_map(|entry| fs::read(entry.path()));
    records.filter_map(|record| live_user(&String::from_utf8_lossy(&record))).min()
}

/// Beside the records are hidden drafts, and FIFOs that would block a reader.
fn is_record(entry: &DirEntry) -> bool {
    let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
    !is_hidden && entry.file_type().is_ok_and(|kind| kind.is_file())
}

fn live_user(record: &str) -> Option<String> {
    let field = |key| record.lines().find_map(|line| line.strip_prefix(key));
    let is_live = CLASSES.contains(&field("CLASS=")?) && field("STATE=")? != "closing";
    field("USER=").filter(|_| is_live).map(|user| user.trim_matches('"').into())
}
