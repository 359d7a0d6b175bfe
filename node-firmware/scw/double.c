/* A test double of a licensee's library, to prove that one links. It knows nothing of SENSIBUS.
 *
 * It never gives a reading: every measurement fails, so a node built with it reports only gaps and one of the codes
 * below. It pulses the wire, so connect no probe. */
#include "spillwatch_scw.h"

enum { DOUBLE_ALL_WORKS = -32001, DOUBLE_WIRE_IS_STUCK = -32002, DOUBLE_CLOCK_IS_WRONG = -32003 };
enum { SETTLE_MICROS = 100 };

static bool settles_high(void) {
    spillwatch_wait_micros(SETTLE_MICROS);
    return spillwatch_bus_is_high();
}

int16_t spillwatch_scw_start(void) {
    spillwatch_bus_release();
    return settles_high() ? 0 : DOUBLE_WIRE_IS_STUCK;
}

int16_t spillwatch_scw_measure(uint8_t electrode, uint32_t hertz, int16_t *in_phase, int16_t *quadrature) {
    (void)electrode, (void)hertz, (void)in_phase, (void)quadrature;

    spillwatch_bus_begin();
    uint32_t began = spillwatch_micros();
    spillwatch_bus_drive(false);
    bool stayed_high = settles_high();
    uint32_t took = spillwatch_micros() - began;
    spillwatch_bus_release();
    spillwatch_bus_end();

    if (stayed_high) {
        return DOUBLE_WIRE_IS_STUCK;
    }
    return took < SETTLE_MICROS ? DOUBLE_CLOCK_IS_WRONG : DOUBLE_ALL_WORKS;
}
