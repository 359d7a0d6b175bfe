//! The state of the SIM, the radio and the data context.

use std::time::{Duration, Instant};

use super::{Conditions, Service, Sim};

/// How long a SIM is busy after it gets power or its PIN.
const SIM_START: Duration = Duration::from_millis(100);

/// What outlasts a power cycle: the surroundings, the modem's flash, and the record for tests.
#[derive(Default)]
pub struct World {
    pub conditions: Conditions,
    pub apn: String,
    pub login: Option<(String, String)>,
    pub takes_network_time: bool,
    pub commands: Vec<String>,
    pub texts: Vec<(String, String)>,
    pub radio_resets: u32,
}

impl World {
    pub fn new(conditions: Conditions) -> Self {
        Self { conditions, ..Self::default() }
    }

    pub fn accepts_context(&self) -> bool {
        let Conditions { apn, login, .. } = &self.conditions;
        apn.as_ref().is_none_or(|apn| *apn == self.apn) && (login.is_none() || *login == self.login)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    PowerOff,
    Restart,
}

/// An error's number and its words. `AT+CMEE` chooses between them.
#[derive(Clone, Copy, PartialEq)]
pub struct Code(pub u16, pub &'static str);

pub const PIN_REQUIRED: Code = Code(11, "SIM PIN required");
pub const PUK_REQUIRED: Code = Code(12, "SIM PUK required");

/// What a power cycle forgets.
pub struct Firmware {
    pub echo: bool,
    /// The setting of `AT+CMEE`.
    pub verbosity: u8,
    /// The setting of `AT+CFUN`.
    pub function: u8,
    pub text_mode: bool,
    pub full_headers: bool,
    pub context: bool,
    /// Whom the SMS is for, while the modem waits for its text.
    pub recipient: Option<String>,
    pub exit: Option<Exit>,
    unlocked: bool,
    sim_started: Instant,
    was_registered: bool,
}

impl Default for Firmware {
    fn default() -> Self {
        Self {
            echo: true,
            verbosity: 2,
            function: 1,
            text_mode: false,
            full_headers: false,
            context: false,
            recipient: None,
            exit: None,
            unlocked: false,
            sim_started: Instant::now(),
            was_registered: false,
        }
    }
}

impl Firmware {
    /// What stands in the way of using the SIM, if anything.
    pub fn sim(&self, world: &World) -> Result<(), Code> {
        match world.conditions.sim {
            Sim::Absent => Err(Code(10, "SIM not inserted")),
            _ if self.function == 0 => Err(Code(13, "SIM failure")),
            _ if self.sim_started.elapsed() < SIM_START => Err(Code(14, "SIM busy")),
            Sim::Pin(_) if world.conditions.pin_tries_left == 0 => Err(PUK_REQUIRED),
            Sim::Pin(_) if !self.unlocked => Err(PIN_REQUIRED),
            Sim::Pin(_) | Sim::Open => Ok(()),
        }
    }

    pub fn enter_pin(&mut self, pin: &str, world: &mut World) -> Result<(), Code> {
        match self.sim(world) {
            Err(PIN_REQUIRED) if world.conditions.sim == Sim::Pin(pin.into()) => {
                world.conditions.pin_tries_left = 3;
                (self.unlocked, self.sim_started) = (true, Instant::now());
                Ok(())
            }
            Err(PIN_REQUIRED) => {
                world.conditions.pin_tries_left -= 1;
                Err(Code(16, "incorrect password"))
            }
            other => other.and(Err(Code(3, "operation not allowed"))),
        }
    }

    pub fn set_function(&mut self, function: u8, world: &mut World) {
        if self.function == 0 && function != 0 {
            (self.unlocked, self.sim_started) = (false, Instant::now());
            world.radio_resets += 1;
        }
        self.function = function;
    }

    /// The state as `AT+CREG?` numbers it.
    pub fn registration(&self, world: &World) -> u8 {
        match world.conditions.service {
            _ if self.function != 1 || self.sim(world).is_err() => 0,
            Service::Home => 1,
            Service::Searching => 2,
            Service::Denied => 3,
            Service::Roaming => 5,
        }
    }

    pub fn is_registered(&self, world: &World) -> bool {
        matches!(self.registration(world), 1 | 5)
    }

    pub fn is_attached(&self, world: &World) -> bool {
        self.context && self.is_registered(world)
    }

    /// LTE sets the context up as it registers, with the APN of that moment.
    pub fn follow_network(&mut self, world: &World) {
        let registered = self.is_registered(world);
        if registered != self.was_registered {
            self.context = registered && world.conditions.lte && world.accepts_context();
        }
        self.was_registered = registered;
    }
}
