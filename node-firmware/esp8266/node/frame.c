#include "frame.h"

#include <string.h>

#define CRC_SIZE 4
#define CRC_START UINT32_MAX
/* The one kind of block that stands for no zero: its length byte, and 254 others. */
#define FULL_BLOCK 255

/* Bit by bit: the ESP8266 keeps constants in RAM, where a table would cost a minute of backlog. */
static uint32_t crc_with(uint32_t crc, uint8_t byte) {
    crc ^= byte;
    for (int bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ ((crc & 1) ? 0xedb88320u : 0);
    return crc;
}

static void close_block(struct sw_writer *writer) {
    writer->bytes[writer->block] = (uint8_t)(writer->length - writer->block);
}

static void next_block(struct sw_writer *writer) {
    close_block(writer);
    writer->block = writer->length++;
}

static void put_byte(struct sw_writer *writer, uint8_t byte) {
    if (++writer->unstuffed > SW_MAX_FRAME) writer->is_too_long = true;
    if (writer->is_too_long) return;
    writer->crc = crc_with(writer->crc, byte);
    if (writer->length - writer->block == FULL_BLOCK) next_block(writer);
    if (byte == 0) {
        next_block(writer);
    } else {
        writer->bytes[writer->length++] = byte;
    }
}

void sw_begin_frame(struct sw_writer *writer) {
    /* The leading zero ends any noise before the frame, such as the boot loader's chatter. */
    writer->bytes[0] = 0;
    writer->block = 1;
    writer->length = 2;
    writer->unstuffed = 0;
    writer->crc = CRC_START;
    writer->is_too_long = false;
}

void sw_put_bytes(struct sw_writer *writer, const uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) put_byte(writer, bytes[i]);
}

void sw_put_number(struct sw_writer *writer, uint64_t number, size_t width) {
    for (size_t i = 0; i < width; i++) put_byte(writer, (uint8_t)(number >> (8 * i)));
}

void sw_put_text(struct sw_writer *writer, const char *text) {
    size_t length = strlen(text);
    if (length > UINT8_MAX) writer->is_too_long = true;
    sw_put_number(writer, length, 1);
    sw_put_bytes(writer, (const uint8_t *)text, length);
}

size_t sw_end_frame(struct sw_writer *writer) {
    sw_put_number(writer, ~writer->crc, CRC_SIZE);
    if (writer->is_too_long) return 0;
    close_block(writer);
    writer->bytes[writer->length++] = 0;
    return writer->length;
}

uint64_t sw_take_number(struct sw_fields *fields, size_t width) {
    if (fields->left < width) {
        fields->is_cut_short = true;
        return 0;
    }
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++) number |= (uint64_t)*fields->next++ << (8 * i);
    fields->left -= width;
    return number;
}

/* In place. Gives the new length, or 0 if a block runs past the end. */
static size_t unstuff(uint8_t *bytes, size_t stuffed) {
    size_t length = 0;
    for (size_t at = 0; at < stuffed;) {
        size_t block = bytes[at];
        if (block > stuffed - at) return 0;
        memmove(bytes + length, bytes + at + 1, block - 1);
        length += block - 1;
        at += block;
        if (block != FULL_BLOCK && at < stuffed) bytes[length++] = 0;
    }
    return length;
}

bool sw_read_byte(struct sw_reader *reader, uint8_t byte, struct sw_fields *fields) {
    if (byte != 0 && reader->length < sizeof reader->bytes) {
        reader->bytes[reader->length++] = byte;
        return false;
    }
    size_t length = unstuff(reader->bytes, reader->length);
    reader->length = 0;
    if (length <= CRC_SIZE) return false;
    length -= CRC_SIZE;

    uint32_t crc = CRC_START;
    for (size_t i = 0; i < length; i++) crc = crc_with(crc, reader->bytes[i]);
    struct sw_fields checksum = {.next = reader->bytes + length, .left = CRC_SIZE};
    *fields = (struct sw_fields){.next = reader->bytes, .left = length};
    return sw_take_number(&checksum, CRC_SIZE) == (uint32_t)~crc;
}
