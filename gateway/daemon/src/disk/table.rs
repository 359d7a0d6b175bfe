//! The only module that knows sled, and what it takes to make sled safe.
//!
//! sled has no size limit, is unusable after one failed write, and on damage may panic or silently go back in time.
//! One remedy serves for all: copy what can be read into a new database, and leave the old one.

use std::ffi::c_ulong;
use std::fs::{self, File};
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use nix::sys::prctl::set_timerslack;
use spillwatch_engine::store::{Changes, Table};
use tempfile::TempDir;

use super::generations::Generation;

const CACHE_BYTES: u64 = 256 << 10;
/// A key in the database and a file beside it. A database with fewer commits than its file says has lost some.
const COMMITS: &str = "commits";
/// Always in memory, so it can be written when the card cannot.
const SCRATCH: &str = "/dev/shm";
const ENTRIES_A_BATCH: usize = 256;
/// sled's seven threads each look for work every second, although work also wakes them. They inherit this leave for
/// their timers to be as late as they like, from the call that starts them.
const IDLE_SLACK_NS: c_ulong = c_ulong::MAX / 4;

/// The size at which a database with `live` bytes of entries is copied afresh.
const fn limit_for(live: u64) -> u64 {
    (3 << 20) + 4 * live
}

/// The old database at its limit, the commit that took it there, and the new one.
pub const fn room_for(live: u64) -> u64 {
    limit_for(live) + (3 << 20) + 3 * live
}

pub struct Sled {
    data_dir: PathBuf,
    generation: Option<Generation>,
    db: Option<Database>,
    /// If not, the next commit starts a new generation.
    writable: bool,
    damage: Option<String>,
    bytes_set_aside: u64,
}

struct Database {
    tree: Option<sled::Db>,
    live: u64,
    commits: u64,
    /// Holds the files of a copy.
    scratch: Option<TempDir>,
}

impl Sled {
    /// Never fails: whatever the state of the disk, the gateway must start and alert.
    pub fn open(data_dir: &Path) -> Self {
        let generation = Generation::newest(data_dir);
        Generation::remove_others(data_dir, generation.as_ref());
        let (mut db, mut damage) = (None, None);
        if let Some(generation) = &generation {
            let witnessed = fs::read_to_string(generation.path.join(COMMITS))
                .ok()
                .and_then(|text| text.parse().ok());
            let opened =
                Database::open(&generation.path).or_else(|_| Database::open_copy(generation));
            let problem = match &opened {
                Ok(db) if db.commits < witnessed.unwrap_or(1) => {
                    Some("has lost its latest entries".into())
                }
                Ok(_) => None,
                Err(error) => Some(format!("will not open ({error})")),
            };
            let aside = generation.aside();
            damage = problem.map(|problem| {
                format!("its index {problem}, and is set aside as {}", aside.display())
            });
            db = opened.ok();
        }
        let writable = damage.is_none() && db.as_ref().is_some_and(|db| db.scratch.is_none());
        let bytes_set_aside = Generation::bytes_set_aside(data_dir);
        Self { data_dir: data_dir.into(), generation, db, writable, damage, bytes_set_aside }
    }

    pub fn copy_of(data_dir: &Path) -> io::Result<Self> {
        let db = Generation::newest(data_dir).as_ref().map(Database::open_copy).transpose()?;
        Ok(Self {
            data_dir: data_dir.into(),
            generation: None,
            db,
            writable: false,
            damage: None,
            bytes_set_aside: 0,
        })
    }

    fn renew(&mut self, changes: &Changes) -> io::Result<()> {
        let next = Generation::begin(&self.data_dir)?;
        let fill = || {
            let mut new = Database::open(&next.path)?;
            let mut batch = Changes::new();
            for entry in self.db.iter().flat_map(|old| old.tree().iter()).map_while(Result::ok) {
                batch
                    .insert(String::from_utf8_lossy(&entry.0).into_owned(), Some(entry.1.to_vec()));
                if batch.len() == ENTRIES_A_BATCH {
                    new.apply(&std::mem::take(&mut batch))?;
                }
            }
            new.apply(&batch)?;
            new.apply(changes)?;
            next.finish().map(|()| new)
        };
        self.db = Some(guarded(fill).inspect_err(|_| drop(next.remove()))?);
        // One that is left behind here goes at the next start.
        match self.generation.replace(next) {
            Some(old) if self.damage.take().is_some() => drop(old.set_aside(&self.data_dir)),
            old => drop(old.map(|old| old.remove())),
        }
        self.bytes_set_aside = Generation::bytes_set_aside(&self.data_dir);
        Ok(())
    }
}

