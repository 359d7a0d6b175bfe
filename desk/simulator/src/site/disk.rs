//! A disk in memory that forgets whatever was not synced, and can fill up or lose power in mid-write.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::rc::Rc;

use rand::RngExt;
use rand::rngs::StdRng;
use spillwatch_engine::store::{Changes, Files, Table};

const RESERVED: usize = 16 << 10;

/// Clones share one disk.
#[derive(Clone, Default)]
pub struct Disk(Rc<RefCell<Contents>>);

#[derive(Default)]
pub struct Contents {
    pub table: BTreeMap<String, Vec<u8>>,
    pub files: BTreeMap<String, File>,
    pub full: bool,
    pub read_only: bool,
    /// The power fails during the write that takes this to zero.
    pub writes_left: Option<u32>,
    /// A card that says that it has synced, and has not.
    pub ignores_syncs: bool,
}

#[derive(Default)]
pub struct File {
    pub bytes: Vec<u8>,
    synced: usize,
    reserved: usize,
}

impl Disk {
    pub fn contents(&self) -> RefMut<'_, Contents> {
        self.0.borrow_mut()
    }

    pub(super) fn has_lost_power(&self) -> bool {
        self.contents().writes_left == Some(0)
    }

    /// Of what was not synced, some reached the card, perhaps after a hole of zeros.
    pub(super) fn cut_power(&self, chance: &mut StdRng) {
        let mut contents = self.contents();
        contents.writes_left = None;
        for file in contents.files.values_mut() {
            file.bytes.truncate(chance.random_range(file.synced..=file.bytes.len()));
            if chance.random_bool(0.2) {
                let hole_end = chance.random_range(file.synced..=file.bytes.len());
                file.bytes[file.synced..hole_end].fill(0);
            }
            file.synced = file.bytes.len();
        }
    }

    /// The write in which the power fails still happens, but its caller never gets to act on that.
    fn write(&self, change: impl FnOnce(&mut Contents)) -> io::Result<()> {
        let mut contents = self.contents();
        if contents.read_only {
            return Err(ErrorKind::ReadOnlyFilesystem.into());
        }
        match &mut contents.writes_left {
            Some(0) => return Err(ErrorKind::BrokenPipe.into()),
            Some(left) => *left -= 1,
            None => {}
        }
        change(&mut contents);
        Ok(())
    }

    fn grow(&self, change: impl FnOnce(&mut Contents)) -> io::Result<()> {
        if self.contents().full {
            return Err(ErrorKind::StorageFull.into());
        }

        self.write(change)
    }
}

impl Table for Disk {
    fn first_from(&self, from: &str) -> io::Result<Option<(String, Vec<u8>)>> {
        Ok(self
            .contents()
            .table
            .range(from.to_owned()..)
            .next()
            .map(|(key, value)| (key.clone(), value.clone())))
    }

    fn commit(&mut self, changes: &Changes) -> io::Result<()> {
        self.grow(|contents| {
            for (key, value) in changes {
                match value {
                    Some(value) => contents.table.insert(key.clone(), value.clone()),
                    None => contents.table.remove(key),
                };
            }
        })
    }

    fn bytes(&self) -> u64 {
        self.contents().table.iter().map(|(key, value)| (key.len() + value.len()) as u64).sum()
    }

    fn room(&self) -> u64 {
        self.bytes()
    }

    fn damage(&self) -> Option<String> {
        None
    }
}

impl Files for Disk {
    fn list(&self) -> io::Result<Vec<(String, u64)>> {
        Ok(self
            .contents()
            .files
            .iter()
            .map(|(name, file)| (name.clone(), file.bytes.len() as u64))
            .collect())
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        Ok(self.contents().files.get(name).map(|file| file.bytes.clone()).unwrap_or_default())
    }

    fn append(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let append = |contents: &mut Contents| {
            contents.files.entry(name.into()).or_default().bytes.extend(bytes)
        };
        let fits = |file: &File| file.bytes.len() + bytes.len() <= file.reserved;
        if self.contents().files.get(name).is_some_and(fits) {
            self.write(append)
        } else {
            self.grow(append)
        }
    }

    fn overwrite(&mut self, name: &str, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let end = offset as usize + bytes.len();
        let overwrite = |contents: &mut Contents| {
            // The write in which the power fails gets only half done.
            let bytes = &bytes[..if contents.writes_left == Some(0) {
                bytes.len().min(200) / 2
            } else {
                bytes.len()
            }];
            let (file, end) =
                (contents.files.entry(name.into()).or_default(), offset as usize + bytes.len());
            file.bytes.resize(file.bytes.len().max(end), 0);
            file.bytes[offset as usize..end].copy_from_slice(bytes);
            file.synced = file.bytes.len();
        };
        let fits = self.contents().files.get(name).is_some_and(|file| end <= file.bytes.len());
        if fits { self.write(overwrite) } else { self.grow(overwrite) }
    }

    fn reserve(&mut self, name: &str) -> io::Result<u64> {
        self.grow(|contents| contents.files.entry(name.into()).or_default().reserved = RESERVED)?;
        Ok(RESERVED as u64)
    }

    fn free_bytes(&self) -> u64 {
        if self.contents().full { 0 } else { u64::MAX }
    }

    fn remove(&mut self, name: &str) -> io::Result<()> {
        self.write(|contents| drop(contents.files.remove(name)))
    }

    fn sync(&mut self) -> io::Result<()> {
        self.write(|contents| {
            if !contents.ignores_syncs {
                contents.files.values_mut().for_each(|file| file.synced = file.bytes.len());
            }
        })
    }
}
