//! A spare copy of the undelivered incidents, outside the table, in room that is reserved on the disk.
//!
//! It carries them through a damaged table and a full disk. It is written before the commit that it belongs to, so it
//! also remembers the id of an incident whose raising must be done again after a power cut.

use std::io;

use spillwatch_messages::Id;

use super::{Files, Revision, on_disk, record};

const FILE: &str = "alerts";
const REVISION: u8 = b'R';

#[derive(Default)]
pub(super) struct Journal {
    written: u64,
    unwritten: Vec<u8>,
    reserved: Option<u64>,
}

impl Journal {
    pub fn read(files: &dyn Files) -> (Self, Vec<(Id, Revision)>) {
        let bytes = files.read(FILE).unwrap_or_default();
        let entries =
            record::parse(&bytes).filter_map(|(_, payload)| record::decode(&payload)).collect();
        (Self { written: bytes.len() as u64, ..Self::default() }, entries)
    }

    pub fn add(&mut self, id: Id, revision: &Revision) {
        self.unwritten.extend(record::frame(REVISION, &record::encode(&(id, revision))));
    }

    pub fn bytes(&self) -> u64 {
        on_disk(self.written + self.unwritten.len() as u64).max(self.reserved.unwrap_or(0))
    }

    pub fn write(&mut self, files: &mut dyn Files) -> io::Result<()> {
        if !self.unwritten.is_empty() {
            files.append(FILE, &self.unwritten)?;
            files.sync()?;
            self.written += std::mem::take(&mut self.unwritten).len() as u64;
        }
        self.reserved = self.reserved.or_else(|| files.reserve(FILE).ok());
        Ok(())
    }

    pub fn clear(&mut self, files: &mut dyn Files) -> io::Result<()> {
        if self.written > 0 || !self.unwritten.is_empty() {
            self.unwritten.clear();
            files.remove(FILE)?;
            *self = Self::default();
        }
        self.write(files)
    }
}
