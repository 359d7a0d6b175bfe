//! The machine's two clocks, and whether the wall clock can be trusted.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use spillwatch_engine::Now;
use tokio::time::Instant;

/// systemd-timesyncd confirms the time at least every 35 minutes while it can.
const TRUSTED_FOR: Duration = Duration::from_hours(2);
/// A clock that was confirmed this lately is still nearer the truth than some mobile networks are.
const PREFERRED_FOR: Duration = Duration::from_hours(30 * 24);
/// The file is not looked at for every sample of a busy gateway.
const LOOK_EVERY: Duration = Duration::from_secs(1);

pub struct Clock {
    started: Instant,
    pub sync_file: PathBuf,
    /// When the file was last looked at, by the wall clock, and when it had been touched.
    look: Cell<Option<(SystemTime, Option<SystemTime>)>>,
    /// What the mobile network last said the time was, and when. Setting the system's clock would need root.
    network_time: Option<(i64, Instant)>,
}

impl Clock {
    pub fn new(sync_file: PathBuf) -> Self {
        Self { started: Instant::now(), sync_file, look: Cell::default(), network_time: None }
    }

    /// A bad step in either direction puts the last confirmation outside the trusted span.
    pub fn now(&self) -> Now {
        let wall = SystemTime::now();
        let is_fresh =
            |&(at, _): &(SystemTime, _)| wall.duration_since(at).is_ok_and(|age| age < LOOK_EVERY);
        let look = self.look.get().filter(is_fresh).unwrap_or_else(|| {
            (wall, self.sync_file.metadata().and_then(|file| file.modified()).ok())
        });
        self.look.set(Some(look));
        let age = look.1.and_then(|at| wall.duration_since(at).ok());
        let (wall_ms, age) = match self.network_time {
            Some((ms, at)) if age.is_none_or(|age| age > PREFERRED_FOR) => {
                (ms + at.elapsed().as_millis() as i64, Some(at.elapsed()))
            }
            _ => (wall_ms(wall), age),
        };
        let synchronised = age.is_some_and(|age| age < TRUSTED_FOR);
        Now { uptime: self.started.elapsed(), wall_ms, synchronised }
    }

    pub fn learn(&mut self, network_ms: Option<i64>) {
        self.network_time = network_ms.map(|ms| (ms, Instant::now())).or(self.network_time);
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
