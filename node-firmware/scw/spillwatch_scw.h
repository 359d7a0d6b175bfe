/* The boundary between a spillwatch node and Sensichips' SENSIPLUS library, which is not public.
 *
 * A licensee writes the first two functions on top of that library. The firmware supplies the rest. */
#ifndef SPILLWATCH_SCW_H
#define SPILLWATCH_SCW_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SPILLWATCH_PLATINUM = 0, SPILLWATCH_GOLD = 1, SPILLWATCH_SILVER = 2, SPILLWATCH_NICKEL = 3 };

/* Both return 0, or a code of your own, which the gateway reports. */

/* Finds the chip and sets it up. Called before the first sample, and again after any error. */
int16_t spillwatch_scw_start(void);

/* One impedance measurement, in the raw counts of the vendor's log. Use the gains and filter that the log was made
 * with, or its model will not fit. A sample is six of these, and should take less than its period. */
int16_t spillwatch_scw_measure(uint8_t electrode, uint32_t hertz, int16_t *in_phase, int16_t *quadrature);

/* The single wire. It starts released, with the chip's weak pull-up on. */
void spillwatch_bus_drive(bool high);
void spillwatch_bus_release(void);
bool spillwatch_bus_is_high(void);

/* Microseconds, which wrap, and a busy wait. */
uint32_t spillwatch_micros(void);
void spillwatch_wait_micros(uint32_t micros);

/* No interrupt runs between these two, so keep them to one transfer, of 10 ms at most. They do not nest. */
void spillwatch_bus_begin(void);
void spillwatch_bus_end(void);

#ifdef __cplusplus
}
#endif

#endif
