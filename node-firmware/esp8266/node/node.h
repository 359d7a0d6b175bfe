/* The node's side of the protocol, with no clock or device of its own. Ticks are milliseconds since the boot. */
#ifndef SW_NODE_H
#define SW_NODE_H

#include "backlog.h"
#include "trip.h"
#include "wake.h"

/* Why the node last started. */
enum sw_reset { SW_RESET_UNKNOWN, SW_RESET_POWER_ON, SW_RESET_EXTERNAL, SW_RESET_WATCHDOG, SW_RESET_CRASH };

struct sw_identity {
    /* The board's own id, and a number that differs at each boot. */
    uint32_t board, boot;
    /* Until the gateway sets another. */
    uint32_t period_ms;
    uint8_t reset;
    const char *firmware;
    const struct sw_probe *probe;
};

struct sw_status {
    uint32_t orders;
    bool tripped;
    uint32_t probe_errors;
    int16_t last_probe_error;
    uint32_t spill_wakes, backlog_wakes, withheld_wakes;
};

struct sw_node {
    struct sw_identity identity;
    struct sw_orders orders;
    struct sw_backlog backlog;
    uint64_t last_slot;
    struct sw_limit limits[SW_MAX_CHANNELS];
    struct sw_threshold threshold;
    /* The latest sample that tripped, until the gateway has stored it. */
    bool is_tripped;
    uint32_t tripped_at;
    struct sw_wake wake;
    uint32_t probe_errors;
    int16_t last_probe_error;
    struct sw_reader reader;
    struct sw_writer writer;
    bool owes_hello, owes_status;
    struct sw_status sent_status;
    uint32_t next_to_send;
};

/* `memory` becomes the backlog. Fails if it cannot hold one sample, or if the channels do not fit a hello. */
bool sw_node_start(struct sw_node *node, const struct sw_identity *identity, uint8_t *memory, size_t size);
uint32_t sw_node_period_ms(const struct sw_node *node);

/* Says whether a sample is due, and for which time. Slots that a slow probe has missed are passed over, so the clock
 * never drifts. None is due during a pulse, which a slow probe would stretch. */
bool sw_node_due_slot(const struct sw_node *node, uint64_t ticks, uint64_t *slot);
/* Keeps a sample, of one count for each channel. */
void sw_node_record(struct sw_node *node, uint64_t slot, const int16_t *counts);
void sw_node_probe_failed(struct sw_node *node, int16_t code);

/* Whether to pull the wake line now. Call it after each sample, by the next deadline, and when the gateway's power
 * changes. */
bool sw_node_wake_line(struct sw_node *node, uint64_t ticks, bool gateway_is_on);
uint64_t sw_node_next_deadline(const struct sw_node *node);

/* Takes bytes from the line. */
void sw_node_receive(struct sw_node *node, const uint8_t *bytes, size_t count);
/* Gives the length of the next frame to send, or 0. It lasts until the next call. There is none while the gateway is
 * off. */
size_t sw_node_poll_frame(struct sw_node *node, uint64_t ticks, const uint8_t **frame);

#endif
