//! What must be timed across sleep: the sleep itself, the battery, the sampler and a delayed self-test.

mod battery;
mod energy;
mod sampler;
mod settings;
mod sleep;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use spillwatch_messages::{Economy, PowerHealth};

use crate::clock::{Clock, Reading};
use crate::node::Node;
use crate::post::QuietNotice;
use crate::store::{Revision, State};
use crate::{Now, Shared};
use battery::Battery;
pub use energy::{Draw, Seconds};
use sampler::Sampler;
pub use settings::{BatterySettings, PowerSettings, SamplerSettings, SleepSettings};
pub(crate) use sleep::Outlook;
pub use sleep::SHORTEST_SLEEP;
use sleep::{Alarm, Wake};

/// A delayed test gives up waiting for the gateway to sleep after this long.
const SLEEP_FOR_TEST_WITHIN_MS: u64 = 30 * 60_000;

pub(crate) struct Power {
    pub settings: PowerSettings,
    memory: Memory,
    clock: Clock,
    wake: Wake,
    counted_to: Duration,
    modem_was_on: bool,
    pulse_ends: Duration,
    pub needs_commit: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    clock: Reading,
    alarm: Option<Alarm>,
    quiet_notices: Vec<QuietNotice>,
    held_until_ms: u64,
    battery: Battery,
    sampler: Sampler,
    test: Option<DelayedTest>,
}

#[derive(Serialize, Deserialize)]
struct DelayedTest {
    at_ms: u64,
    has_slept: bool,
}

impl Power {
    /// Comes before the other machines, which take the time asleep from `shared`.
    pub fn restore(settings: PowerSettings, rtc_ms: Option<i64>, shared: &mut Shared) -> Self {
        let mut memory: Memory = shared.store.state(State::Power).unwrap_or_default();
        let slept =
            memory.alarm.take().zip(rtc_ms).map(|(alarm, rtc_ms)| alarm.ended(rtc_ms, shared));
        let (off_ms, by_timer) = slept.unwrap_or_default();
        shared.time_off_ms = off_ms;
        shared.post.keep_quiet(std::mem::take(&mut memory.quiet_notices), off_ms, shared.now);
        memory.test.iter_mut().for_each(|test| test.has_slept |= by_timer);
        let start_s =
            settings.battery.filter(|_| slept.is_some()).map_or(0.0, |it| it.draw.start_s);
        memory.battery.used.awake += start_s;
        memory.battery.used.asleep += (off_ms as f64 / 1000.0 - start_s).max(0.0);
        let mut wake = Wake::default();
        wake.by_timer = by_timer;
        Self {
            settings,
            clock: Clock::restore(&memory.clock, shared),
            memory,
            wake,
            counted_to: shared.now.uptime,
            modem_was_on: false,
            pulse_ends: Duration::ZERO,
            needs_commit: false,
        }
    }

    pub fn economy(&self) -> Economy {
        self.settings.battery.map_or(Economy::Normal, |_| self.memory.battery.economy)
    }

    pub fn battery_percent(&self) -> Option<u8> {
        Some(self.memory.battery.percent(self.settings.battery.as_ref()?)?.round() as u8)
    }

    pub fn offer(&mut self, revision: &Revision, now: Now) {
        if revision.message.revision == 1 {
            self.wake.news_at = now.uptime;
        }
        if let Some(settings) = &self.settings.sampler {
            self.memory.sampler.offer(revision, settings, self.clock.ms(now));
        }
    }

    pub fn gauge_read(&mut self, reading: Result<(f32, Option<f32>), String>, shared: &mut Shared) {
        self.memory.battery.read(reading, shared);
    }

    pub fn sampler_failed(&mut self, reason: &str, shared: &mut Shared) {
        self.memory.sampler.failed(reason, shared);
    }

    pub fn swap_battery(&mut self) {
        (self.memory.battery, self.needs_commit) = (Battery::default(), true);
    }

    pub fn swap_bottles(&mut self) {
        (self.memory.sampler.taken, self.needs_commit) = (0, true);
    }

