//! Answers the engine's requests of the board: the gauge, the wake timer, and powering off.

use std::fs::File;
use std::time::Duration;

use spillwatch_board::{Timer, logged_in};
use spillwatch_engine::{Check, Event};

use crate::plan::Plan;

/// Far enough ahead for any timer, and soon forgotten: each sleep sets its own.
const TRIAL_ALARM: Duration = Duration::from_hours(1);

impl Plan {
    pub fn read_gauge(&self) -> Option<Event> {
        Some(Event::Gauge(self.gauge.as_ref()?.read().map(|charge| (charge.percent, charge.volts))))
    }

    /// Gives the RTC's time. If the timer fails here, it also fails to set an alarm, which is reported.
    pub fn start_timer(&self) -> Option<i64> {
        let timer = self.timer.as_ref()?;
        timer.started().and_then(|()| rtc_ms(timer)).ok()
    }

    pub fn set_alarm(&self, after: Option<Duration>) -> Event {
        if let Some(user) = logged_in(&self.config.system.sessions) {
            return Event::LoggedIn { user };
        }
        let arm = |(timer, after): (&Timer, _)| timer.arm(after).and_then(|()| rtc_ms(timer));
        Event::AlarmSet(self.timer.as_ref().zip(after).map(arm).transpose())
    }

    /// For a stop that the gateway did not choose: a button or `poweroff` must not leave it off for good.
    pub fn set_spare_alarm(&self) {
        if let (Some(timer), Some(sleep)) = (&self.timer, self.settings.power.sleep)
            && let Err(reason) = timer.arm(sleep.wake_every)
        {
            tracing::warn!("No alarm could be set: {reason}.");
        }
    }

    /// A path unit of the package waits for this file, so the daemon needs no privilege.
    pub fn power_off(&self) -> Option<Event> {
        let path = &self.config.system.power_off_file;
        let error = File::create(path).err()?;
        Some(Event::PowerOffFailed {
            reason: format!("{} cannot be made: {error}", path.display()),
        })
    }

    pub fn check_timer(&self) -> Option<Check> {
        let result = self.timer.as_ref()?.arm(TRIAL_ALARM);
        let detail = match &result {
            Ok(()) => "an alarm was set and read back".into(),
            Err(reason) => format!("{reason}. Until that is mended, the gateway stays on"),
        };
        Some(Check { name: "timer".into(), passed: result.is_ok(), detail })
    }
}

fn rtc_ms(timer: &Timer) -> Result<i64, String> {
    timer.seconds().map(|seconds| seconds.saturating_mul(1000))
}
