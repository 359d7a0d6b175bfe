//! When a wake is over, and for how long the gateway then powers off.

use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use spillwatch_messages::Economy;

use super::{Power, SleepSettings};
use crate::{Action, Now, Shared};

/// A boot costs about as much as staying up for this long, and an alarm must not ring during the shutdown.
pub const SHORTEST_SLEEP: Duration = Duration::from_mins(2);
/// A panel or a charger may bring an empty battery back.
const LONGEST_SLEEP: Duration = Duration::from_hours(24);
/// On a low battery it sleeps up to this many times as long, if the nodes can hold that much.
const STRETCH: u32 = 4;
/// New alarms renew the limit of a wake, up to this many times its length.
const MOST_LIMITS: u32 = 3;
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(30);
const OFF_WITHIN: Duration = Duration::from_mins(3);
/// How long after its alarm a start may be, and still be the timer's doing.
const ON_TIME_MS: Range<i64> = -30_000..120_000;
/// An RTC that says more may have been stepped.
const MOST_CREDIT_LATE_MS: i64 = 10 * 60_000;
/// For a gateway that never sleeps, and shuts down only on an empty battery.
const LAST_WAKE: SleepSettings = SleepSettings {
    wake_every: LONGEST_SLEEP,
    longest_wake: Duration::from_mins(10),
    stay_up: Duration::from_mins(5),
};

/// What the rest of the gateway has in hand. Times are uptimes.
#[derive(Default)]
pub(crate) struct Outlook {
    /// Why it cannot stop now, whatever the limit.
    pub must_stay: Option<&'static str>,
    /// Why it would rather not, and when that ends by itself.
    pub would_stay: Option<(&'static str, Option<Duration>)>,
    /// When something next has to be done that cannot wait for the usual wake.
    pub next_duty: Option<Duration>,
    /// How long the nodes can keep their samples.
    pub nodes_hold: Duration,
    pub woken_by_node: bool,
}

/// Stored with the last commit before the power goes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Alarm {
    rtc_ms: i64,
    after_ms: i64,
}

#[derive(Default)]
pub(super) struct Wake {
    pub by_timer: bool,
    /// Of the latest alarm, or of the battery running out.
    pub news_at: Duration,
    pub awake_because: Option<String>,
    pub look_at: Option<Duration>,
    /// Until then, people or work that has no limit kept it up. That does not count against the wake.
    held_to: Duration,
    stage: Stage,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Stage {
    #[default]
    Awake,
    Refused {
        until: Duration,
    },
    Arming {
        after: Duration,
    },
    Committing,
    Off {
        by: Duration,
    },
}

impl Alarm {
    /// How long the gateway was off, as far as the RTC can be believed, and whether the timer woke it.
    pub fn ended(self, rtc_ms: i64, shared: &mut Shared) -> (u64, bool) {
        let late_ms = rtc_ms - self.rtc_ms - self.after_ms;
        let off_ms = (self.after_ms + late_ms.min(MOST_CREDIT_LATE_MS)).max(0).cast_unsigned();
        if late_ms >= ON_TIME_MS.end {
            let minutes = late_ms / 60_000;
            let text = format!(
                "The gateway started {minutes} min after its alarm. It had no power, or its timer failed."
            );
            shared.announce(None, "woke_late", text);
        }
        (off_ms, ON_TIME_MS.contains(&late_ms))
    }
}

impl Power {
    /// From now on no sample may be taken, since a node would take its acknowledgement for an answer to its trip.
    pub fn is_going_off(&self) -> bool {
        matches!(self.wake.stage, Stage::Arming { .. } | Stage::Committing | Stage::Off { .. })
    }

    pub fn may_power_off(&self) -> bool {
        self.settings.sleep.is_some() || self.is_empty()
    }

    pub fn consider_sleep(&mut self, outlook: &Outlook, shared: &mut Shared) {
        let uptime = shared.now.uptime;
        if outlook.must_stay.is_some() {
            self.wake.held_to = uptime;
        }
        match self.wake.stage {
            Stage::Off { by } if by <= uptime => {
                self.stay_on("it was asked to, and is still on", shared)
            }
            Stage::Off { by: until } | Stage::Refused { until } if until > uptime => {
                self.wake.look_at = Some(until)
            }
            Stage::Awake | Stage::Refused { .. } => match self.next_sleep(outlook, shared) {
                Ok(after) => {
                    (self.wake.stage, self.wake.look_at) = (Stage::Arming { after }, None);
                    shared.actions.push_back(Action::SetAlarm(self.settings.sleep.map(|_| after)));
                }
                Err((reason, until)) => {
                    (self.wake.awake_because, self.wake.look_at) = (Some(reason.into()), until)
                }
            },
            _ => {}
        }
    }

    /// Says whether the gateway now goes off, once it has committed.
    pub fn alarm_set(&mut self, rtc_ms: Result<Option<i64>, String>, shared: &mut Shared) -> bool {
        let Stage::Arming { after } = self.wake.stage else { return false };
        match rtc_ms {
            // The battery would soon do it less cleanly.
            Err(_) if self.is_empty() => {}
            Err(reason) => {
                self.stay_on(&format!("no wake is confirmed ({reason})"), shared);
                return false;
            }
            Ok(rtc_ms) => rtc_ms.into_iter().for_each(|rtc_ms| self.note_alarm(rtc_ms, after)),
        }
        self.memory.quiet_notices = shared.post.quiet_notices(shared.now);
        (self.wake.stage, self.needs_commit) = (Stage::Committing, true);
        true
    }

