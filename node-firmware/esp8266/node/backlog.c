#include "backlog.h"

static size_t offset_of(const struct sw_backlog *backlog, uint32_t sequence) {
    return (sequence % backlog->capacity) * SW_RECORD_SIZE(backlog->channels);
}

uint32_t sw_backlog_held(const struct sw_backlog *backlog) {
    return backlog->next - backlog->oldest;
}

void sw_backlog_push(struct sw_backlog *backlog, uint64_t ticks, const int16_t *counts) {
    if (sw_backlog_held(backlog) == backlog->capacity) backlog->oldest++;
    uint8_t *record = backlog->memory + offset_of(backlog, backlog->next++);
    for (int i = 0; i < 4; i++) *record++ = (uint8_t)(ticks >> (8 * i));
    for (int i = 0; i < backlog->channels; i++) {
        *record++ = (uint8_t)counts[i];
        *record++ = (uint8_t)((uint16_t)counts[i] >> 8);
    }
}

const uint8_t *sw_backlog_record(const struct sw_backlog *backlog, uint32_t sequence) {
    return backlog->memory + offset_of(backlog, sequence);
}

uint32_t sw_backlog_run(const struct sw_backlog *backlog, uint32_t first, uint32_t most) {
    uint32_t to_newest = backlog->next - first;
    uint32_t to_wrap = backlog->capacity - first % backlog->capacity;
    uint32_t run = to_newest < to_wrap ? to_newest : to_wrap;
    return run < most ? run : most;
}
