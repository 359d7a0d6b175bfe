/* What a node hears and says. The gateway drives every retry, so each sample is sent once unless it is asked for
 * again. */
#include "node.h"

#define VERSION 1
/* Short frames lose little to one burst of noise. */
#define RECORDS_A_FRAME 16

enum type { HELLO = 0x01, SAMPLES = 0x02, STATUS = 0x03, GREET = 0x81, RESEND = 0x82, STORED = 0x83, ORDERS = 0x84 };

static void resend(struct sw_node *node, struct sw_fields *fields) {
    uint32_t from = (uint32_t)sw_take_number(fields, 4);
    if (!fields->is_cut_short && from < node->next_to_send) node->next_to_send = from;
}

static void release(struct sw_node *node, struct sw_fields *fields) {
    uint32_t before = (uint32_t)sw_take_number(fields, 4);
    /* A number that was never issued cannot be about these samples. */
    if (fields->is_cut_short || before > node->backlog.next) return;
    if (node->backlog.oldest < before) node->backlog.oldest = before;
    if (node->tripped_at < before) node->is_tripped = false;
}

static void heed(struct sw_node *node, struct sw_fields *fields) {
    uint64_t version = sw_take_number(fields, 1);
    uint64_t type = sw_take_number(fields, 1);
    uint64_t board = sw_take_number(fields, 4);
    uint64_t boot = sw_take_number(fields, 4);
    if (fields->is_cut_short || version != VERSION) return;
    if (type == GREET) node->owes_hello = node->owes_status = true;
    if (board != node->identity.board || boot != node->identity.boot) return;
    if (type == RESEND) resend(node, fields);
    if (type == STORED) release(node, fields);
    if (type == ORDERS && sw_take_orders(fields, &node->orders)) node->owes_status = true;
}

void sw_node_receive(struct sw_node *node, const uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct sw_fields fields;
        if (sw_read_byte(&node->reader, bytes[i], &fields)) heed(node, &fields);
    }
}

static struct sw_writer *begin(struct sw_node *node, enum type type) {
    struct sw_writer *writer = &node->writer;
    sw_begin_frame(writer);
    sw_put_number(writer, VERSION, 1);
    sw_put_number(writer, type, 1);
    sw_put_number(writer, node->identity.board, 4);
    sw_put_number(writer, node->identity.boot, 4);
    return writer;
}

static size_t write_hello(struct sw_node *node, uint64_t ticks) {
    const struct sw_probe *probe = node->identity.probe;
    struct sw_writer *writer = begin(node, HELLO);
    sw_put_number(writer, ticks, 8);
    sw_put_number(writer, sw_node_period_ms(node), 4);
    sw_put_number(writer, node->backlog.capacity, 4);
    sw_put_number(writer, probe->is_simulated, 1);
    sw_put_text(writer, node->identity.firmware);
    sw_put_number(writer, probe->channel_count, 1);
    for (int i = 0; i < probe->channel_count; i++) {
        sw_put_text(writer, probe->channels[i].name);
        sw_put_text(writer, probe->channels[i].unit);
        sw_put_number(writer, (uint8_t)probe->channels[i].scale, 1);
    }
    sw_put_number(writer, node->identity.reset, 1);
    node->owes_hello = false;
    return sw_end_frame(writer);
}

static struct sw_status status_of(const struct sw_node *node) {
    return (struct sw_status){
        .orders = node->orders.id,
        .tripped = node->is_tripped,
        .probe_errors = node->probe_errors,
        .last_probe_error = node->last_probe_error,
        .spill_wakes = node->wake.spill_wakes,
        .backlog_wakes = node->wake.backlog_wakes,
        .withheld_wakes = node->wake.withheld_wakes,
    };
}

static bool is_same(const struct sw_status *a, const struct sw_status *b) {
    return a->orders == b->orders && a->tripped == b->tripped && a->probe_errors == b->probe_errors &&
           a->last_probe_error == b->last_probe_error && a->spill_wakes == b->spill_wakes &&
           a->backlog_wakes == b->backlog_wakes && a->withheld_wakes == b->withheld_wakes;
}

static size_t write_status(struct sw_node *node, const struct sw_status *status) {
    struct sw_writer *writer = begin(node, STATUS);
    sw_put_number(writer, status->orders, 4);
    sw_put_number(writer, status->tripped, 1);
    sw_put_number(writer, status->probe_errors, 4);
    sw_put_number(writer, (uint16_t)status->last_probe_error, 2);
    sw_put_number(writer, status->spill_wakes, 4);
    sw_put_number(writer, status->backlog_wakes, 4);
    sw_put_number(writer, status->withheld_wakes, 4);
    node->sent_status = *status;
    node->owes_status = false;
    return sw_end_frame(writer);
}

static size_t write_samples(struct sw_node *node, uint64_t ticks) {
    const struct sw_backlog *backlog = &node->backlog;
    uint32_t first = node->next_to_send > backlog->oldest ? node->next_to_send : backlog->oldest;
    uint32_t count = sw_backlog_run(backlog, first, RECORDS_A_FRAME);
    if (count == 0) return 0;
    struct sw_writer *writer = begin(node, SAMPLES);
    sw_put_number(writer, ticks, 8);
    sw_put_number(writer, backlog->oldest, 4);
    sw_put_number(writer, first, 4);
    sw_put_number(writer, backlog->channels, 1);
    sw_put_number(writer, count, 1);
    sw_put_bytes(writer, sw_backlog_record(backlog, first), count * SW_RECORD_SIZE(backlog->channels));
    node->next_to_send = first + count;
    return sw_end_frame(writer);
}

size_t sw_node_poll_frame(struct sw_node *node, uint64_t ticks, const uint8_t **frame) {
    *frame = node->writer.bytes;
    if (node->wake.gateway_is_off) return 0;
    if (node->owes_hello) return write_hello(node, ticks);
    struct sw_status status = status_of(node);
    if (node->owes_status || !is_same(&status, &node->sent_status)) return write_status(node, &status);
    return write_samples(node, ticks);
}
