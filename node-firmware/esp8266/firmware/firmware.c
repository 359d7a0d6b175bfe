#include "firmware.h"

#define FIRMWARE "esp8266 0.1.0"
/* About as fast as a Smart Cable Water's ten channels are read in the papers. */
#define PERIOD_MS 1600
#define BACKLOG_BYTES 36000
/* Of the chip's 80 KiB, the Arduino core and the SDK take about 32, and the heap needs a few. */
#define RAM_BUDGET (40 * 1024)
/* Enough for a status and some backlog even if the probe leaves no time between samples, and few enough that the
 * gateway's requests are heeded soon. */
#define FRAMES_A_TURN 4

/* C99 has no _Static_assert, but it refuses an array of negative size. */
#define STATIC_ASSERT(name, holds) typedef char name[(holds) ? 1 : -1]
STATIC_ASSERT(the_backlog_holds_30_minutes, BACKLOG_BYTES / SW_RECORD_SIZE(10) * PERIOD_MS >= 30 * 60 * 1000);
STATIC_ASSERT(the_core_has_ram_left, BACKLOG_BYTES + sizeof(struct sw_node) <= RAM_BUDGET);

static struct sw_node node;

bool sw_firmware_start(const struct sw_probe *probe, uint32_t board, uint32_t boot, enum sw_reset reset) {
    static uint8_t backlog[BACKLOG_BYTES];
    struct sw_identity identity = {.board = board,
                                   .boot = boot,
                                   .period_ms = PERIOD_MS,
                                   .reset = (uint8_t)reset,
                                   .firmware = FIRMWARE,
                                   .probe = probe};
    return sw_node_start(&node, &identity, backlog, sizeof backlog);
}

/* Says whether more may be waiting. */
static bool receive(void) {
    uint8_t buffer[256];
    size_t count = sw_board_receive(buffer, sizeof buffer);
    sw_node_receive(&node, buffer, count);
    return count == sizeof buffer;
}

/* Says whether more may be waiting. */
static bool send(void) {
    for (int i = 0; i < FRAMES_A_TURN; i++) {
        const uint8_t *frame;
        size_t length = sw_node_poll_frame(&node, sw_board_ticks(), &frame);
        if (length == 0) return false;
        sw_board_send(frame, length);
    }
    return true;
}

static void sample(uint64_t slot) {
    int16_t counts[SW_MAX_CHANNELS];
    for (int i = 0; i < SW_MAX_CHANNELS; i++) counts[i] = SW_GAP;
    int16_t code = node.identity.probe->read(counts);
    if (code != 0) sw_node_probe_failed(&node, code);
    sw_node_record(&node, slot, counts);
}

void sw_firmware_turn(void) {
    bool has_more_to_read = receive();
    bool gateway_is_on = sw_board_gateway_is_on();
    bool is_pulled = sw_node_wake_line(&node, sw_board_ticks(), gateway_is_on);
    sw_board_pull_wake_line(is_pulled);
    bool has_more_to_send = send();

    uint64_t slot, ticks = sw_board_ticks(), deadline = sw_node_next_deadline(&node);
    if (sw_node_due_slot(&node, ticks, &slot)) {
        sample(slot);
    } else if (!has_more_to_read && !has_more_to_send && ticks < deadline) {
        sw_board_wait((uint32_t)(deadline - ticks), !gateway_is_on && !is_pulled);
    }
}