impl Table for Sled {
    fn first_from(&self, from: &str) -> io::Result<Option<(String, Vec<u8>)>> {
        let Some(db) = &self.db else { return Ok(None) };
        let entry = guarded(|| Ok(db.tree().range(from..).next().transpose()?))?;
        Ok(entry.map(|(key, value)| (String::from_utf8_lossy(&key).into_owned(), value.to_vec())))
    }

    fn commit(&mut self, changes: &Changes) -> io::Result<()> {
        match (std::mem::take(&mut self.writable), &mut self.db, &self.generation) {
            (true, Some(db), Some(generation)) => {
                db.apply(changes)?;
                generation.sync()?;
                // The changes are safe by now, and a copy that fails is tried again after the next commit.
                if generation.bytes() > limit_for(db.live) {
                    let _ = self.renew(&Changes::new());
                }
            }
            _ => self.renew(changes)?,
        }
        if let (Some(db), Some(generation)) = (&self.db, &self.generation) {
            let witness = File::options()
                .create(true)
                .write(true)
                .truncate(false)
                .open(generation.path.join(COMMITS));
            let _ = witness
                .and_then(|mut file| file.write_all(format!("{:020}", db.commits).as_bytes()));
        }
        self.writable = true;
        Ok(())
    }

    fn bytes(&self) -> u64 {
        self.generation.as_ref().map_or(0, Generation::bytes) + self.bytes_set_aside
    }

    fn room(&self) -> u64 {
        room_for(self.db.as_ref().map_or(0, |db| db.live)) + self.bytes_set_aside
    }

    fn damage(&self) -> Option<String> {
        self.damage.clone()
    }
}

impl Database {
    /// Reads every entry, so that damage shows now.
    fn open(path: &Path) -> io::Result<Self> {
        guarded(|| {
            // The flusher would wake twice a second. It also frees old segments, which a new generation does better.
            let tree = sled::Config::new()
                .path(path)
                .cache_capacity(CACHE_BYTES)
                .flush_every_ms(None)
                .open()?;
            let mut db = Self { tree: Some(tree), live: 0, commits: 0, scratch: None };
            for entry in db.tree().iter() {
                let (key, value) = entry?;
                db.live += (key.len() + value.len()) as u64;
            }
            let commits = db.tree().get(COMMITS)?.and_then(|bytes| bytes.as_ref().try_into().ok());
            db.commits = commits.map_or(0, u64::from_be_bytes);
            Ok(db)
        })
    }

    fn open_copy(generation: &Generation) -> io::Result<Self> {
        let scratch = tempfile::tempdir_in(SCRATCH)?;
        generation.copy_to(scratch.path())?;
        let mut db = Self::open(scratch.path())?;
        db.scratch = Some(scratch);
        Ok(db)
    }

    fn tree(&self) -> &sled::Db {
        self.tree.as_ref().expect("it is taken only on drop")
    }

    /// sled's flush is no fsync, so the caller must sync.
    fn apply(&mut self, changes: &Changes) -> io::Result<()> {
        guarded(|| self.apply_unguarded(changes))
    }

    fn apply_unguarded(&mut self, changes: &Changes) -> io::Result<()> {
        let (mut batch, mut live) = (sled::Batch::default(), self.live);
        for (key, value) in changes {
            live =
                live.saturating_sub(
                    self.tree().get(key)?.map_or(0, |old| key.len() + old.len()) as u64
                );
            match value {
                Some(value) => {
                    live += (key.len() + value.len()) as u64;
                    batch.insert(key.as_str(), value.as_slice());
                }
                None => batch.remove(key.as_str()),
            }
        }
        batch.insert(COMMITS, &(self.commits + 1).to_be_bytes());
        self.tree().apply_batch(batch)?;
        self.tree().flush()?;
        (self.live, self.commits) = (live, self.commits + 1);
        Ok(())
    }
}

impl Drop for Database {
    /// Closing unwraps an fsync.
    fn drop(&mut self) {
        let _ = catch_unwind(AssertUnwindSafe(|| drop(self.tree.take())));
    }
}

fn guarded<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let _ = set_timerslack(IDLE_SLACK_NS);
    let result = catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(io::Error::other("sled panicked")));
    let _ = set_timerslack(0);
    // sled passes a system error on as its debug text.
    result.map_err(
        |error| if error.to_string().starts_with("Os {") { error.kind().into() } else { error },
    )
}
