/* The node's own watch on its samples: the plain limits, and a threshold around a moving average. */
#ifndef SW_TRIP_H
#define SW_TRIP_H

#include "orders.h"

/* For how many samples in a row something has been true, and since when. */
struct sw_streak {
    uint32_t samples;
    uint64_t since;
};

void sw_streak_note(struct sw_streak *streak, bool holds, uint64_t ticks);
/* It takes both so many samples and so much time. Where samples are rare, three of them and an hour will do. */
bool sw_streak_has_lasted(const struct sw_streak *streak, uint32_t samples, uint32_t ms, uint64_t ticks);

struct sw_sample {
    uint64_t ticks;
    uint32_t period_ms;
    const int16_t *counts;
    uint8_t channels;
};

struct sw_limit {
    bool is_crossed;
    /* How long the channel has been on the other side. */
    struct sw_streak contrary;
};

/* Says whether a limit was crossed with this sample. There is one for each channel, and they start as zeros. */
bool sw_limits_observe(struct sw_limit *limits, const struct sw_sample *sample, const struct sw_orders *orders);

struct sw_baseline {
    /* In 65,536ths of a count. */
    int64_t mean, deviation;
    uint32_t samples;
};

/* It starts as zeros. */
struct sw_threshold {
    struct sw_baseline baselines[SW_MAX_CHANNELS];
    bool is_in_spill;
    uint64_t spill_began;
    int64_t peak;
    /* How long the water has looked otherwise than `is_in_spill` says. */
    struct sw_streak contrary;
};

/* Says whether a spill began with this sample. One that goes on trips only once. */
bool sw_threshold_observe(struct sw_threshold *threshold, const struct sw_sample *sample,
                          const struct sw_orders *orders);
/* It learns the water anew, and is silent until it has. */
void sw_threshold_forget(struct sw_threshold *threshold);

#endif
