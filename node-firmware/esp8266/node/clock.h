/* Ticks that stay right across light sleep, which stops the crystal's counter. */
#ifndef SW_CLOCK_H
#define SW_CLOCK_H

#include <stdint.h>

/* It starts as zeros. */
struct sw_clock {
    uint64_t elapsed_us;
    uint32_t last_micros;
};

/* `micros` wraps every 71 minutes, so call it more often than that, and just before each sleep. */
uint64_t sw_clock_ticks(struct sw_clock *clock, uint32_t micros);
/* Counts a sleep by the RTC alone, whatever `micros` did meanwhile. `cycle_length` is in 4,096ths of a microsecond. */
void sw_clock_slept(struct sw_clock *clock, uint32_t rtc_cycles, uint32_t cycle_length, uint32_t micros);

#endif
