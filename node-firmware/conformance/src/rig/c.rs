//! The C node, its probes and its clock, behind safe types.

#![expect(unsafe_code, reason = "calling C is unsafe, and only this file does it")]

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char};
use std::{ptr, slice};

use spillwatch_node::Identity;
use spillwatch_node::probe::scw::{Electrode, Library};
use spillwatch_wire::{Channel, Channels, GAP};

use super::Node;

#[repr(C)]
struct CChannel {
    name: *const c_char,
    unit: *const c_char,
    scale: i8,
}

#[repr(C)]
pub struct CProbe {
    channels: *const CChannel,
    channel_count: u8,
    pub is_simulated: bool,
    read: Option<unsafe extern "C" fn(*mut i16) -> i16>,
}

#[repr(C)]
struct CIdentity {
    board: u32,
    boot: u32,
    period_ms: u32,
    reset: u8,
    firmware: *const c_char,
    probe: *const CProbe,
}

#[repr(C)]
#[derive(Default)]
pub struct CClock {
    elapsed_us: u64,
    last_micros: u32,
}

// SAFETY: these and the types above follow the headers in esp8266/node. The statics are constants.
unsafe extern "C" {
    pub safe static sw_analog_probe: CProbe;
    pub safe static sw_bench_probe: CProbe;
    pub safe static sw_ph_probe: CProbe;
    pub safe static sw_scw_probe: CProbe;
    safe static sw_node_size: usize;

    pub safe fn sw_clock_ticks(clock: &mut CClock, micros: u32) -> u64;
    pub safe fn sw_clock_slept(clock: &mut CClock, cycles: u32, cycle_length: u32, micros: u32);

    fn sw_node_start(node: *mut u64, identity: &CIdentity, memory: *mut u8, size: usize) -> bool;
    fn sw_node_due_slot(node: *const u64, ticks: u64, slot: &mut u64) -> bool;
    fn sw_node_record(node: *mut u64, slot: u64, counts: *const i16);
    fn sw_node_probe_failed(node: *mut u64, code: i16);
    fn sw_node_wake_line(node: *mut u64, ticks: u64, gateway_is_on: bool) -> bool;
    fn sw_node_next_deadline(node: *const u64) -> u64;
    fn sw_node_receive(node: *mut u64, bytes: *const u8, count: usize);
    fn sw_node_poll_frame(node: *mut u64, ticks: u64, frame: &mut *const u8) -> usize;
}

pub struct CNode {
    /// A `struct sw_node`, in words for their alignment.
    state: Vec<u64>,
    channels: usize,
}

impl CNode {
    /// All that the node points to is leaked, and so outlives it.
    pub fn new(identity: &Identity<'_>, memory: Vec<u8>) -> Option<Self> {
        let text = |text: &str| CString::new(text).unwrap().into_raw().cast_const();
        let channel = |it: &Channel<'_>| CChannel {
            name: text(it.name),
            unit: text(it.unit),
            scale: it.scale,
        };
        let channels = Vec::from_iter(identity.channels.iter().map(channel)).leak();
        let probe = CProbe {
            channels: channels.as_ptr(),
            channel_count: channels.len() as u8,
            is_simulated: identity.simulated,
            read: None,
        };
        let identity = CIdentity {
            board: identity.address.board,
            boot: identity.address.boot,
            period_ms: identity.period_ms,
            reset: identity.reset as u8,
            firmware: text(identity.firmware),
            probe: Box::leak(Box::new(probe)),
        };
        let (mut state, memory) = (vec![0; sw_node_size.div_ceil(8)], memory.leak());
        // SAFETY: `state` has the size of a node, and `memory` the size that is given.
        unsafe { sw_node_start(state.as_mut_ptr(), &identity, memory.as_mut_ptr(), memory.len()) }
            .then_some(Self { state, channels: channels.len() })
    }
}

// SAFETY: in each call `state` is a node that has started, and no other pointer is kept.
impl Node for CNode {
    fn due_slot(&self, ticks: u64) -> Option<u64> {
        let mut slot = 0;
        unsafe { sw_node_due_slot(self.state.as_ptr(), ticks, &mut slot) }.then_some(slot)
    }

    fn record(&mut self, slot: u64, counts: &[i16]) {
        assert_eq!(counts.len(), self.channels);
        unsafe { sw_node_record(self.state.as_mut_ptr(), slot, counts.as_ptr()) }
    }

    fn probe_failed(&mut self, code: i16) {
        unsafe { sw_node_probe_failed(self.state.as_mut_ptr(), code) }
    }

    fn wake_line(&mut self, ticks: u64, gateway_is_on: bool) -> bool {
        unsafe { sw_node_wake_line(self.state.as_mut_ptr(), ticks, gateway_is_on) }
    }

    fn next_deadline(&self) -> u64 {
        unsafe { sw_node_next_deadline(self.state.as_ptr()) }
    }

    fn receive(&mut self, bytes: &[u8]) {
        unsafe { sw_node_receive(self.state.as_mut_ptr(), bytes.as_ptr(), bytes.len()) }
    }

    fn poll_frame(&mut self, ticks: u64) -> Option<Vec<u8>> {
        let mut frame = ptr::null();
        let length = unsafe { sw_node_poll_frame(self.state.as_mut_ptr(), ticks, &mut frame) };
        (length > 0).then(|| unsafe { slice::from_raw_parts(frame, length) }.to_vec())
    }
}

// SAFETY: outside this file there are only the C's own probes, whose channels are constants.
impl CProbe {
    pub fn channels(&self) -> Channels<'static> {
        let text = |text| unsafe { CStr::from_ptr(text) }.to_str().unwrap();
        let channels = unsafe { slice::from_raw_parts(self.channels, self.channel_count.into()) };
        let channel =
            |it: &CChannel| Channel { name: text(it.name), unit: text(it.unit), scale: it.scale };
        channels.iter().map(channel).collect()
    }

    /// The bench and scw probes keep their state in statics, so only one test may read each.
    pub fn read(&self) -> (Vec<i16>, Result<(), i16>) {
        let mut counts = vec![GAP; self.channel_count.into()];
        let code = unsafe { self.read.unwrap()(counts.as_mut_ptr()) };
        (counts, if code == 0 { Ok(()) } else { Err(code) })
    }
}

thread_local! {
    /// What the C's probes find behind `spillwatch_scw.h`, and on the ADC pin.
    pub static LIBRARY: RefCell<Option<Box<dyn Library>>> = RefCell::default();
    pub static ADC: Cell<u16> = Cell::default();
}

#[unsafe(no_mangle)]
extern "C" fn sw_board_read_adc() -> u16 {
    ADC.get()
}

#[unsafe(no_mangle)]
extern "C" fn spillwatch_scw_start() -> i16 {
    LIBRARY.with_borrow_mut(|library| library.as_mut().unwrap().start()).err().unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn spillwatch_scw_measure(
    electrode: u8,
    hertz: u32,
    in_phase: &mut i16,
    quadrature: &mut i16,
) -> i16 {
    use Electrode::{Gold, Nickel, Platinum, Silver};
    let electrode = [Platinum, Gold, Silver, Nickel][usize::from(electrode)];
    let parts = LIBRARY.with_borrow_mut(|it| it.as_mut().unwrap().measure(electrode, hertz));
    parts.map(|parts| [*in_phase, *quadrature] = parts).err().unwrap_or(0)
}
