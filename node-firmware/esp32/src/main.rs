//! A node on an ESP32-C3 or an ESP32. `docs/esp32.md` gives the pins and the commands.

#![no_std]
#![no_main]

#[macro_use]
mod chip;
mod board;
mod clock;
mod identity;
mod line;
mod probe;
mod watchdog;

use esp_hal::gpio::{Input, InputConfig, Level, Output, OutputConfig, Pull};
use esp_hal::rtc_cntl::Rtc;
use spillwatch_node::{DEFAULT_PERIOD_MS, Node};
use spillwatch_wire::Samples;
use static_cell::ConstStaticCell;

use crate::board::Esp;
use crate::chip::BACKLOG_BYTES;
use crate::clock::Clock;
use crate::line::Line;

esp_bootloader_esp_idf::esp_app_desc!();

static BACKLOG: ConstStaticCell<[u8; BACKLOG_BYTES]> = ConstStaticCell::new([0; _]);

const _: () = assert!(
    BACKLOG_BYTES / Samples::record_size(10) * DEFAULT_PERIOD_MS as usize >= 2 * 3_600_000,
    "the backlog must hold two hours of ten channels"
);

#[esp_hal::main]
fn main() -> ! {
    let mut chip = esp_hal::init(esp_hal::Config::default());
    let wake = Output::new(pin!(chip, wake), Level::Low, OutputConfig::default());
    let mut rtc = Rtc::new(chip.RTC_TIMER);
    watchdog::start(&mut rtc.rwdt);
    let address = identity::address(chip.RNG, chip.ADC1.reborrow());

    let mut probe = cfg_select! {
        probe = "analog" => probe::analog::open(chip.ADC1, pin!(chip, analog)),
        probe = "scw" => probe::scw::open(pin!(chip, bus)),
        probe = "bench" => spillwatch_node::probe::bench::Bench::default(),
    };
    let mut board = Esp::new(
        Line::open(chip.UART0, pin!(chip, tx), pin!(chip, rx)),
        Input::new(pin!(chip, sense), InputConfig::default().with_pull(Pull::Up)),
        wake,
        Clock::new(rtc, chip.TIMG1, chip.LPWR),
    );
    let mut node = Node::new(identity::identity(address, &probe), &mut BACKLOG.take()[..])
        .expect("every probe's names fit a hello");
    spillwatch_node::run(&mut board, &mut probe, &mut node)
}

/// esp-hal turns CPU exceptions and stack overflows into panics too.
#[panic_handler]
fn restart(_: &core::panic::PanicInfo<'_>) -> ! {
    esp_hal::system::software_reset()
}
