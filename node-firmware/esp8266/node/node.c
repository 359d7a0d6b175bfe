/* Sampling and waking. protocol.c has what is said on the line. */
#include "node.h"

#include <string.h>

/* With this share of the backlog left, the gateway still has minutes to boot. */
#define SPARE_SHARE 8

bool sw_node_start(struct sw_node *node, const struct sw_identity *identity, uint8_t *memory, size_t size) {
    uint8_t channels = identity->probe->channel_count;
    if (channels == 0 || channels > SW_MAX_CHANNELS || size < SW_RECORD_SIZE(channels)) return false;
    memset(node, 0, sizeof *node);
    node->identity = *identity;
    node->orders = sw_first_orders;
    node->backlog.memory = memory;
    node->backlog.channels = channels;
    node->backlog.capacity = (uint32_t)(size / SW_RECORD_SIZE(channels));

    /* A trial hello, which is not sent, shows whether the names fit. */
    const uint8_t *hello;
    node->owes_hello = true;
    bool fits = sw_node_poll_frame(node, 0, &hello) > 0;
    node->owes_hello = node->owes_status = true;
    return fits;
}

uint32_t sw_node_period_ms(const struct sw_node *node) {
    return node->orders.period_ms != 0 ? node->orders.period_ms : node->identity.period_ms;
}

static uint64_t next_sample(const struct sw_node *node) {
    return node->backlog.next == 0 ? 0 : node->last_slot + sw_node_period_ms(node);
}

bool sw_node_due_slot(const struct sw_node *node, uint64_t ticks, uint64_t *slot) {
    if (node->wake.is_pulled || ticks < next_sample(node)) return false;
    *slot = ticks - (ticks - next_sample(node)) % sw_node_period_ms(node);
    return true;
}

static bool trips(struct sw_node *node, const struct sw_sample *sample) {
    if (node->orders.wakes_a_day == 0 || sample->ticks < node->orders.maintenance_until) {
        /* The water will have moved on, and a cleaned probe reads differently. */
        sw_threshold_forget(&node->threshold);
        return false;
    }
    bool spill_began = sw_threshold_observe(&node->threshold, sample, &node->orders);
    bool limit_crossed = sw_limits_observe(node->limits, sample, &node->orders);
    return spill_began || limit_crossed;
}

void sw_node_record(struct sw_node *node, uint64_t slot, const int16_t *counts) {
    struct sw_sample sample = {
        .ticks = slot, .period_ms = sw_node_period_ms(node), .counts = counts, .channels = node->backlog.channels};
    if (trips(node, &sample)) {
        node->is_tripped = true;
        node->tripped_at = node->backlog.next;
        sw_wake_hurry(&node->wake);
    }
    sw_backlog_push(&node->backlog, slot, counts);
    node->last_slot = slot;
}

void sw_node_probe_failed(struct sw_node *node, int16_t code) {
    if (node->probe_errors < UINT32_MAX) node->probe_errors++;
    node->last_probe_error = code;
}

bool sw_node_wake_line(struct sw_node *node, uint64_t ticks, bool gateway_is_on) {
    /* It will say where it wants to go on from. */
    if (!gateway_is_on) node->next_to_send = node->backlog.next;
    uint32_t capacity = node->backlog.capacity;
    struct sw_needs needs = {
        .spill = node->is_tripped,
        .backlog = sw_backlog_held(&node->backlog) >= capacity - capacity / SPARE_SHARE,
        .wakes_a_day = node->orders.wakes_a_day,
        .backlog_span_ms = (uint64_t)capacity * sw_node_period_ms(node),
    };
    return sw_wake_update(&node->wake, ticks, gateway_is_on, &needs);
}

uint64_t sw_node_next_deadline(const struct sw_node *node) {
    const struct sw_wake *wake = &node->wake;
    if (wake->is_pulled) return wake->pulse_ends;
    return wake->is_calling && wake->next_pulse < next_sample(node) ? wake->next_pulse : next_sample(node);
}
