//! Answers the engine's requests of the board: the gauge, the wake timer, and powering off.

use std::fs::File;
use std::time::Duration;

use nix::unistd::{AccessFlags, access};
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
        Event::AlarmSet(
            self.timer.as_ref().zip(after).map(|(timer, after)| arm(timer, after)).transpose(),
        )
    }

    /// Whoever is logged in cannot hold back a stop from outside.
    pub fn set_spare_alarm(&self, after: Duration) -> Option<i64> {
        let armed = arm(self.timer.as_ref()?, after);
        armed.inspect_err(|reason| tracing::warn!("No alarm could be set: {reason}.")).ok()
    }

    /// A path unit of the package waits for this file, so the daemon needs no privilege.
    pub fn power_off(&self) -> Option<Event> {
        let path = &self.config.system.power_off_file;
        let error = File::create(path).err()?;
        Some(Event::PowerOffFailed {
            reason: format!("{} cannot be made: {error}", path.display()),
        })
    }

    /// The part of the self-test that only the driver can do. It takes no bottle, and powers nothing off.
    pub fn check_board(&self) -> Vec<Check> {
        let check = |name: &str, result: Result<(), String>, good: &str, advice: &str| Check {
            name: name.into(),
            passed: result.is_ok(),
            detail: result.map_or_else(|reason| format!("{reason}. {advice}"), |()| good.into()),
        };
        let timer = self.timer.as_ref().map(|timer| {
            let advice = "Until that is mended, the gateway stays on";
            check("timer", timer.arm(TRIAL_ALARM), "an alarm was set and read back", advice)
        });
        let request = &self.config.system.power_off_file;
        let folder = request.parent().filter(|_| self.timer.is_some() || self.gauge.is_some());
        let power_off = folder.map(|folder| {
            let result = access(folder, AccessFlags::W_OK)
                .map_err(|error| format!("{}: {}", folder.display(), error.desc()));
            check(
                "power-off",
                result,
                "it can be asked for",
                "Start the service, which makes that folder",
            )
        });
        let sampler = self.config.sampler.as_ref().map(|sampler| {
            check(
                "sampler",
                sampler.pin.output().check(),
                "its pin can be driven",
                "Check sampler.pin",
            )
        });
        [timer, power_off, sampler].into_iter().flatten().collect()
    }
}

fn arm(timer: &Timer, after: Duration) -> Result<i64, String> {
    timer.arm(after).and_then(|()| rtc_ms(timer))
}

fn rtc_ms(timer: &Timer) -> Result<i64, String> {
    timer.seconds().map(|seconds| seconds.saturating_mul(1000))
}
