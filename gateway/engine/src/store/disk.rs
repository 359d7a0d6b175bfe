//! All that the store asks of a disk. The daemon gives it sled and a folder; tests give it memory that forgets.

use std::collections::BTreeMap;
use std::io;

/// New values by key. `None` removes the key.
pub type Changes = BTreeMap<String, Option<Vec<u8>>>;

/// Small values under ordered keys.
pub trait Table {
    /// The first entry whose key is `from` or sorts after it.
    fn first_from(&self, from: &str) -> io::Result<Option<(String, Vec<u8>)>>;
    /// Applies all the changes or none. Once it returns, they survive a power cut.
    fn commit(&mut self, changes: &Changes) -> io::Result<()>;
    fn bytes(&self) -> u64;
}

/// Files that only grow, and are deleted whole.
pub trait Files {
    /// Each file's name and size.
    fn list(&self) -> io::Result<Vec<(String, u64)>>;
    /// Gives nothing for a file that does not exist.
    fn read(&self, name: &str) -> io::Result<Vec<u8>>;
    fn append(&mut self, name: &str, bytes: &[u8]) -> io::Result<()>;
    fn remove(&mut self, name: &str) -> io::Result<()>;
    /// Once it returns, all that was appended survives a power cut.
    fn sync(&mut self) -> io::Result<()>;
}
