/* The wake line. It is wired to the gateway's power button, so it is pulled only briefly, and only while the gateway is
 * off. */
#ifndef SW_WAKE_H
#define SW_WAKE_H

#include <stdbool.h>
#include <stdint.h>

struct sw_needs {
    bool spill;
    bool backlog;
    uint8_t wakes_a_day;
    uint64_t backlog_span_ms;
};

/* It starts as zeros. */
struct sw_wake {
    bool gateway_is_off;
    uint64_t off_since;
    /* A call costs one wake, however many pulses it takes: they use no charge until the gateway starts. */
    bool is_calling;
    uint64_t next_pulse;
    uint32_t pause_ms;
    bool is_pulled;
    uint64_t pulse_ends;
    /* When the allowance for spills will be whole again. */
    uint64_t spills_paid_by;
    uint64_t next_backlog_wake;
    bool is_withholding;
    uint32_t spill_wakes, backlog_wakes, withheld_wakes;
};

/* A new trip does not sit out the pause that unanswered pulses have built up. */
void sw_wake_hurry(struct sw_wake *wake);
/* Says whether the line is pulled. */
bool sw_wake_update(struct sw_wake *wake, uint64_t ticks, bool gateway_is_on, const struct sw_needs *needs);

#endif
