/* One voltage on the chip's one ADC pin, along a straight line through two points. platformio.ini sets them. */
#include "../firmware/firmware.h"

#ifndef ANALOG_FULL_SCALE_MV
#error "Set ANALOG_FULL_SCALE_MV: 1000 for a bare module, and 3200 for a board with a divider on A0."
#endif

#if !defined(ANALOG_NAME) && !defined(ANALOG_UNIT) && !defined(ANALOG_SCALE) && !defined(ANALOG_MV_1) &&               \
    !defined(ANALOG_COUNT_1) && !defined(ANALOG_MV_2) && !defined(ANALOG_COUNT_2)
#define ANALOG_NAME "A0"
#define ANALOG_UNIT "mV"
#define ANALOG_SCALE 0
#define ANALOG_MV_1 0
#define ANALOG_COUNT_1 0
#define ANALOG_MV_2 1
#define ANALOG_COUNT_2 1
#elif ANALOG_MV_1 == ANALOG_MV_2 || ANALOG_COUNT_1 == ANALOG_COUNT_2
#error "A calibration needs two different points: ANALOG_MV_1, ANALOG_COUNT_1, ANALOG_MV_2 and ANALOG_COUNT_2."
#elif ANALOG_SCALE < -9 || ANALOG_SCALE > 9
#error "ANALOG_SCALE must be from -9 to 9."
#endif

#define ADC_STEPS 1024
/* Averaged, since one conversion has ten noisy bits. */
#define CONVERSIONS 16

enum { ERROR_SATURATED = 1, ERROR_COUNT_TOO_LARGE = 2 };

static const struct sw_channel channel = {ANALOG_NAME, ANALOG_UNIT, ANALOG_SCALE};

static int64_t rounded_quotient(int64_t dividend, int64_t divisor) {
    return (dividend + ((dividend < 0) == (divisor < 0) ? divisor : -divisor) / 2) / divisor;
}

static int16_t read_counts(int16_t *counts) {
    int64_t sum = 0;
    for (int i = 0; i < CONVERSIONS; i++) {
        uint16_t steps = sw_board_read_adc();
        if (steps >= ADC_STEPS - 1) return ERROR_SATURATED;
        sum += steps;
    }
    /* Voltages stay in these parts of a millivolt until the one division, so that the average loses nothing. */
    const int64_t parts = ADC_STEPS * CONVERSIONS;
    int64_t above_first = sum * ANALOG_FULL_SCALE_MV - ANALOG_MV_1 * parts;
    int64_t span = (ANALOG_MV_2 - ANALOG_MV_1) * parts;
    int64_t count = ANALOG_COUNT_1 + rounded_quotient(above_first * (ANALOG_COUNT_2 - ANALOG_COUNT_1), span);
    if (count <= SW_GAP || count > INT16_MAX) return ERROR_COUNT_TOO_LARGE;
    counts[0] = (int16_t)count;
    return 0;
}

const struct sw_probe sw_analog_probe = {
    .channels = &channel, .channel_count = 1, .is_simulated = false, .read = read_counts};
