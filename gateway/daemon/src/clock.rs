//! The machine's two clocks, and whether the wall clock can be trusted.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use spillwatch_engine::Now;
use tokio::time::Instant;

/// systemd-timesyncd confirms the time at least every 35 minutes while it can.
const TRUSTED_FOR: Duration = Duration::from_hours(2);

pub struct Clock {
    started: Instant,
    sync_file: PathBuf,
}

impl Clock {
    pub fn new(sync_file: PathBuf) -> Self {
        Self { started: Instant::now(), sync_file }
    }

    /// A bad step in either direction puts the last confirmation outside the trusted span.
    pub fn now(&self) -> Now {
        let confirmed = self.sync_file.metadata().and_then(|file| file.modified());
        let wall = SystemTime::now();
        let synchronised =
            confirmed.is_ok_and(|at| wall.duration_since(at).is_ok_and(|age| age < TRUSTED_FOR));
        Now { uptime: self.started.elapsed(), wall_ms: wall_ms(wall), synchronised }
    }

    pub async fn reach(&self, uptime: Option<Duration>) {
        match uptime {
            Some(uptime) => tokio::time::sleep_until(self.started + uptime).await,
            None => std::future::pending().await,
        }
    }
}

pub fn wall_ms(time: SystemTime) -> i64 {
    Timestamp::try_from(time).unwrap_or_default().as_millisecond()
}
