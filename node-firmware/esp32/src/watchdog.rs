//! The RTC's watchdog, which is the one whose clock runs in light sleep.

use esp_hal::peripherals::LPWR;
use esp_hal::rtc_cntl::{Rwdt, RwdtStage};
use esp_hal::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(60);
/// Longer waits are made in parts, with a feed between them.
pub const LONGEST_WAIT: Duration = Duration::from_secs(20);
const UNLOCK_KEY: u32 = 0x50d8_3aa1;

pub fn start(watchdog: &mut Rwdt) {
    watchdog.set_timeout(RwdtStage::Stage0, TIMEOUT);
    watchdog.enable();
    // esp-hal pauses it in sleep, where it could not end a sleep that missed its alarm.
    // SAFETY: the register takes any value, and this one only allows writes to the watchdog's others.
    LPWR::regs().wdtwprotect().write(|it| unsafe { it.bits(UNLOCK_KEY) });
    LPWR::regs().wdtconfig0().modify(|_, it| it.wdt_pause_in_slp().clear_bit());
    // This locks it again.
    watchdog.feed();
}
