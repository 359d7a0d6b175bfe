//! Both sides of `scw/spillwatch_scw.h`: the calls into a licensee's library, and what that library may call.
//!
//! The exported names are the header's, and their prefix keeps them from clashing. Their code is in RAM, where no wait
//! for the flash can stretch a pulse.

use core::cell::{Cell, RefCell};

use critical_section::{CriticalSection, Mutex, RestoreState};
use esp_hal::delay::Delay;
use esp_hal::gpio::{Flex, InputConfig, OutputConfig, Pin, Pull};
use esp_hal::ram;
use esp_hal::time::Instant;
use spillwatch_node::Probe;
use spillwatch_node::probe::scw::{Electrode, Library, Scw};

static WIRE: Mutex<RefCell<Option<Flex<'static>>>> = Mutex::new(RefCell::new(None));
/// How to restore interrupts, during a transfer.
static TRANSFER: Mutex<Cell<Option<RestoreState>>> = Mutex::new(Cell::new(None));

// SAFETY: these are the header's signatures, and it asks nothing of the caller but two places to write to.
unsafe extern "C" {
    safe fn spillwatch_scw_start() -> i16;
    safe fn spillwatch_scw_measure(
        electrode: u8,
        hertz: u32,
        in_phase: &mut i16,
        quadrature: &mut i16,
    ) -> i16;
}

struct Linked;

pub fn open(pin: impl Pin + 'static) -> impl Probe {
    let mut wire = Flex::new(pin);
    wire.apply_output_config(&OutputConfig::default());
    wire.apply_input_config(&InputConfig::default().with_pull(Pull::Up));
    wire.set_input_enable(true);
    critical_section::with(|section| WIRE.replace(section, Some(wire)));
    Scw::new(Linked)
}

impl Library for Linked {
    fn start(&mut self) -> Result<(), i16> {
        finish(spillwatch_scw_start())
    }

    fn measure(&mut self, electrode: Electrode, hertz: u32) -> Result<[i16; 2], i16> {
        let (mut in_phase, mut quadrature) = (0, 0);
        finish(spillwatch_scw_measure(electrode as u8, hertz, &mut in_phase, &mut quadrature))?;
        Ok([in_phase, quadrature])
    }
}

/// A library that gives up in the middle of a transfer must not leave the node deaf.
fn finish(code: i16) -> Result<(), i16> {
    spillwatch_bus_end();
    if code == 0 { Ok(()) } else { Err(code) }
}

#[inline(always)]
fn with_wire<T>(action: impl FnOnce(&mut Flex<'static>) -> T) -> T {
    critical_section::with(|section| {
        action(WIRE.borrow_ref_mut(section).as_mut().expect("the probe is open"))
    })
}

#[ram]
#[unsafe(no_mangle)]
extern "C" fn spillwatch_bus_drive(high: bool) {
    with_wire(|wire| {
        wire.set_level(high.into());
        wire.set_output_enable(true);
    });
}

#[ram]
#[unsafe(no_mangle)]
extern "C" fn spillwatch_bus_release() {
    with_wire(|wire| wire.set_output_enable(false));
}

#[ram]
#[unsafe(no_mangle)]
extern "C" fn spillwatch_bus_is_high() -> bool {
    with_wire(|wire| wire.is_high())
}

#[ram]
#[unsafe(no_mangle)]
extern "C" fn spillwatch_micros() -> u32 {
    Instant::now().duration_since_epoch().as_micros() as u32
}

#[ram]
#[unsafe(no_mangle)]
extern "C" fn spillwatch_wait_micros(micros: u32) {
    Delay::new().delay_micros(micros);
}

#[ram]
#[unsafe(no_mangle)]
extern "C" fn spillwatch_bus_begin() {
    // SAFETY: `spillwatch_bus_end` releases it, by `finish` at the latest, and the token lives only until then.
    let (state, section) = unsafe { (critical_section::acquire(), CriticalSection::new()) };
    assert!(TRANSFER.borrow(section).replace(Some(state)).is_none(), "transfers do not nest");
}

#[ram]
#[unsafe(no_mangle)]
extern "C" fn spillwatch_bus_end() {
    if let Some(state) = critical_section::with(|section| TRANSFER.borrow(section).take()) {
        // SAFETY: the state is from the `acquire` that is still open, and was taken, so it is released once.
        unsafe { critical_section::release(state) }
    }
}
