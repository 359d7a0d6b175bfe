//! Sends tracing's events to the journal under systemd, and to standard error elsewhere.

use std::io::Write;

use log::{LevelFilter, Log, Metadata, Record};
use systemd_journal_logger::{JournalLog, connected_to_journal};

struct Logger {
    journal: Option<JournalLog>,
}

pub fn start(level: LevelFilter) {
    let journal = connected_to_journal().then(JournalLog::new).and_then(Result::ok);
    if log::set_boxed_logger(Box::new(Logger { journal })).is_ok() {
        log::set_max_level(level);
    }
}

impl Log for Logger {
    /// Libraries can log whole packets, credentials included. Their errors reach the log through ours.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("spillwatch")
    }

    fn log(&self, record: &Record<'_>) {
        match &self.journal {
            _ if !self.enabled(record.metadata()) => {}
            Some(journal) => journal.log(record),
            None => {
                let text = crate::commands::printable(&record.args().to_string());
                // A log that cannot be written must not stop the gateway.
                let _ = writeln!(
                    std::io::stderr(),
                    "{:.0} {} {text}",
                    jiff::Timestamp::now(),
                    record.level()
                );
            }
        }
    }

    fn flush(&self) {}
}
