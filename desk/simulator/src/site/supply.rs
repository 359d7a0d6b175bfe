//! The gateway's power: its wake timer, the wake line, the time that a boot takes, and its battery gauge.

use std::time::Duration;

use spillwatch_engine::Event;

use super::{START_MS, Site};

pub type Gauge = Box<dyn FnMut(Duration) -> Result<f32, String>>;

#[derive(Default)]
pub struct Supply {
    pub boot: Duration,
    pub shutdown: Duration,
    pub timer_is_broken: bool,
    /// Who is logged in.
    pub user: Option<String>,
    /// Gives the percentage at each time.
    pub gauge: Option<Gauge>,
    /// When each wake began and ended, from power to no power. One that is under way is not among them.
    pub wakes: Vec<(Duration, Duration)>,
    /// When the sampler was pulsed.
    pub bottles: Vec<Duration>,
    pub(super) state: State,
    pub(super) on_since: Duration,
    alarm: Option<Duration>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum State {
    /// It runs, or it is off until a test switches it on.
    #[default]
    ByHand,
    Stopping {
        until: Duration,
    },
    Asleep,
    Booting {
        until: Duration,
    },
}

impl Supply {
    pub(super) fn next_change(&self) -> Option<Duration> {
        match self.state {
            State::Stopping { until } | State::Booting { until } => Some(until),
            State::Asleep => self.alarm,
            State::ByHand => None,
        }
    }

    pub(super) fn read_gauge(&mut self, now: Duration) -> Option<Event> {
        Some(Event::Gauge(self.gauge.as_mut()?(now).map(|percent| (percent, None))))
    }

    pub(super) fn set_alarm(&mut self, now: Duration, after: Option<Duration>) -> Event {
        match self.user.clone() {
            Some(user) => Event::LoggedIn { user },
            None if self.timer_is_broken => {
                Event::AlarmSet(Err("the timer does not answer".into()))
            }
            None => {
                self.alarm = after.map(|after| now + after);
                Event::AlarmSet(Ok(after.map(|_| rtc_ms(now))))
            }
        }
    }
}

pub(super) fn rtc_ms(now: Duration) -> i64 {
    START_MS + now.as_secs().cast_signed() * 1000
}

impl Site {
    /// From the first moment of its boot to the last of its shutdown.
    pub fn has_power(&self) -> bool {
        self.is_on() || matches!(self.supply.state, State::Stopping { .. } | State::Booting { .. })
    }

    /// As the wake line does. It means nothing to a gateway that has power.
    pub fn press_button(&mut self) {
        if self.supply.state == State::Asleep {
            let now = self.now;
            (self.supply.state, self.supply.on_since) =
                (State::Booting { until: now + self.supply.boot }, now);
            self.boards.iter_mut().for_each(|board| _ = board.sense(now, true));
        }
    }

    pub(super) fn tend_supply(&mut self) {
        if self.supply.next_change().is_none_or(|at| at > self.now) {
            return;
        }
        match self.supply.state {
            State::Stopping { .. } => {
                self.supply.wakes.push((self.supply.on_since, self.now));
                // An alarm that rang while it still had power is lost.
                self.supply.alarm.take_if(|at| *at <= self.now);
                self.supply.state = State::Asleep;
            }
            State::Asleep => self.press_button(),
            State::Booting { .. } | State::ByHand => self.power_on(),
        }
        self.tend_supply();
    }
}
