/* A simulated signal for testing cables and the wake line: ten noisy levels that jump once an hour. */
#include "../node/probe.h"

#define CHANNELS 10
/* At the default period: from the tenth minute of each hour to the fifteenth. */
#define JUMP_BEGINS 375
#define JUMP_ENDS 562
#define CYCLE 2250

static const struct sw_channel channels[CHANNELS] = {
    {"BENCH_0", "count", 0}, {"BENCH_1", "count", 0}, {"BENCH_2", "count", 0}, {"BENCH_3", "count", 0},
    {"BENCH_4", "count", 0}, {"BENCH_5", "count", 0}, {"BENCH_6", "count", 0}, {"BENCH_7", "count", 0},
    {"BENCH_8", "count", 0}, {"BENCH_9", "count", 0},
};

/* It depends on nothing else, so whoever receives a sample can check it. */
static int16_t count_of(uint32_t sequence, uint32_t channel) {
    int level = 1000 * ((int)channel + 1);
    int jump = sequence % CYCLE >= JUMP_BEGINS && sequence % CYCLE < JUMP_ENDS ? level / 2 : 0;
    uint32_t hash = (sequence * 16 + channel) * 0x9e3779b1u;
    hash = (hash ^ (hash >> 15)) * 0x85ebca6bu;
    return (int16_t)(level + jump + (int)(hash >> 28) - 8);
}

static int16_t read_counts(int16_t *counts) {
    static uint32_t taken;
    for (uint32_t i = 0; i < CHANNELS; i++) counts[i] = count_of(taken, i);
    taken++;
    return 0;
}

const struct sw_probe sw_bench_probe = {
    .channels = channels, .channel_count = CHANNELS, .is_simulated = true, .read = read_counts};
