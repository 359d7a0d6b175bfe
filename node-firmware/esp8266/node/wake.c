#include "wake.h"

#define DAY_MS 86400000u
/* Long enough for a button, and far too short for the long press that forces a board off. */
#define PULSE_MS 300u
/* A power board ignores its button while it is still switching off. */
#define SETTLE_MS 2000u
/* The pause between pulses doubles from the first to the last. */
#define FIRST_PAUSE_MS 10000u
#define LAST_PAUSE_MS 320000u
/* So many wakes can come in a row, since spills often do. */
#define BURST 4u

void sw_wake_hurry(struct sw_wake *wake) {
    if (!wake->is_calling || wake->pause_ms <= FIRST_PAUSE_MS) return;
    wake->next_pulse -= wake->pause_ms - FIRST_PAUSE_MS;
    wake->pause_ms = FIRST_PAUSE_MS;
}

/* A backlog wake serves a spill too, and comes out of an allowance of its own. */
static bool spend(struct sw_wake *wake, uint64_t ticks, const struct sw_needs *needs) {
    if (needs->wakes_a_day == 0) return false;
    uint32_t gap_ms = DAY_MS / needs->wakes_a_day;
    uint32_t credit_ms = gap_ms * ((needs->wakes_a_day < BURST ? needs->wakes_a_day : BURST) - 1);
    if (needs->backlog && wake->next_backlog_wake <= ticks) {
        wake->next_backlog_wake = ticks + needs->backlog_span_ms / 2;
        wake->backlog_wakes++;
        return true;
    }
    if (needs->spill && wake->spills_paid_by <= ticks + credit_ms) {
        wake->spills_paid_by = (wake->spills_paid_by > ticks ? wake->spills_paid_by : ticks) + gap_ms;
        wake->spill_wakes++;
        return true;
    }
    if (needs->spill && !wake->is_withholding) wake->withheld_wakes++;
    wake->is_withholding = needs->spill;
    return false;
}

static void begin_pulse(struct sw_wake *wake, uint64_t ticks) {
    wake->pause_ms = wake->pause_ms == 0 ? FIRST_PAUSE_MS : 2 * wake->pause_ms;
    if (wake->pause_ms > LAST_PAUSE_MS) wake->pause_ms = LAST_PAUSE_MS;
    wake->next_pulse = ticks + wake->pause_ms;
    wake->is_pulled = true;
    wake->pulse_ends = ticks + PULSE_MS;
}

bool sw_wake_update(struct sw_wake *wake, uint64_t ticks, bool gateway_is_on, const struct sw_needs *needs) {
    if (!needs->spill) wake->is_withholding = false;
    if (wake->pulse_ends <= ticks) wake->is_pulled = false;
    if (gateway_is_on) {
        wake->gateway_is_off = wake->is_calling = wake->is_pulled = false;
        return false;
    }
    if (!wake->gateway_is_off) {
        wake->gateway_is_off = true;
        wake->off_since = ticks;
    }
    if (!wake->is_calling && spend(wake, ticks, needs)) {
        wake->is_calling = true;
        wake->next_pulse = wake->off_since + SETTLE_MS;
        wake->pause_ms = 0;
    }
    if (wake->is_calling && wake->next_pulse <= ticks) begin_pulse(wake, ticks);
    return wake->is_pulled;
}
