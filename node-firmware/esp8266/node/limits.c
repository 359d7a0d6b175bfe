#include "trip.h"

#define HOUR_MS 3600000u
/* How long a reading must be outside a limit for that to count, and inside again for it to be over. */
#define CROSSED_SAMPLES 3
#define LEFT_SAMPLES 10
#define LEFT_MS 300000

void sw_streak_note(struct sw_streak *streak, bool holds, uint64_t ticks) {
    if (streak->samples == 0) streak->since = ticks;
    streak->samples = holds ? streak->samples + 1 : 0;
}

bool sw_streak_has_lasted(const struct sw_streak *streak, uint32_t samples, uint32_t ms, uint64_t ticks) {
    uint64_t lasted_ms = ticks - streak->since;
    return (streak->samples >= samples && lasted_ms >= ms) || (streak->samples >= 3 && lasted_ms >= HOUR_MS);
}

/* Says whether the limit has just been crossed. */
static bool follow(struct sw_limit *limit, bool is_outside, uint64_t ticks) {
    sw_streak_note(&limit->contrary, is_outside != limit->is_crossed, ticks);
    bool has_changed = limit->is_crossed ? sw_streak_has_lasted(&limit->contrary, LEFT_SAMPLES, LEFT_MS, ticks)
                                         : sw_streak_has_lasted(&limit->contrary, CROSSED_SAMPLES, 0, ticks);
    if (has_changed) *limit = (struct sw_limit){.is_crossed = is_outside};
    return has_changed && is_outside;
}

bool sw_limits_observe(struct sw_limit *limits, const struct sw_sample *sample, const struct sw_orders *orders) {
    bool tripped = false;
    for (int i = 0; i < sample->channels; i++) {
        int16_t count = sample->counts[i];
        if (count == SW_GAP) continue;
        bool is_outside =
            i < orders->limit_count && (count < orders->limits[i].least || count > orders->limits[i].most);
        if (follow(&limits[i], is_outside, sample->ticks)) tripped = true;
    }
    return tripped;
}
