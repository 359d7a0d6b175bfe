//! The node's own watch on its samples: the gateway's baseline watcher, and the plain limits.

use spillwatch_watch::{Event, LIMIT_CROSSED, LIMIT_LEFT, Sample, Streak, Tuning, Watcher};
use spillwatch_wire::{Channel, GAP, MAX_CHANNELS, Orders};

pub(crate) struct Trip {
    watcher: Watcher,
    limits: [Limit; MAX_CHANNELS],
}

#[derive(Clone, Copy, Default)]
struct Limit {
    is_crossed: bool,
    /// How long the channel has been on the other side.
    contrary: Streak,
}

impl Trip {
    pub fn new(channels: usize) -> Self {
        Self { watcher: Watcher::new(channels), limits: Default::default() }
    }

    /// Says whether a spill began, or a limit was crossed, with this sample. One that goes on trips only once.
    pub fn observe(
        &mut self,
        sequence: u32,
        ticks: u64,
        counts: &[i16],
        channels: &[Channel<'_>],
        orders: &Orders,
    ) -> bool {
        let readings =
            counts.iter().zip(channels).map(|(&count, it)| Channel::reading(count, it.scale));
        let readings: heapless::Vec<f32, MAX_CHANNELS> = readings.collect();
        let maintenance = ticks < orders.maintenance_until;
        let sample =
            Sample { row: sequence.into(), clock_ms: ticks, readings: &readings, maintenance };
        let tuning = Tuning {
            sensitivity: f32::from(orders.sensitivity) / 100.0,
            rebaseline_after_ms: u64::from(orders.rebaseline_after_s) * 1000,
        };
        let mut tripped = false;
        self.watcher.observe(sample, tuning, |event| tripped |= matches!(event, Event::Began(_)));
        for (place, (limit, count)) in self.limits.iter_mut().zip(counts).enumerate() {
            if maintenance || *count == GAP {
                continue;
            }
            let is_outside = orders.limits.get(place).is_some_and(|range| !range.contains(count));
            limit.contrary.note(is_outside != limit.is_crossed, sample.mark());
            let span = if limit.is_crossed { LIMIT_LEFT } else { LIMIT_CROSSED };
            if limit.contrary.has_lasted(span, sample.mark()) {
                *limit = Limit { is_crossed: is_outside, ..Limit::default() };
                tripped |= is_outside;
            }
        }
        tripped
    }
}
