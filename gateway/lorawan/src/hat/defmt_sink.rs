//! `lora-phy` always logs through `defmt`. Without a logger, a build with `DEFMT_LOG` set would not link.
#![expect(unsafe_code, reason = "the trait is unsafe, though this logger does nothing")]

#[defmt::global_logger]
struct Sink;

// SAFETY: there is no state to guard.
unsafe impl defmt::Logger for Sink {
    fn acquire() {}
    unsafe fn flush() {}
    unsafe fn release() {}
    unsafe fn write(_: &[u8]) {}
}

defmt::timestamp!("");
