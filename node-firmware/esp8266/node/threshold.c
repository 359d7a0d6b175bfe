/* It only decides when to wake the gateway, whose detector then judges the same samples. docs/esp8266.md has the
 * measured figures. */
#include "trip.h"

#include <string.h>

#define ONE_COUNT INT64_C(65536)
/* The mean remembers this long, and the deviation so many times longer, so that a spill's rise hardly widens it. */
#define MEMORY_MS 400000u
#define DEVIATION_MEMORIES 8
/* No average is trusted on fewer samples, however rare they are. */
#define LEAST_SAMPLES 16u
/* Heights are in hundredths of a mean deviation, at the usual sensitivity. */
#define TRIP_HEIGHT 1200
#define TRIP_SAMPLES 5
/* The water drifts while the baseline is held, so a spill is over once it stays under this share of its peak. */
#define OVER_SHARE 4
#define OVER_SAMPLES 10
#define OVER_MS 300000

static int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t distance(const struct sw_baseline *baseline, int16_t count) {
    int64_t difference = count * ONE_COUNT - baseline->mean;
    return larger(difference, -difference);
}

static int64_t memory_in_samples(const struct sw_sample *sample) {
    return larger(MEMORY_MS / sample->period_ms, LEAST_SAMPLES);
}

/* Plain averages at first, and moving ones once there are samples enough. */
static void learn(struct sw_threshold *threshold, const struct sw_sample *sample) {
    int64_t memory = memory_in_samples(sample);
    for (int i = 0; i < sample->channels; i++) {
        struct sw_baseline *baseline = &threshold->baselines[i];
        int16_t count = sample->counts[i];
        if (count == SW_GAP) continue;
        if (baseline->samples > 0) {
            baseline->deviation += (distance(baseline, count) - baseline->deviation) / baseline->samples;
        }
        baseline->samples = (uint32_t)smaller(baseline->samples + 1, DEVIATION_MEMORIES * memory);
        baseline->mean += (count * ONE_COUNT - baseline->mean) / smaller(baseline->samples, memory);
    }
}

/* That of the channel furthest from its mean, among those that have learned. */
static int64_t height_of(const struct sw_threshold *threshold, const struct sw_sample *sample, uint16_t sensitivity) {
    int64_t height = 0, learning_samples = larger(memory_in_samples(sample) / 2, LEAST_SAMPLES);
    for (int i = 0; i < sample->channels; i++) {
        const struct sw_baseline *baseline = &threshold->baselines[i];
        if (sample->counts[i] == SW_GAP || baseline->samples < learning_samples) continue;
        /* A channel that never moves must not trip on its last digit. */
        int64_t deviation = larger(baseline->deviation, ONE_COUNT);
        height = larger(height, distance(baseline, sample->counts[i]) * sensitivity / deviation);
    }
    return height;
}

static bool is_blank(const struct sw_sample *sample) {
    for (int i = 0; i < sample->channels; i++) {
        if (sample->counts[i] != SW_GAP) return false;
    }
    return true;
}

static void follow_spill(struct sw_threshold *threshold, int64_t height, uint64_t ticks, uint32_t rebaseline_after_s) {
    threshold->peak = larger(threshold->peak, height);
    sw_streak_note(&threshold->contrary, height < larger(TRIP_HEIGHT, threshold->peak / OVER_SHARE), ticks);
    bool is_over = sw_streak_has_lasted(&threshold->contrary, OVER_SAMPLES, OVER_MS, ticks);
    if (is_over || ticks - threshold->spill_began >= rebaseline_after_s * UINT64_C(1000))
        sw_threshold_forget(threshold);
}

bool sw_threshold_observe(struct sw_threshold *threshold, const struct sw_sample *sample,
                          const struct sw_orders *orders) {
    if (is_blank(sample)) return false;
    int64_t height = height_of(threshold, sample, orders->sensitivity);
    if (threshold->is_in_spill) {
        follow_spill(threshold, height, sample->ticks, orders->rebaseline_after_s);
        return false;
    }
    if (height < TRIP_HEIGHT) learn(threshold, sample);
    sw_streak_note(&threshold->contrary, height >= TRIP_HEIGHT, sample->ticks);
    if (!sw_streak_has_lasted(&threshold->contrary, TRIP_SAMPLES, 0, sample->ticks)) return false;
    threshold->is_in_spill = true;
    threshold->spill_began = sample->ticks;
    threshold->contrary = (struct sw_streak){0};
    return true;
}

void sw_threshold_forget(struct sw_threshold *threshold) {
    memset(threshold, 0, sizeof *threshold);
}
