/* The node on the ESP8266 Arduino core 3.1, which leaves Wi-Fi off unless a sketch starts it.
 *
 * The files in this folder were written from the core's source, and have never been compiled against it. */
#include "board.h"

#include <EEPROM.h>
extern "C" {
#include <user_interface.h>
}

static sw_reset reset_cause() {
    switch (system_get_rst_info()->reason) {
    case REASON_DEFAULT_RST: return SW_RESET_POWER_ON;
    case REASON_EXT_SYS_RST: return SW_RESET_EXTERNAL;
    case REASON_WDT_RST:
    case REASON_SOFT_WDT_RST: return SW_RESET_WATCHDOG;
    case REASON_EXCEPTION_RST:
    case REASON_SOFT_RESTART: return SW_RESET_CRASH;
    default: return SW_RESET_UNKNOWN;
    }
}

/* A count in flash, since the random source is doubtful with the radio off. The random half covers an erased flash. */
static uint32_t new_boot() {
    uint16_t starts = 0;
    EEPROM.begin(sizeof starts);
    EEPROM.get(0, starts);
    EEPROM.put(0, ++starts);
    EEPROM.end();
    return uint32_t{starts} << 16 | (ESP.random() & 0xffff);
}

bool sw_board_gateway_is_on() {
    return digitalRead(SENSE_PIN) == HIGH;
}

void sw_board_pull_wake_line(bool pulled) {
    digitalWrite(WAKE_PIN, pulled ? HIGH : LOW);
}

size_t sw_board_receive(uint8_t *buffer, size_t size) {
    return Serial.read(reinterpret_cast<char *>(buffer), size);
}

/* The core has no send buffer beyond the UART's 128 bytes. They last 11 ms, in which the next frame is made. */
void sw_board_send(const uint8_t *bytes, size_t count) {
    Serial.write(bytes, count);
}

uint16_t sw_board_read_adc() {
    return analogRead(A0);
}

void setup() {
    sw_board_pull_wake_line(false);
    pinMode(WAKE_PIN, OUTPUT);
    pinMode(SENSE_PIN, INPUT_PULLUP);
    pinMode(BUS_PIN, INPUT_PULLUP);
    /* For what the gateway says while the probe is read. */
    Serial.setRxBufferSize(1024);
    Serial.begin(115200);
    if (!sw_firmware_start(&PROBE, ESP.getChipId(), new_boot(), reset_cause())) panic();
}

/* The SDK's watchdogs run from the start, and restart the chip if a turn hangs. */
void loop() {
    ESP.wdtFeed();
    sw_firmware_turn();
}
