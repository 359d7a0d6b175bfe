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
    /// What it takes on disk now.
    fn bytes(&self) -> u64;
    /// The most that it can come to take with its present contents.
    fn room(&self) -> u64;
    /// What was wrong with it when it was opened.
    fn damage(&self) -> Option<String>;
}

/// Files in one folder. All but one only grow, and are deleted whole.
pub trait Files {
    /// Each file's name and size.
    fn list(&self) -> io::Result<Vec<(String, u64)>>;
    /// Gives nothing for a file that does not exist.
    fn read(&self, name: &str) -> io::Result<Vec<u8>>;
    fn append(&mut self, name: &str, bytes: &[u8]) -> io::Result<()>;
    /// Writes in place, where only the owner can read it. Once it returns, the bytes survive a power cut.
    fn overwrite(&mut self, name: &str, offset: u64, bytes: &[u8]) -> io::Result<()>;
    fn remove(&mut self, name: &str) -> io::Result<()>;
    /// Once it returns, all that was appended survives a power cut.
    fn sync(&mut self) -> io::Result<()>;
    /// Sets some room aside, so that the file can grow on a full disk, and says how much.
    fn reserve(&mut self, name: &str) -> io::Result<u64>;
    fn free_bytes(&self) -> u64;
}
