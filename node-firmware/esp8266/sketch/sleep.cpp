/* Time, and forced light sleep, which keeps the memory and stops millis(). */
#include "board.h"

#include <coredecls.h>
extern "C" {
#include <user_interface.h>
}

/* The SDK's pending timers, any of which would cut a sleep short. */
extern "C" os_timer_t *timer_list;

/* The SDK takes no sleep under 10 ms, and needs a few more to wake. */
constexpr uint32_t LEAST_SLEEP_MS = 20;
constexpr uint32_t UNTIL_WOKEN = 0xfffffff;

static sw_clock steady;
static volatile bool has_woken;

static void on_waking() {
    has_woken = true;
    esp_schedule();
}

static void choose_sleep(sleep_type_t type) {
    wifi_fpm_close();
    wifi_fpm_set_sleep_type(type);
    wifi_fpm_open();
}

/* Until the time is up or the gateway is on. Awake, the core keeps the radio off by an endless modem sleep. */
static void light_sleep(uint32_t ms) {
    wifi_fpm_do_wakeup();
    choose_sleep(LIGHT_SLEEP_T);
    gpio_pin_wakeup_enable(GPIO_ID_PIN(SENSE_PIN), GPIO_PIN_INTR_HILEVEL);
    wifi_fpm_set_wakeup_cb(on_waking);
    has_woken = false;
    os_timer_t *timers = timer_list;
    timer_list = nullptr;
    /* The sleep begins only inside a delay that is longer than it. */
    if (wifi_fpm_do_sleep(ms * 1000) == 0) esp_delay(ms + 1, [] { return !has_woken; });
    timer_list = timers;
    gpio_pin_wakeup_disable();
    choose_sleep(MODEM_SLEEP_T);
    wifi_fpm_do_sleep(UNTIL_WOKEN);
}

uint64_t sw_board_ticks() {
    return sw_clock_ticks(&steady, system_get_time());
}

void sw_board_wait(uint32_t ms, bool may_sleep) {
    if (!may_sleep || ms < LEAST_SLEEP_MS) {
        delay(1);
        return;
    }
    /* The RTC's rate moves with temperature, so it is measured against the crystal for each sleep. */
    uint32_t cycle_length = system_rtc_clock_cali_proc();
    sw_board_ticks();
    uint32_t before = system_get_rtc_time();
    light_sleep(ms);
    sw_clock_slept(&steady, system_get_rtc_time() - before, cycle_length, system_get_time());
}
