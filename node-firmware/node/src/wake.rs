//! The wake line. It is wired to the gateway's power button, so it is pulled only briefly, and only while the
//! gateway is off.

const DAY_MS: u64 = 86_400_000;
/// Long enough for a button, and far too short for the long press that forces a board off.
const PULSE_MS: u64 = 300;
/// A power board ignores its button while it is still switching off.
const SETTLE_MS: u64 = 2_000;
/// The pause between pulses doubles from the first to the second.
const PAUSES_MS: (u64, u64) = (10_000, 320_000);
/// So many wakes can come in a row, since spills often do.
const BURST: u8 = 4;

#[derive(Clone, Copy)]
pub(crate) struct Needs {
    pub spill: bool,
    pub backlog: bool,
    pub wakes_a_day: u8,
    pub backlog_span_ms: u64,
}

#[derive(Default)]
pub(crate) struct Wake {
    off_since: Option<u64>,
    /// It costs one wake, however many pulses it takes: they use no charge until the gateway starts.
    call: Option<Call>,
    pub pulse_ends: Option<u64>,
    /// When the allowance for spills will be whole again.
    spills_paid_by: u64,
    next_backlog_wake: u64,
    is_withholding: bool,
    pub spill_wakes: u32,
    pub backlog_wakes: u32,
    pub withheld_wakes: u32,
}

struct Call {
    next_pulse: u64,
    pause_ms: u64,
}

impl Wake {
    pub fn gateway_is_off(&self) -> bool {
        self.off_since.is_some()
    }

    /// A new trip does not sit out the pause that unanswered pulses have built up.
    pub fn hurry(&mut self) {
        if let Some(call) = &mut self.call {
            let last_pulse = call.next_pulse - call.pause_ms;
            call.pause_ms = call.pause_ms.min(PAUSES_MS.0);
            call.next_pulse = last_pulse + call.pause_ms;
        }
    }

    /// Says whether the line is pulled.
    pub fn update(&mut self, ticks: u64, gateway_is_on: bool, needs: Needs) -> bool {
        self.is_withholding &= needs.spill;
        self.pulse_ends.take_if(|ends| *ends <= ticks);
        if gateway_is_on {
            (self.off_since, self.call, self.pulse_ends) = (None, None, None);
            return false;
        }
        let off_since = *self.off_since.get_or_insert(ticks);
        if self.call.is_none() && self.spend(ticks, needs) {
            self.call = Some(Call { next_pulse: off_since + SETTLE_MS, pause_ms: 0 });
        }
        if let Some(call) = self.call.as_mut().filter(|call| call.next_pulse <= ticks) {
            call.pause_ms = (2 * call.pause_ms).clamp(PAUSES_MS.0, PAUSES_MS.1);
            call.next_pulse = ticks + call.pause_ms;
            self.pulse_ends = Some(ticks + PULSE_MS);
        }
        self.pulse_ends.is_some()
    }

    pub fn next_pulse(&self) -> Option<u64> {
        self.call.as_ref().map(|call| call.next_pulse)
    }

    /// A backlog wake serves a spill too, and comes out of an allowance of its own.
    fn spend(&mut self, ticks: u64, needs: Needs) -> bool {
        let Some(gap_ms) = DAY_MS.checked_div(needs.wakes_a_day.into()) else { return false };
        let credit_ms = gap_ms * u64::from(needs.wakes_a_day.min(BURST) - 1);
        if needs.backlog && self.next_backlog_wake <= ticks {
            self.next_backlog_wake = ticks + needs.backlog_span_ms / 2;
            self.backlog_wakes += 1;
        } else if needs.spill && self.spills_paid_by <= ticks + credit_ms {
            self.spills_paid_by = self.spills_paid_by.max(ticks) + gap_ms;
            self.spill_wakes += 1;
        } else {
            self.withheld_wakes += u32::from(needs.spill && !self.is_withholding);
            self.is_withholding = needs.spill;
            return false;
        }
        true
    }
}
