//! A modem as the engine sees it: one outcome for each order, after a while.

use std::time::Duration;

use spillwatch_engine::Event;
use spillwatch_modem::{Failure, Fault, Network, Order, Outcome, Remedy, Task};

const SEARCH: Duration = Duration::from_mins(2);
const COMMAND: Duration = Duration::from_secs(2);

pub struct Modem {
    /// From off to data, and back.
    pub start: Duration,
    pub stop: Duration,
    /// Every order but switching off fails with this.
    pub fault: Option<Fault>,
    /// It claims service, and passes nothing.
    pub is_stuck: bool,
    /// A power cycle ends that.
    pub is_curable: bool,
    pub wrong_numbers: Vec<String>,
    pub orders: Vec<(Duration, Order)>,
    /// When each was sent, to whom, and what it said.
    pub texts: Vec<(Duration, String, String)>,
    /// For how long it has been on, up to the last switching off.
    pub time_on: Duration,
    on_since: Option<Duration>,
    is_attached: bool,
    pub(super) outcome: Option<(Duration, Event)>,
}

impl Default for Modem {
    fn default() -> Self {
        Self {
            start: Duration::from_secs(25),
            stop: COMMAND,
            fault: None,
            is_stuck: false,
            is_curable: false,
            wrong_numbers: Vec::new(),
            orders: Vec::new(),
            texts: Vec::new(),
            time_on: Duration::ZERO,
            on_since: None,
            is_attached: false,
            outcome: None,
        }
    }
}

impl Modem {
    pub fn is_on(&self) -> bool {
        self.on_since.is_some()
    }

    pub(super) fn passes_data(&self) -> bool {
        self.is_attached && !self.is_stuck
    }

    /// Gives the time that it takes.
    pub(super) fn switch_off(&mut self, now: Duration) -> Duration {
        self.is_attached = false;
        let Some(since) = self.on_since.take() else { return Duration::ZERO };
        self.time_on += now + self.stop - since;
        self.stop
    }

    pub(super) fn perform(&mut self, now: Duration, order: Order) {
        let is_cycled = order.task == Task::Attach(Remedy::PowerCycle);
        let delay = if self.is_on() && !is_cycled { COMMAND } else { self.start };
        let failed = |fault| Outcome::Failed(Failure { fault, reason: format!("{fault:?}") });
        self.is_stuck &= !(is_cycled && self.is_curable);
        if order.task != Task::PowerOff {
            self.on_since.get_or_insert(now);
        }
        let (delay, outcome) = match (&order.task, self.fault) {
            (Task::PowerOff, _) => (self.switch_off(now), Outcome::Off),
            (_, Some(Fault::Network)) => (delay + SEARCH, failed(Fault::Network)),
            (_, Some(fault)) => (delay, failed(fault)),
            (Task::Attach(_), None) => {
                self.is_attached = true;
                (delay, Outcome::Attached(Network { signal_dbm: Some(-91), ..Network::default() }))
            }
            (Task::Text { number, .. }, None) if self.wrong_numbers.contains(number) => {
                (delay, failed(Fault::Network))
            }
            (Task::Text { number, text }, None) => {
                self.texts.push((now + delay, number.clone(), text.clone()));
                (delay, Outcome::Texted)
            }
        };
        self.outcome = Some((now + delay, Event::Modem(outcome)));
        self.orders.push((now, order));
    }
}
