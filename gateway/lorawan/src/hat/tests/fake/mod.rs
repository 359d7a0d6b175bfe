//! A Pi with a HAT on it, in virtual time. The pins are written out again here, so that the presets are tested.

pub mod air;
pub mod sx1262;
mod sx1276;

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use self::air::Air;
use self::sx1262::Sx1262;
use self::sx1276::Sx1276;
use crate::hat::board::Board;
use crate::hat::{Hat, Wiring, transceiver};
use crate::{Radio, RadioError};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Line {
    Busy,
    Dio0,
    Dio1,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    Asleep,
    #[default]
    Standby,
    Sending,
    Receiving,
}

pub trait Silicon {
    fn reset(&mut self, now: Duration);
    /// All that passes while the chip select is low.
    fn exchange(&mut self, bytes: &mut [u8], air: &mut Air);
    fn advance(&mut self, now: Duration);
    fn level(&self, line: Line, now: Duration) -> bool;
    fn mode(&self) -> Mode;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    /// The bus reads as this byte, and the pins as low.
    Absent(u8),
    Stuck(Line, bool),
    /// The chip never finishes what it starts, until it is reset.
    Hung,
    /// The chip answers nothing, until it is reset.
    Crashed,
    BusFails,
}

#[derive(Clone, Copy)]
enum Select {
    Gpio(u8),
    KernelDevice(usize),
}

struct Pins {
    select: Select,
    reset: u8,
    inputs: &'static [(u8, Line)],
    high_to_receive: Option<u8>,
    high_to_send: Option<u8>,
}

pub struct World {
    pub air: Air,
    pub chip: Box<dyn Silicon>,
    pub trouble: Option<Trouble>,
    pub sleeps: u32,
    /// How much longer than asked a sleep of several milliseconds lasts.
    pub oversleep: Duration,
    pub outputs: BTreeMap<u8, bool>,
    pins: Pins,
}

#[derive(Clone)]
pub struct Bench {
    pub hat: Hat,
    world: Rc<RefCell<World>>,
}

impl Bench {
    fn new(name: &str, wiring: &Wiring, chip: impl Silicon + 'static, pins: Pins) -> Self {
        let hat = Hat::new(name, wiring).unwrap();
        let outputs = hat.outputs_at_rest().collect();
        let (air, chip) = (Air::default(), Box::new(chip));
        let world =
            World { air, chip, trouble: None, sleeps: 0, oversleep: Duration::ZERO, outputs, pins };
        Self { hat, world: Rc::new(RefCell::new(world)) }
    }

    pub fn waveshare() -> Self {
        let pins = Pins::new(Select::Gpio(21), 18, &[(20, Line::Busy), (16, Line::Dio1)]);
        Self::new(
            "waveshare-sx1262",
            &Wiring::default(),
            Sx1262::new(None),
            Pins { high_to_receive: Some(6), ..pins },
        )
    }

    pub fn dragino() -> Self {
        let pins = Pins::new(Select::Gpio(25), 17, &[(4, Line::Dio0), (23, Line::Dio1)]);
        Self::new("dragino", &Wiring::default(), Sx1276::new(true), pins)
    }

    fn adafruit() -> Self {
        let pins = Pins::new(Select::KernelDevice(1), 25, &[(22, Line::Dio0), (23, Line::Dio1)]);
        Self::new("adafruit-rfm9x", &Wiring::default(), Sx1276::new(true), pins)
    }

    fn sx1262_with_tcxo() -> Self {
        let wiring = Wiring {
            cs: Some(8),
            reset: Some(22),
            busy: Some(23),
            dio1: Some(24),
            rf_switch_rx: Some(12),
            rf_switch_tx: Some(13),
            tcxo_volts: Some(1.8),
            ..Wiring::default()
        };
        let pins = Pins::new(Select::KernelDevice(0), 22, &[(23, Line::Busy), (24, Line::Dio1)]);
        Self::new(
            "sx1262",
            &wiring,
            Sx1262::new(Some(2)),
            Pins { high_to_receive: Some(12), high_to_send: Some(13), ..pins },
        )
    }

    pub fn sx1276_without_boost() -> Self {
        let pins = Pins::new(Select::Gpio(25), 5, &[(4, Line::Dio0), (23, Line::Dio1)]);
        Self::new(
            "dragino",
            &Wiring { reset: Some(5), tx_boost: Some(false), ..Wiring::default() },
            Sx1276::new(false),
            pins,
        )
    }

    pub fn all() -> [Self; 5] {
        [
            Self::waveshare(),
            Self::dragino(),
            Self::adafruit(),
            Self::sx1262_with_tcxo(),
            Self::sx1276_without_boost(),
        ]
    }

    pub fn open(&self) -> Result<Box<dyn Radio>, RadioError> {
        transceiver::open(&self.hat, self.clone())
    }

    pub fn world(&self) -> RefMut<'_, World> {
        self.world.borrow_mut()
    }
}

impl Pins {
    fn new(select: Select, reset: u8, inputs: &'static [(u8, Line)]) -> Self {
        Self { select, reset, inputs, high_to_receive: None, high_to_send: None }
    }
}

impl Board for Bench {
    fn transfer(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        let world = &mut *self.world();
        match world.pins.select {
            Select::Gpio(pin) => assert!(!world.outputs[&pin], "the chip is not selected"),
            Select::KernelDevice(device) => {
                assert_eq!((self.hat.spi_device, self.hat.gpio_cs), (device, None))
            }
        }
        match world.trouble {
            Some(Trouble::BusFails) => return Err(io::ErrorKind::TimedOut.into()),
            Some(Trouble::Absent(byte)) => bytes.fill(byte),
            Some(Trouble::Crashed) => bytes.fill(0),
            _ => world.chip.exchange(bytes, &mut world.air),
        }
        Ok(())
    }

    fn set(&mut self, pin: u8, high: bool) {
        let world = &mut *self.world();
        let was_high = world.outputs.insert(pin, high).expect("the pin was never claimed");
        if pin == world.pins.reset && high != was_high {
            world.chip.reset(world.air.now);
            world.trouble.take_if(|trouble| matches!(trouble, Trouble::Hung | Trouble::Crashed));
        }
    }

    fn is_high(&self, pin: u8) -> bool {
        let world = self.world();
        let &(_, line) = world
            .pins
            .inputs
            .iter()
            .find(|(input, _)| *input == pin)
            .expect("nothing is on the pin");
        match world.trouble {
            Some(Trouble::Absent(_)) => false,
            Some(Trouble::Stuck(stuck, high)) if stuck == line => high,
            _ => world.chip.level(line, world.air.now),
        }
    }

    fn now(&self) -> Duration {
        self.world().air.now
    }

    fn sleep(&mut self, time: Duration) {
        let world = &mut *self.world();
        let mode = world.chip.mode();
        if matches!(mode, Mode::Sending | Mode::Receiving) {
            for (pin, wanted) in [
                (world.pins.high_to_receive, Mode::Receiving),
                (world.pins.high_to_send, Mode::Sending),
            ] {
                assert!(
                    pin.is_none_or(|pin| world.outputs[&pin] == (mode == wanted)),
                    "the antenna switch is wrong"
                );
            }
        }
        world.sleeps += 1;
        world.air.now +=
            time + if time > Duration::from_millis(5) { world.oversleep } else { Duration::ZERO };
        assert!(world.air.now < Duration::from_secs(600), "a wait has no deadline");
        if world.trouble != Some(Trouble::Hung) {
            world.chip.advance(world.air.now);
        }
    }
}
