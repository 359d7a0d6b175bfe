#include "orders.h"

#define LEAST_PERIOD_MS 10
#define MOST_PERIOD_MS 60000
/* No node is up for thirty years. */
#define TICKS_BITS 40

const struct sw_orders sw_first_orders = {.sensitivity = 100, .rebaseline_after_s = 12 * 3600, .wakes_a_day = 8};

bool sw_take_orders(struct sw_fields *fields, struct sw_orders *orders) {
    struct sw_orders taken = {0};
    taken.id = (uint32_t)sw_take_number(fields, 4);
    taken.period_ms = (uint32_t)sw_take_number(fields, 4);
    taken.sensitivity = (uint16_t)sw_take_number(fields, 2);
    taken.rebaseline_after_s = (uint32_t)sw_take_number(fields, 4);
    taken.maintenance_until = sw_take_number(fields, 8);
    taken.wakes_a_day = (uint8_t)sw_take_number(fields, 1);
    taken.limit_count = (uint8_t)sw_take_number(fields, 1);
    if (taken.limit_count > SW_MAX_CHANNELS) return false;
    for (int i = 0; i < taken.limit_count; i++) {
        taken.limits[i].least = (int16_t)sw_take_number(fields, 2);
        taken.limits[i].most = (int16_t)sw_take_number(fields, 2);
    }

    if (fields->is_cut_short || taken.sensitivity == 0 || taken.maintenance_until >> TICKS_BITS != 0) return false;
    if (taken.period_ms != 0 && (taken.period_ms < LEAST_PERIOD_MS || taken.period_ms > MOST_PERIOD_MS)) return false;
    *orders = taken;
    return true;
}
