//! The real drivers against fakes of both chips.

mod exchanges;
mod fake;
mod faults;
mod wiring;

use std::time::Duration;

use self::fake::air::{Downlink, Signal};
use self::fake::{Bench, Mode};
use crate::{Channel, Radio, Received};

const SECOND: Duration = Duration::from_secs(1);
const SF9: Channel = channel(868_100_000, 9, 125);
const RX2: Channel = channel(869_525_000, 12, 125);

const fn channel(frequency_hz: u32, spreading_factor: u8, bandwidth_khz: u16) -> Channel {
    Channel { frequency_hz, spreading_factor, bandwidth_khz }
}

fn after_an_uplink(bench: &Bench) -> Box<dyn Radio> {
    let mut radio = bench.open().unwrap();
    radio.transmit(SF9, 14, b"spill").unwrap();
    radio
}

/// Has the network answer the last uplink, and returns what the radio should make of it.
fn answer(bench: &Bench, channel: Channel, delay: Duration, length: u8) -> Option<Received> {
    let received = Received { frame: (0..length).collect(), rssi_dbm: -117, snr_db: -9 };
    let air = &mut bench.world().air;
    let start = air.uplinks.last().unwrap().end + delay;
    air.downlinks.push(Downlink {
        signal: Signal::downlink(channel),
        start,
        received: received.clone(),
    });
    Some(received)
}

#[track_caller]
fn assert_at_rest(bench: &Bench) {
    let world = bench.world();
    assert_eq!(world.chip.mode(), Mode::Asleep);
    assert_eq!(world.outputs, bench.hat.outputs_at_rest().collect());
}
