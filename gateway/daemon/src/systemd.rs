//! Tells systemd that the gateway is ready, and feeds its watchdog. Elsewhere all this does nothing.

use std::time::Duration;

use sd_notify::NotifyState;

pub struct Watchdog {
    every: Option<Duration>,
    fed_at: Duration,
}

impl Watchdog {
    pub fn ready() -> Self {
        let _ = sd_notify::notify(false, &[NotifyState::Ready]);
        let mut micros = 0;
        let is_on = sd_notify::watchdog_enabled(false, &mut micros);
        Self { every: is_on.then(|| Duration::from_micros(micros / 2)), fed_at: Duration::ZERO }
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.every.map(|every| self.fed_at + every)
    }

    /// Only the loop that reads, detects, stores and sends calls this, once the engine has finished a turn. So a hang
    /// in any of that, or a disk that never answers, starves it.
    pub fn feed(&mut self, uptime: Duration) {
        if self.deadline().is_some_and(|at| at <= uptime) {
            self.fed_at = uptime;
            let _ = sd_notify::notify(false, &[NotifyState::Watchdog]);
        }
    }
}