    pub fn note_alarm(&mut self, rtc_ms: i64, after: Duration) {
        self.memory.alarm = Some(Alarm { rtc_ms, after_ms: after.as_millis() as i64 });
    }

    /// How long to sleep from now, but for `shortest` at least if a duty calls.
    pub fn sleep_length(&self, outlook: &Outlook, shortest: Duration, now: Now) -> Duration {
        let wake_every = self.settings.sleep.unwrap_or(LAST_WAKE).wake_every;
        let wanted = match self.economy() {
            _ if self.is_empty() => return LONGEST_SLEEP,
            Economy::Normal => wake_every,
            _ => STRETCH * wake_every,
        };
        let after = wanted.min(self.duty_in(outlook, now).max(shortest)).min(outlook.nodes_hold);
        after.clamp(SHORTEST_SLEEP, LONGEST_SLEEP)
    }

    /// New settings may have mended what it was refused for.
    pub fn ask_again(&mut self) {
        if matches!(self.wake.stage, Stage::Refused { .. }) {
            self.wake.stage = Stage::Awake;
        }
    }

    pub fn committed(&mut self, shared: &mut Shared) {
        if self.wake.stage != Stage::Committing {
            return;
        }
        if shared.store.problem().is_some() && !self.is_empty() {
            return self.stay_on("what it holds cannot be stored", shared);
        }
        let by = shared.now.uptime + OFF_WITHIN;
        (self.wake.stage, self.wake.look_at) = (Stage::Off { by }, Some(by));
        self.wake.awake_because = Some("it is only now powering off".into());
        shared.actions.push_back(Action::PowerOff);
    }

    /// A reload can take sleep away after the power has been asked to go, and has not.
    pub fn stay_for_good(&mut self) {
        (self.wake.stage, self.memory.alarm) = (Stage::Awake, None);
    }

    pub fn logged_in(&mut self, user: &str, shared: &Shared) {
        self.refuse(format!("{user} is logged in"), shared);
    }

    pub fn stay_on(&mut self, reason: &str, shared: &mut Shared) {
        shared.notice(None, "sleep_failed", format!("The gateway does not power off: {reason}."));
        self.refuse(reason.into(), shared);
    }

    fn refuse(&mut self, reason: String, shared: &Shared) {
        let until = shared.now.uptime + ASK_AGAIN_AFTER;
        (self.wake.stage, self.wake.look_at) = (Stage::Refused { until }, Some(until));
        (self.wake.awake_because, self.memory.alarm, self.wake.held_to) =
            (Some(reason), None, shared.now.uptime);
    }

    /// The error says why not yet, and when to look again unless something happens first.
    fn next_sleep(
        &self,
        outlook: &Outlook,
        shared: &Shared,
    ) -> Result<Duration, (&'static str, Option<Duration>)> {
        let (settings, uptime) = (self.settings.sleep.unwrap_or(LAST_WAKE), shared.now.uptime);
        let is_expected = self.wake.by_timer || outlook.woken_by_node;
        let holds = [
            (
                "someone may want to log in",
                if is_expected { Duration::ZERO } else { settings.stay_up },
            ),
            (
                "maintenance was started on the spot",
                self.clock.uptime_at(self.memory.held_until_ms),
            ),
            ("the sampler is taking a bottle", self.pulse_ends),
        ];
        if let Some((reason, until)) = holds.into_iter().find(|&(_, until)| until > uptime) {
            return Err((reason, Some(until)));
        }
        let in_doubt = self.memory.battery.is_in_doubt().then_some("the battery may be empty");
        if let Some(reason) = outlook.must_stay.or(in_doubt) {
            return Err((reason, None));
        }
        let duty_in = self.duty_in(outlook, shared.now);
        let needs_a_sleep = self.memory.test.as_ref().is_some_and(|test| !test.has_slept);
        let soon =
            (duty_in < SHORTEST_SLEEP && !needs_a_sleep).then_some(("something is due soon", None));
        let began = holds.iter().map(|&(_, until)| until).fold(self.wake.held_to, Duration::max);
        let mut limit = self.wake.news_at.max(began) + settings.longest_wake;
        if !self.is_empty() {
            limit = limit.min(began + MOST_LIMITS * settings.longest_wake);
        }
        let shortest = match outlook.would_stay.or(soon) {
            Some((reason, until)) if limit > uptime => {
                return Err((reason, Some(until.map_or(limit, |it| it.min(limit)))));
            }
            // Whatever kept it up must not bring it straight back.
            Some(_) => settings.longest_wake,
            None => Duration::ZERO,
        };
        Ok(self.sleep_length(outlook, shortest, shared.now))
    }

    fn duty_in(&self, outlook: &Outlook, now: Now) -> Duration {
        let bottle = self.settings.sampler.and(self.memory.sampler.next_ms());
        let duties = bottle.into_iter().chain(self.memory.test.as_ref().map(|test| test.at_ms));
        let duty = duties.map(|at| self.clock.uptime_at(at)).chain(outlook.next_duty).min();
        duty.map_or(Duration::MAX, |at| at.saturating_sub(now.uptime))
    }
}
