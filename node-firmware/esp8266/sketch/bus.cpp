/* The firmware's side of spillwatch_scw.h. It is in IRAM and sets registers, since a miss in the flash cache would
 * stretch a bit. setup() has turned the pull-up on. */
#include "../../scw/spillwatch_scw.h"
#include "board.h"

constexpr uint32_t BUS_BIT = 1u << BUS_PIN;

static uint32_t interrupt_state;

void IRAM_ATTR spillwatch_bus_drive(bool high) {
    if (high) {
        GPOS = BUS_BIT;
    } else {
        GPOC = BUS_BIT;
    }
    /* pinMode() leaves an input's driver as an open drain. */
    GPC(BUS_PIN) &= ~(1u << GPCD);
    GPES = BUS_BIT;
}

void IRAM_ATTR spillwatch_bus_release() {
    GPEC = BUS_BIT;
}

bool IRAM_ATTR spillwatch_bus_is_high() {
    return (GPI & BUS_BIT) != 0;
}

uint32_t IRAM_ATTR spillwatch_micros() {
    return micros();
}

void IRAM_ATTR spillwatch_wait_micros(uint32_t duration) {
    delayMicroseconds(duration);
}

void IRAM_ATTR spillwatch_bus_begin() {
    interrupt_state = xt_rsil(15);
}

void IRAM_ATTR spillwatch_bus_end() {
    xt_wsr_ps(interrupt_state);
}
