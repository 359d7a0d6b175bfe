/* What the sketch's files share. */
#ifndef SW_BOARD_H
#define SW_BOARD_H

#include <Arduino.h>

extern "C" {
#include "../firmware/firmware.h"
#include "../node/clock.h"
}

/* GPIO 4 and 5 are the only pins that are neither driven nor pulled up during the boot. */
constexpr uint8_t WAKE_PIN = 5;
constexpr uint8_t BUS_PIN = 4;
/* Any pin but GPIO 16 can end a light sleep. */
constexpr uint8_t SENSE_PIN = 14;

#endif
