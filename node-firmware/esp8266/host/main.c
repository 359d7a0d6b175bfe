/* The node on a POSIX host, with the bench probe and a gateway that is always on. Standard input and output are its
 * serial line. */
#define _POSIX_C_SOURCE 200809L

#include "../firmware/firmware.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define BOARD 0x8266

static uint64_t started_us;

static void fail(const char *what) {
    perror(what);
    exit(EXIT_FAILURE);
}

static uint64_t now_us(void) {
    struct timespec now;
    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0) fail("cannot read the clock");
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static bool is_ready(int file, short event, int within_ms) {
    struct pollfd wanted = {.fd = file, .events = event};
    return poll(&wanted, 1, within_ms) > 0;
}

uint64_t sw_board_ticks(void) {
    return (now_us() - started_us) / 1000;
}

bool sw_board_gateway_is_on(void) {
    return true;
}

/* A gateway that is always on is never woken. */
void sw_board_pull_wake_line(bool pulled) {
    (void)pulled;
}

size_t sw_board_receive(uint8_t *buffer, size_t size) {
    if (!is_ready(STDIN_FILENO, POLLIN, 0)) return 0;
    ssize_t count = read(STDIN_FILENO, buffer, size);
    if (count > 0) return (size_t)count;
    /* EIO is how a pseudo-terminal says that its other end has closed. */
    if (count == 0 || errno == EIO) exit(EXIT_SUCCESS);
    if (errno != EINTR && errno != EAGAIN) fail("cannot read the line");
    return 0;
}

void sw_board_send(const uint8_t *bytes, size_t count) {
    for (size_t sent = 0; sent < count;) {
        if (!is_ready(STDOUT_FILENO, POLLOUT, -1)) continue;
        ssize_t written = write(STDOUT_FILENO, bytes + sent, count - sent);
        if (written >= 0) {
            sent += (size_t)written;
        } else if (errno != EINTR && errno != EAGAIN) {
            fail("cannot write to the line");
        }
    }
}

void sw_board_wait(uint32_t ms, bool may_sleep) {
    (void)may_sleep;
    is_ready(STDIN_FILENO, POLLIN, (int)ms);
}

int main(void) {
    started_us = now_us();
    if (!sw_firmware_start(&sw_bench_probe, BOARD, (uint32_t)started_us, SW_RESET_POWER_ON)) return EXIT_FAILURE;
    for (;;) sw_firmware_turn();
}
