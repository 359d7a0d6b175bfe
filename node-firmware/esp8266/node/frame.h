/* Frames on a byte stream: checksummed, COBS-stuffed and set between zeros. docs/frames.md gives the bytes. */
#ifndef SW_FRAME_H
#define SW_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The longest frame before stuffing, checksum included, and on the line. */
#define SW_MAX_FRAME 1280
#define SW_MAX_ENCODED (SW_MAX_FRAME + (SW_MAX_FRAME + 253) / 254 + 2)

/* Stuffs a frame as its fields are put, so that one buffer does. */
struct sw_writer {
    uint8_t bytes[SW_MAX_ENCODED];
    size_t length;
    /* Where the length of the open block goes. */
    size_t block;
    size_t unstuffed;
    uint32_t crc;
    bool is_too_long;
};

void sw_begin_frame(struct sw_writer *writer);
void sw_put_bytes(struct sw_writer *writer, const uint8_t *bytes, size_t count);
void sw_put_number(struct sw_writer *writer, uint64_t number, size_t width);
void sw_put_text(struct sw_writer *writer, const char *text);
/* Gives the length of `bytes`, or 0 if the fields did not fit. */
size_t sw_end_frame(struct sw_writer *writer);

/* The fields of a frame that are still to be read. */
struct sw_fields {
    const uint8_t *next;
    size_t left;
    bool is_cut_short;
};

/* Gives 0 past the end, so that a message needs only one check of `is_cut_short`. */
uint64_t sw_take_number(struct sw_fields *fields, size_t width);

/* Finds the frames in a stream, whatever lies between them. It starts as zeros. */
struct sw_reader {
    uint8_t bytes[SW_MAX_ENCODED];
    size_t length;
};

/* Says whether this byte ends a sound frame. Its `fields` last until the next call. */
bool sw_read_byte(struct sw_reader *reader, uint8_t byte, struct sw_fields *fields);

#endif
