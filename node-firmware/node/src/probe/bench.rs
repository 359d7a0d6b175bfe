//! A simulated signal for testing cables and the wake line: ten noisy levels that jump once an hour.

use core::ops::Range;

use spillwatch_wire::{Channel, Channels};

use super::Probe;

const NAMES: [&str; 10] = [
    "BENCH_0", "BENCH_1", "BENCH_2", "BENCH_3", "BENCH_4", "BENCH_5", "BENCH_6", "BENCH_7",
    "BENCH_8", "BENCH_9",
];
/// At the default period: from the tenth minute of each hour to the fifteenth.
pub const JUMP: Range<u32> = 375..562;
pub const CYCLE: u32 = 2250;

#[derive(Default)]
pub struct Bench {
    taken: u32,
}

/// It depends on nothing else, so whoever receives a sample can check it.
pub fn count(sequence: u32, channel: u8) -> i16 {
    let level = 1000 * (i16::from(channel) + 1);
    let jump = if JUMP.contains(&(sequence % CYCLE)) { level / 2 } else { 0 };
    let mut hash = sequence.wrapping_mul(16).wrapping_add(channel.into()).wrapping_mul(0x9e37_79b1);
    hash = (hash ^ (hash >> 15)).wrapping_mul(0x85eb_ca6b);
    level + jump + (hash >> 28) as i16 - 8
}

impl Probe for Bench {
    const SIMULATED: bool = true;

    fn channels(&self) -> Channels<'static> {
        NAMES.map(|name| Channel { name, unit: "count", scale: 0 }).into()
    }

    fn read(&mut self, counts: &mut [i16]) -> Result<(), i16> {
        (0..).zip(counts).for_each(|(channel, it)| *it = count(self.taken, channel));
        self.taken = self.taken.wrapping_add(1);
        Ok(())
    }
}
