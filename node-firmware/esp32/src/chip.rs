//! What differs between the two chips.

use esp_hal::rtc_cntl::SocResetReason as Cause;
use spillwatch_wire::Reset;

cfg_select! {
    feature = "esp32c3" => {
        pub const BACKLOG_BYTES: usize = 240 * 1024;
        #[cfg(probe = "analog")]
        pub use esp_hal::analog::adc::AdcCalCurve as AdcCalibration;

        // GPIO 2, 8 and 9 are strapping pins, and 18 and 19 are the USB port.
        macro_rules! pin {
            ($chip:ident, tx) => { $chip.GPIO21 };
            ($chip:ident, rx) => { $chip.GPIO20 };
            ($chip:ident, wake) => { $chip.GPIO5 };
            ($chip:ident, sense) => { $chip.GPIO6 };
            ($chip:ident, bus) => { $chip.GPIO10 };
            ($chip:ident, analog) => { ($chip.GPIO0, $chip.GPIO1, $chip.GPIO3, $chip.GPIO4) };
        }
    }
    feature = "esp32" => {
        pub const BACKLOG_BYTES: usize = 120 * 1024;
        #[cfg(probe = "analog")]
        pub use esp_hal::analog::adc::AdcCalLine as AdcCalibration;

        // GPIO 0, 2, 5, 12 and 15 are strapping pins.
        macro_rules! pin {
            ($chip:ident, tx) => { $chip.GPIO1 };
            ($chip:ident, rx) => { $chip.GPIO3 };
            ($chip:ident, wake) => { $chip.GPIO25 };
            ($chip:ident, sense) => { $chip.GPIO26 };
            ($chip:ident, bus) => { $chip.GPIO27 };
            ($chip:ident, analog) => { ($chip.GPIO32, $chip.GPIO33, $chip.GPIO34, $chip.GPIO35) };
        }
    }
}

pub fn reset_cause() -> Reset {
    match esp_hal::system::reset_reason() {
        // The EN pin switches the chip off and on, so it counts as this too.
        Some(Cause::ChipPowerOn) => Reset::PowerOn,
        // Only the panic handler asks for one.
        Some(Cause::CoreSw | Cause::Cpu0Sw) => Reset::Crash,
        Some(Cause::SysRtcWdt | Cause::CoreRtcWdt | Cause::Cpu0RtcWdt) => Reset::Watchdog,
        Some(Cause::CoreMwdt0 | Cause::CoreMwdt1) => Reset::Watchdog,
        Some(Cause::SysBrownOut) => Reset::Brownout,
        #[cfg(feature = "esp32c3")]
        Some(Cause::SysSuperWdt) => Reset::Watchdog,
        #[cfg(feature = "esp32c3")]
        Some(Cause::CorePwrGlitch) => Reset::Brownout,
        #[cfg(feature = "esp32c3")]
        Some(Cause::CoreUsbUart | Cause::CoreUsbJtag) => Reset::External,
        _ => Reset::Unknown,
    }
}
