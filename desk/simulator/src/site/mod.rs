//! A whole site on virtual time: the real engine and node logic, with no thread, socket or disk.

mod air;
mod board;
mod broker;
mod disk;
mod driver;
mod modem;
mod supply;
mod trial;

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use spillwatch_engine::store::{Shelf, Store};
use spillwatch_engine::{Engine, Event, Now, Settings, TrialStep};
use spillwatch_messages::Health;

pub use air::{Air, Bursts, Sent};
pub use board::{Board, Taken};
pub use broker::{Broker, Link};
pub use disk::{Contents, Disk};
pub use modem::Modem;
use supply::State;
pub use supply::Supply;
pub use trial::Trials;

/// The true time when a simulation begins: the start of 2027.
pub const START_MS: i64 = 1_798_761_600_000;

pub struct Site {
    /// The last good ones, taken at each power-on.
    pub settings: Settings,
    pub boards: Vec<Board>,
    pub broker: Broker,
    pub air: Option<Air>,
    pub modem: Modem,
    pub trials: Trials,
    pub supply: Supply,
    pub disk: Disk,
    /// How far the gateway's wall clock is from the truth. `None` while it is synchronised.
    pub clock_error_ms: Option<i64>,
    /// The share of serial frames that are damaged, and also the share that are repeated.
    pub line_noise: f64,
    /// Ports that open although no board is on them.
    pub bare_ports: BTreeSet<usize>,
    /// How often the engine was woken by a deadline of its own.
    pub timer_wakes: u64,
    now: Duration,
    gateway: Option<Gateway>,
    chance: StdRng,
}

struct Gateway {
    engine: Engine,
    booted: Duration,
    open_ports: BTreeSet<usize>,
    events: VecDeque<Event>,
    steps: Vec<TrialStep>,
}

impl Site {
    /// Plugs each board into the port of its own number. The gateway is off.
    pub fn new(settings: Settings, mut boards: Vec<Board>, seed: u64) -> Self {
        boards.iter_mut().enumerate().for_each(|(port, board)| board.port = Some(port));
        Self {
            settings,
            boards,
            broker: Broker::default(),
            air: None,
            modem: Modem::default(),
            trials: Trials::default(),
            supply: Supply::default(),
            disk: Disk::default(),
            clock_error_ms: None,
            line_noise: 0.0,
            bare_ports: BTreeSet::new(),
            timer_wakes: 0,
            now: Duration::ZERO,
            gateway: None,
            chance: StdRng::seed_from_u64(seed),
        }
    }

    pub fn now(&self) -> Duration {
        self.now
    }

    pub fn is_on(&self) -> bool {
        self.gateway.is_some()
    }

    pub fn time_powered(&self) -> Duration {
        let running = self.has_power().then(|| self.now - self.supply.on_since);
        self.supply.wakes.iter().map(|(from, to)| *to - *from).chain(running).sum()
    }

    pub fn power_on(&mut self) {
        if !self.has_power() {
            self.supply.on_since = self.now;
        }
        self.supply.state = State::ByHand;
        self.boards.iter_mut().for_each(|board| _ = board.sense(self.now, true));
        let store = Store::open(Box::new(self.disk.clone()), Box::new(self.disk.clone()));
        let store = store.expect("a disk in memory can always be read");
        let (now, rtc_ms) =
            (self.clocks(self.now), self.settings.power.sleep.map(|_| supply::rtc_ms(self.now)));
        let engine = Engine::new(now, self.settings.clone(), store, self.chance.random(), rtc_ms);
        self.gateway = Some(Gateway {
            engine,
            booted: self.now,
            open_ports: BTreeSet::new(),
            events: VecDeque::new(),
            steps: Vec::new(),
        });
        self.settle();
    }

    pub fn cut_power(&mut self) {
        (self.gateway, self.modem.outcome) = (None, None);
        self.broker.disconnect();
        self.trials.end(&mut self.broker);
        self.air.iter_mut().for_each(|air| air.outcome = None);
        self.disk.cut_power(&mut self.chance);
    }

    pub fn run_for(&mut self, time: Duration) {
        let end = self.now + time;
        self.settle();
        while self.now < end {
            let deadline =
                self.gateway.as_ref().and_then(|on| Some(on.booted + on.engine.next_deadline()?));
            assert!(
                deadline.is_none_or(|at| at > self.now),
                "the engine would spin on a deadline that has passed"
            );
            let samples = self.boards.iter().map(|board| board.next_sample);
            let answer = self
                .broker
                .answer
                .iter()
                .chain(self.air.iter().flat_map(|air| &air.outcome))
                .chain(&self.modem.outcome)
                .map(|(at, _)| *at);
            let lines =
                self.boards.iter().map(|board| board.line_free_at).filter(|&at| at > self.now);
            let others = lines.chain(deadline).chain(self.supply.next_change());
            self.now = samples.chain(answer).chain(others).fold(end, Duration::min);
            self.tend_supply();
            let (now, is_on) = (self.now, self.has_power());
            let mut is_called = false;
            for board in self.boards.iter_mut().filter(|board| board.next_sample <= now) {
                board.sample(now);
                is_called |= board.sense(now, is_on);
            }
            if is_called {
                self.press_button();
            }
            if deadline == Some(now) {
                self.timer_wakes += 1;
                self.send(Event::Timer);
            }
            self.settle();
        }
    }

    /// Gives the engine an event, as a driver would.
    pub fn send(&mut self, event: Event) {
        if let Some(gateway) = &mut self.gateway {
            gateway.events.push_back(event);
        }
    }

    /// Calls the engine directly, as the control socket does.
    ///
    /// # Panics
    /// If the gateway is off.
    pub fn ask<T>(&mut self, call: impl FnOnce(&mut Engine, Now) -> T) -> T {
        self.settle();
        let now = self.clocks(self.gateway.as_ref().expect("the gateway is on").booted);
        let answer = call(&mut self.gateway.as_mut().expect("the gateway is on").engine, now);
        self.settle();
        answer
    }

    /// # Panics
    /// If the gateway is off.
    pub fn health(&self) -> Health {
        let gateway = self.gateway.as_ref().expect("the gateway is on");
        gateway.engine.health(self.clocks(gateway.booted))
    }

    /// The samples on the disk, as `export` would find them.
    pub fn shelf(&self) -> Shelf {
        Shelf::open(Box::new(self.disk.clone())).expect("a disk in memory can always be read")
    }

    fn clocks(&self, booted: Duration) -> Now {
        let wall_ms = START_MS + self.now.as_millis() as i64 + self.clock_error_ms.unwrap_or(0);
        Now { uptime: self.now - booted, wall_ms, synchronised: self.clock_error_ms.is_none() }
    }
}
