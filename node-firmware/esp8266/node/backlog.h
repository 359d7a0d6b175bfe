/* A ring of samples, addressed by sequence number and laid out as a frame carries them. */
#ifndef SW_BACKLOG_H
#define SW_BACKLOG_H

#include <stddef.h>
#include <stdint.h>

/* The low half of the ticks, and the counts. */
#define SW_RECORD_SIZE(channels) (4 + 2 * (size_t)(channels))

struct sw_backlog {
    uint8_t *memory;
    uint8_t channels;
    uint32_t capacity;
    uint32_t oldest;
    uint32_t next;
};

uint32_t sw_backlog_held(const struct sw_backlog *backlog);
/* A full backlog gives up its oldest. */
void sw_backlog_push(struct sw_backlog *backlog, uint64_t ticks, const int16_t *counts);
const uint8_t *sw_backlog_record(const struct sw_backlog *backlog, uint32_t sequence);
/* How many held records lie side by side from `first` on, up to `most`. It stops where the ring wraps. */
uint32_t sw_backlog_run(const struct sw_backlog *backlog, uint32_t first, uint32_t most);

#endif
