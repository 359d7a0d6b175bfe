//! The SQLite file: opening, migrating and backing it up.

pub mod find;
mod sql;

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};

pub use sql::{Json, Sql};

/// One for each format version. A released one never changes.
const MIGRATIONS: [&str; 1] = [include_str!("schema-1.sql")];
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"spil");
const BUSY_FOR: Duration = Duration::from_secs(10);

/// It is held for as long as the station runs. A second station would notify everyone twice.
pub fn lock(path: &Path) -> anyhow::Result<File> {
    let lock = owner_only().create(true).open(path.with_added_extension("lock"));
    let lock = lock.with_context(|| format!("cannot write beside {}", path.display()))?;
    ensure!(lock.try_lock().is_ok(), "another station is using {}", path.display());
    Ok(lock)
}

/// Each commit is on the disk when it returns.
pub fn open(path: &Path) -> anyhow::Result<Connection> {
    let open = || {
        owner_only().create(true).open(path)?;
        let mut db = Connection::open(path)?;
        db.busy_timeout(BUSY_FOR)?;
        migrate(&mut db)?;
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;
             PRAGMA cache_size = -16000; PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 64000000",
        )?;
        anyhow::Ok(db)
    };
    open().with_context(|| format!("cannot use the database {}", path.display()))
}

pub fn migrate(db: &mut Connection) -> anyhow::Result<()> {
    db.set_prepared_statement_cache_capacity(100);
    let work = db.transaction()?;
    let number = |sql| work.value::<u32>(sql, []);
    let version = number("PRAGMA user_version")?;
    ensure!(
        number("SELECT count(*) FROM sqlite_schema")? == 0
            || number("PRAGMA application_id")?.cast_signed() == APPLICATION_ID,
        "it belongs to another program"
    );
    let left = MIGRATIONS.get(version as usize..).with_context(|| {
        format!("it has format version {version}, which needs a later spillwatch")
    })?;
    for (migration, version) in left.iter().zip(version + 1..) {
        work.execute_batch(migration)?;
        work.pragma_update(None, "user_version", version)?;
        work.pragma_update(None, "application_id", APPLICATION_ID)?;
    }
    Ok(work.commit()?)
}

/// Readers never wait for the writer.
pub fn open_to_read(path: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    db.busy_timeout(BUSY_FOR)?;
    Ok(db)
}

/// Writes a whole and consistent copy, also while the station runs.
pub fn back_up(database: &Path, copy: &Path) -> anyhow::Result<()> {
    let db = open_to_read(database)
        .with_context(|| format!("cannot read the database {}", database.display()))?;
    ensure!(!copy.exists(), "{} exists, and is not written over", copy.display());
    // Under its own name only once it is whole.
    let partial = copy.with_added_extension("partial");
    let write = || {
        let file = owner_only().create(true).truncate(true).open(&partial)?;
        db.execute("VACUUM INTO ?", [std::path::absolute(&partial)?.to_string_lossy()])?;
        let mark = "INSERT OR REPLACE INTO facts VALUES ('backed_up', ?)";
        Connection::open(&partial)?.execute(mark, [Timestamp::now().as_millisecond()])?;
        file.sync_all()?;
        anyhow::Ok(std::fs::rename(&partial, copy)?)
    };
    write()
        .inspect_err(|_| drop(std::fs::remove_file(&partial)))
        .with_context(|| format!("cannot write {}", copy.display()))
}

fn owner_only() -> std::fs::OpenOptions {
    let mut options = File::options();
    options.write(true).mode(0o600);
    options
}
