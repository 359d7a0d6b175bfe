//! The chip as the node's loop sees it.

use esp_hal::gpio::{Event, Input, Output};
use esp_hal::time::Duration;
use spillwatch_node::Board;

use crate::clock::Clock;
use crate::line::{self, Line};
use crate::watchdog::LONGEST_WAIT;

pub struct Esp {
    line: Line,
    sense: Input<'static>,
    /// The level of `sense` that the loop has not yet seen.
    power_change: Event,
    wake: Output<'static>,
    clock: Clock,
}

impl Esp {
    pub fn new(line: Line, sense: Input<'static>, wake: Output<'static>, clock: Clock) -> Self {
        Self { line, sense, power_change: Event::LowLevel, wake, clock }
    }
}

impl Board for Esp {
    const SEND_QUEUE: usize = line::SEND_QUEUE;

    fn ticks(&mut self) -> u64 {
        self.clock.micros() / 1000
    }

    fn gateway_is_on(&mut self) -> bool {
        let is_on = self.sense.is_high();
        self.power_change = if is_on { Event::LowLevel } else { Event::HighLevel };
        is_on
    }

    fn pull_wake_line(&mut self, pulled: bool) {
        self.wake.set_level(pulled.into());
    }

    fn receive(&mut self, buffer: &mut [u8]) -> usize {
        self.line.receive(buffer)
    }

    fn queued(&mut self) -> usize {
        self.line.queued()
    }

    fn send(&mut self, bytes: &[u8]) {
        self.line.send(bytes);
    }

    fn feed_watchdog(&mut self) {
        self.clock.rtc.rwdt.feed();
    }

    /// Interrupts are held off from the last look until the CPU halts, so none slips in between. One that is pending
    /// still ends the wait.
    fn wait_until(&mut self, ticks: u64, may_sleep: bool) {
        critical_section::with(|section| {
            let left_us = ticks.saturating_mul(1000).saturating_sub(self.clock.micros());
            if left_us == 0 || self.line.has_received() {
                return;
            }
            let span = Duration::from_micros(left_us).min(LONGEST_WAIT);
            // A level, unlike an edge, also catches a change that has already come. esp-hal's own handler ends the
            // listening when it fires.
            self.sense.listen(self.power_change);
            if may_sleep {
                // Nobody hears it now, and the gateway will say where to go on from.
                self.line.discard_queued();
                self.clock.sleep(span, section);
            } else {
                self.clock.idle(span, section);
            }
        });
    }
}
