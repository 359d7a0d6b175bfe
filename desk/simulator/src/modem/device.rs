//! The module's power: its key, its starts and stops, and the port that comes and goes with them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Conditions;
use super::firmware::{Exit, World};
use super::terminal::Terminal;
use crate::pty::line::{Line, or_nothing};

/// A shorter press does nothing to a modem that is on.
const PRESS_TO_STOP: Duration = Duration::from_millis(2500);
const SHUTDOWN: Duration = Duration::from_millis(200);

enum State {
    Off,
    Starting(Instant),
    Running(Box<Terminal>),
    /// The port is still there, and nothing answers.
    Stopping(Instant, Exit),
}

pub struct Device {
    pub world: World,
    pub plugged: bool,
    pub pressed: Option<Press>,
    pub key_presses: u32,
    pub power_ups: u32,
    state: State,
    key: File,
    port: PathBuf,
    line: Option<Line>,
}

pub struct Press {
    since: Instant,
    /// The press that starts the modem does not stop it, however long.
    found_it_on: bool,
}

impl Device {
    pub fn new(port: &Path, key: File, conditions: Conditions) -> Self {
        Self {
            state: if conditions.starts_on { State::Running(Box::default()) } else { State::Off },
            world: World::new(conditions),
            plugged: true,
            pressed: None,
            key_presses: 0,
            power_ups: 0,
            key,
            port: port.into(),
            line: None,
        }
    }

    pub fn is_on(&self) -> bool {
        !matches!(self.state, State::Off)
    }

    pub fn passes_data(&self) -> bool {
        let Conditions { hung, passes_nothing, .. } = self.world.conditions;
        let attached = match &self.state {
            State::Running(terminal) => terminal.firmware.is_attached(&self.world),
            _ => false,
        };
        attached && self.plugged && !hung && !passes_nothing
    }

    pub fn unplug(&mut self) {
        self.plugged = false;
        self.line = None;
    }

    pub fn step(&mut self) -> io::Result<()> {
        self.feel_key()?;
        self.pass_time();
        if !self.plugged || matches!(self.state, State::Off | State::Starting(_)) {
            self.line = None;
        } else if self.line.is_none() {
            self.line = Some(Line::open(&self.port)?);
        }
        self.talk()
    }

    fn feel_key(&mut self) -> io::Result<()> {
        let mut levels = [0; 64];
        let count = or_nothing(self.key.read(&mut levels))?;
        for level in &levels[..count] {
            match level {
                b'1' if self.pressed.is_none() => {
                    self.pressed = Some(Press { since: Instant::now(), found_it_on: self.is_on() });
                    self.key_presses += 1;
                    if !self.is_on() {
                        self.power_up();
                    }
                }
                b'0' => {
                    let stops =
                        |press: Press| press.found_it_on && press.since.elapsed() >= PRESS_TO_STOP;
                    if self.pressed.take().is_some_and(stops) {
                        self.shut_down(Exit::PowerOff);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn pass_time(&mut self) {
        match self.state {
            State::Starting(since) if since.elapsed() >= self.world.conditions.start_delay => {
                self.state = State::Running(Box::default());
            }
            State::Stopping(since, exit) if since.elapsed() >= SHUTDOWN => {
                self.world.conditions.hung = false;
                self.world.conditions.passes_nothing = false;
                self.state = State::Off;
                if exit == Exit::Restart {
                    self.power_up();
                }
            }
            _ => {}
        }
    }

    fn talk(&mut self) -> io::Result<()> {
        let mut buffer = [0; 1024];
        let heard = match &mut self.line {
            Some(line) => line.receive(&mut buffer)?,
            None => &[],
        };
        let State::Running(terminal) = &mut self.state else { return Ok(()) };
        let said = terminal.respond(heard, &mut self.world);
        if let Some(exit) = terminal.firmware.exit {
            self.shut_down(exit);
        }
        self.line.as_mut().map_or(Ok(()), |line| line.send([said].into_iter()))
    }

    fn power_up(&mut self) {
        self.state = State::Starting(Instant::now());
        self.power_ups += 1;
    }

    fn shut_down(&mut self, exit: Exit) {
        self.state = match self.state {
            State::Off | State::Starting(_) => State::Off,
            _ => State::Stopping(Instant::now(), exit),
        };
    }
}
