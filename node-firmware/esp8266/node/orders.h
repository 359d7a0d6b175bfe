/* What the gateway hands a node: how fast to sample, and what is worth a wake. */
#ifndef SW_ORDERS_H
#define SW_ORDERS_H

#include "frame.h"
#include "probe.h"

struct sw_range {
    int16_t least, most;
};

struct sw_orders {
    uint32_t id;
    /* Zero for the node's own. */
    uint32_t period_ms;
    /* In hundredths, and above zero. */
    uint16_t sensitivity;
    uint32_t rebaseline_after_s;
    /* Nothing trips before these ticks. */
    uint64_t maintenance_until;
    /* With zero, the node never uses the wake line. */
    uint8_t wakes_a_day;
    /* A channel past the end of the list has no limit. */
    uint8_t limit_count;
    struct sw_range limits[SW_MAX_CHANNELS];
};

/* A node that restarts while the gateway is off must still wake it. */
extern const struct sw_orders sw_first_orders;

/* Leaves `orders` alone, and says so, if the fields are malformed. */
bool sw_take_orders(struct sw_fields *fields, struct sw_orders *orders);

#endif