    /// Someone is at work on the spot.
    pub fn hold(&mut self, length: Duration, now: Now) {
        self.memory.held_until_ms = self.clock.ms(now) + length.as_millis() as u64;
    }

    pub fn plan_test(&mut self, delay: Duration, now: Now) {
        let at_ms = self.clock.ms(now) + delay.as_millis() as u64;
        (self.memory.test, self.needs_commit) =
            (Some(DelayedTest { at_ms, has_slept: false }), true);
    }

    /// When a delayed test is due: whether the timer has woken the gateway since it was asked for.
    pub fn take_due_test(&mut self, now: Now) -> Option<bool> {
        let is_due = self.test_ms()? <= self.clock.ms(now);
        self.memory.test.take_if(|_| is_due).map(|test| test.has_slept)
    }

    pub fn deadline(&self) -> Option<Duration> {
        let gauge = self
            .settings
            .battery
            .filter(|_| !self.modem_was_on)
            .and_then(|it| self.memory.battery.deadline(&it));
        let timed = [self.settings.sampler.and(self.memory.sampler.next_ms()), self.test_ms()];
        let timed = timed.into_iter().flatten().map(|at| self.clock.uptime_at(at));
        timed.chain(gauge).chain(self.wake.look_at.filter(|_| self.may_power_off())).min()
    }

    /// Says whether the economy has changed.
    pub fn tick(&mut self, nodes: &[Node], modem_is_on: bool, shared: &mut Shared) -> bool {
        let (uptime, before) = (shared.now.uptime, self.economy());
        let seconds = (uptime - std::mem::replace(&mut self.counted_to, uptime)).as_secs_f64();
        let used = &mut self.memory.battery.used;
        used.asleep += self.clock.credit_time_off(nodes, shared.now).unwrap_or(0) as f64 / 1000.0;
        used.awake += seconds;
        if std::mem::replace(&mut self.modem_was_on, modem_is_on) {
            used.modem += seconds;
        }
        match &self.settings.battery {
            Some(settings) => self.memory.battery.tick(settings, modem_is_on, shared),
            None => *used = Seconds::default(),
        }
        if let Some(settings) = &self.settings.sampler
            && self.memory.sampler.tick(settings, self.clock.ms(shared.now), shared)
        {
            self.pulse_ends = uptime + settings.pulse + Duration::from_secs(1);
        }
        if self.economy() != before {
            self.wake.news_at = uptime;
        }
        self.economy() != before
    }

    pub fn save(&mut self, nodes: &[Node], shared: &mut Shared) {
        let PowerSettings { sleep, battery, sampler } = self.settings;
        let is_in_use = sleep.is_some() || battery.is_some() || sampler.is_some();
        if std::mem::take(&mut self.needs_commit) || is_in_use || self.memory.test.is_some() {
            self.memory.clock = self.clock.read(nodes, shared.now);
            shared.store.keep_state(State::Power, &self.memory);
        }
    }

    pub fn health(&self) -> PowerHealth {
        let PowerSettings { sleep, battery, sampler } = self.settings;
        PowerHealth {
            battery: battery.map(|it| self.memory.battery.health(&it, sleep.is_some())),
            wake_every_s: sleep.map(|sleep| sleep.wake_every.as_secs()),
            awake_because: self.wake.awake_because.clone().filter(|_| self.may_power_off()),
            bottles_left: sampler.map(|it| it.bottles.saturating_sub(self.memory.sampler.taken)),
        }
    }

    fn is_empty(&self) -> bool {
        self.settings.battery.is_some_and(|it| it.has_gauge) && self.memory.battery.is_empty()
    }

    fn test_ms(&self) -> Option<u64> {
        let test = self.memory.test.as_ref()?;
        let awaits_sleep = self.settings.sleep.is_some() && !test.has_slept;
        Some(test.at_ms + if awaits_sleep { SLEEP_FOR_TEST_WITHIN_MS } else { 0 })
    }
}
