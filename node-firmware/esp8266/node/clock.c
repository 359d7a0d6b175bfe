#include "clock.h"

uint64_t sw_clock_ticks(struct sw_clock *clock, uint32_t micros) {
    clock->elapsed_us += (uint32_t)(micros - clock->last_micros);
    clock->last_micros = micros;
    return clock->elapsed_us / 1000;
}

void sw_clock_slept(struct sw_clock *clock, uint32_t rtc_cycles, uint32_t cycle_length, uint32_t micros) {
    clock->elapsed_us += ((uint64_t)rtc_cycles * cycle_length + 2048) / 4096;
    clock->last_micros = micros;
}
