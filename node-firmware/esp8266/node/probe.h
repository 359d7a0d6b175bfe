/* Whatever gives a node its readings. */
#ifndef SW_PROBE_H
#define SW_PROBE_H

#include <stdbool.h>
#include <stdint.h>

#define SW_MAX_CHANNELS 16
/* The count of a channel that could not be read. */
#define SW_GAP INT16_MIN

struct sw_channel {
    const char *name;
    const char *unit;
    /* A reading is its count times ten to this power, so pH 7.25 is 725 at -2. */
    int8_t scale;
};

struct sw_probe {
    const struct sw_channel *channels;
    uint8_t channel_count;
    /* Its samples say nothing of any water, and are marked so all the way upstream. */
    bool is_simulated;
    /* Fills in one count for each channel, and leaves those that it could not read as they come: gaps. Gives 0, or a
     * code of the probe's own, which the gateway reports. */
    int16_t (*read)(int16_t *counts);
};

/* A build holds one of these, from ../probes. */
extern const struct sw_probe sw_analog_probe, sw_bench_probe, sw_scw_probe;

#endif
