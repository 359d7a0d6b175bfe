/* The firmware's one loop, and all that it needs of a board. */
#ifndef SW_FIRMWARE_H
#define SW_FIRMWARE_H

#include "../node/node.h"

/* Fails if the probe's channels do not fit a hello. */
bool sw_firmware_start(const struct sw_probe *probe, uint32_t board, uint32_t boot, enum sw_reset reset);
/* Call it over and over. It returns after one sample, a few frames or one wait, so a watchdog can be fed between. */
void sw_firmware_turn(void);

/* The board supplies the rest. */

/* Milliseconds since the boot, sleep included. */
uint64_t sw_board_ticks(void);
bool sw_board_gateway_is_on(void);
void sw_board_pull_wake_line(bool pulled);
/* Takes what has arrived, without waiting, and gives its length. */
size_t sw_board_receive(uint8_t *buffer, size_t size);
/* Returns once the last byte is queued. */
void sw_board_send(const uint8_t *bytes, size_t count);
/* Returns within `ms`, and sooner if bytes arrive or the gateway's power changes. With `may_sleep` the line need not be
 * served, and memory must be kept. */
void sw_board_wait(uint32_t ms, bool may_sleep);
/* For the analog probe only: one conversion, from 0 to 1,023, or more at the top of the range. */
uint16_t sw_board_read_adc(void);

#endif
