/* The Smart Cable Water: which measurements make its ten channels. Only the vendor's library knows how one is made. */
#include "../../scw/spillwatch_scw.h"
#include "../node/probe.h"

#ifndef SPILLWATCH_SCW_LIBRARY
#error "Sensichips' SENSIPLUS library is missing: it is not public. docs/esp8266.md says how to link your copy."
#endif

#define MEASUREMENTS 6
#define CHANNELS 10

static const struct measurement {
    uint8_t electrode;
    uint32_t hertz;
    bool keeps_quadrature;
} plan[MEASUREMENTS] = {
    {SPILLWATCH_PLATINUM, 78000, false}, {SPILLWATCH_GOLD, 78000, false}, {SPILLWATCH_PLATINUM, 200, true},
    {SPILLWATCH_GOLD, 200, true},        {SPILLWATCH_SILVER, 200, true},  {SPILLWATCH_NICKEL, 200, true},
};

/* In the order, and under the names, of the vendor's log, so that a model trained on such logs fits. */
static const struct sw_channel channels[CHANNELS] = {
    {"OFFCHIP_PLATINUM_78kHz_IN-PHASE", "count", 0}, {"OFFCHIP_GOLD_78kHz_IN-PHASE", "count", 0},
    {"OFFCHIP_PLATINUM_200Hz_IN-PHASE", "count", 0}, {"OFFCHIP_PLATINUM_200Hz_QUADRATURE", "count", 0},
    {"OFFCHIP_GOLD_200Hz_IN-PHASE", "count", 0},     {"OFFCHIP_GOLD_200Hz_QUADRATURE", "count", 0},
    {"OFFCHIP_SILVER_200Hz_IN-PHASE", "count", 0},   {"OFFCHIP_SILVER_200Hz_QUADRATURE", "count", 0},
    {"OFFCHIP_NICKEL_200Hz_IN-PHASE", "count", 0},   {"OFFCHIP_NICKEL_200Hz_QUADRATURE", "count", 0},
};

/* The lowest count stands for a gap. */
static int16_t above_gap(int16_t count) {
    return count == SW_GAP ? SW_GAP + 1 : count;
}

/* After any error the chip is set up again, since it may have lost power. */
static int16_t read_counts(int16_t *counts) {
    static bool is_started;
    int16_t result = is_started ? 0 : spillwatch_scw_start();
    if (result != 0) return result;
    for (int i = 0; i < MEASUREMENTS; i++) {
        int16_t in_phase = 0, quadrature = 0;
        int16_t code = spillwatch_scw_measure(plan[i].electrode, plan[i].hertz, &in_phase, &quadrature);
        if (code == 0) {
            counts[0] = above_gap(in_phase);
            if (plan[i].keeps_quadrature) counts[1] = above_gap(quadrature);
        } else {
            result = code;
        }
        counts += plan[i].keeps_quadrature ? 2 : 1;
    }
    is_started = result == 0;
    return result;
}

const struct sw_probe sw_scw_probe = {
    .channels = channels, .channel_count = CHANNELS, .is_simulated = false, .read = read_counts};
