/* Feeds the node noise, and sound frames with any fields, for the sanitizers to watch. */
#include "../node/node.h"

#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 20000

static struct sw_node node;

static uint32_t below(uint32_t bound) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(state >> 33) % bound;
}

/* Some of it has no zero for longer than any frame. */
static void feed_noise(void) {
    uint32_t least = below(2);
    for (uint32_t left = below(2 * SW_MAX_ENCODED); left > 0; left--) {
        uint8_t byte = (uint8_t)(least + below(256 - least));
        sw_node_receive(&node, &byte, 1);
    }
}

/* Mostly zeros, or no orders would pass as well formed. */
static void feed_frame(void) {
    static struct sw_writer writer;
    sw_begin_frame(&writer);
    sw_put_number(&writer, 1, 1);
    sw_put_number(&writer, 0x81 + below(5), 1);
    sw_put_number(&writer, node.identity.board, 4);
    sw_put_number(&writer, node.identity.boot, 4);
    for (uint32_t left = below(below(8) ? 100 : 2 * SW_MAX_FRAME); left > 0; left--) {
        sw_put_number(&writer, below(4) ? 0 : below(256), 1);
    }
    sw_node_receive(&node, writer.bytes, sw_end_frame(&writer));
}

/* Calm water, and now and then the ends of the range. */
static void take_sample(uint64_t ticks) {
    int16_t counts[SW_MAX_CHANNELS];
    bool is_wild = ticks / 600000 % 4 == 3;
    for (int i = 0; i < SW_MAX_CHANNELS; i++) counts[i] = (int16_t)(INT16_MIN + (int)below(is_wild ? 65536 : 4));
    sw_node_record(&node, ticks, counts);
}

int main(void) {
    static uint8_t backlog[1000];
    struct sw_identity identity = {.board = 1, .boot = 2, .period_ms = 1600, .firmware = "", .probe = &sw_bench_probe};
    if (!sw_node_start(&node, &identity, backlog, sizeof backlog)) return EXIT_FAILURE;
    unsigned orders_taken = 0;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint32_t orders = node.orders.id;
        feed_noise();
        feed_frame();
        if (node.orders.id != orders) orders_taken++;
        take_sample(round * 1600);
        sw_node_wake_line(&node, round * 1600, below(4) > 0);
        const uint8_t *frame;
        sw_node_poll_frame(&node, round * 1600, &frame);
    }
    printf("%d rounds of noise, in which %u orders were taken\n", ROUNDS, orders_taken);
    return orders_taken > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
