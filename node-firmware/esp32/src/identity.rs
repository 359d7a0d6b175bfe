//! Who this node is, and which start of it this is.

use esp_hal::delay::Delay;
use esp_hal::peripherals::{ADC1, RNG};
use esp_hal::rng::{Rng, TrngSource};
use spillwatch_node::{DEFAULT_PERIOD_MS, Identity, Probe};
use spillwatch_wire::Address;

pub fn address(rng: RNG<'_>, adc: ADC1<'_>) -> Address {
    let mac = esp_hal::efuse::base_mac_address();
    let board = mac.as_bytes().last_chunk().expect("a MAC address has six bytes");
    // With the radio off the generator is only pseudo-random, unless the ADC's noise is fed into it.
    let _noise = TrngSource::new(rng, adc);
    Delay::new().delay_millis(1);
    Address { board: u32::from_be_bytes(*board), boot: Rng::new().random() }
}

pub fn identity<P: Probe>(address: Address, probe: &P) -> Identity<'static> {
    Identity {
        address,
        period_ms: DEFAULT_PERIOD_MS,
        simulated: P::SIMULATED,
        firmware: env!("FIRMWARE"),
        reset: crate::chip::reset_cause(),
        channels: probe.channels(),
    }
}
