//! The ADC behind the `analog` probe, in millivolts by the calibration in the chip's eFuses.

use esp_hal::Blocking;
use esp_hal::analog::adc::{Adc, AdcCalScheme, AdcChannel, AdcConfig, AdcPin, Attenuation};
use esp_hal::delay::Delay;
use esp_hal::gpio::AnalogPin;
use esp_hal::peripherals::ADC1;
use spillwatch_node::Probe;
use spillwatch_node::probe::analog::{Analog, Conversion, Input};
use spillwatch_wire::Channel;

use crate::chip::AdcCalibration;

/// From `analog.toml`.
const INPUTS: &[Input] = include!(concat!(env!("OUT_DIR"), "/inputs.rs"));
const WIDEST_RANGE: Attenuation = Attenuation::_11dB;
const FULL_SCALE: u16 = 4095;
/// esp-hal leaves it to the caller not to start a conversion on the heels of the last.
const PAUSE_US: u32 = 20;

type Unit = ADC1<'static>;
type Calibrated<P> = AdcPin<P, Unit, AdcCalibration<Unit>>;

pub fn open(
    unit: Unit,
    pins: (
        impl AdcChannel + AnalogPin,
        impl AdcChannel + AnalogPin,
        impl AdcChannel + AnalogPin,
        impl AdcChannel + AnalogPin,
    ),
) -> impl Probe {
    let mut config = AdcConfig::new();
    let mut pins = (
        config.enable_pin_with_cal(pins.0, WIDEST_RANGE),
        config.enable_pin_with_cal(pins.1, WIDEST_RANGE),
        config.enable_pin_with_cal(pins.2, WIDEST_RANGE),
        config.enable_pin_with_cal(pins.3, WIDEST_RANGE),
    );
    let mut adc = Adc::new(unit, config);
    // Each pin has a type of its own, so they cannot be an array.
    Analog::new(INPUTS, move |pin| match pin {
        0 => convert(&mut adc, &mut pins.0),
        1 => convert(&mut adc, &mut pins.1),
        2 => convert(&mut adc, &mut pins.2),
        _ => convert(&mut adc, &mut pins.3),
    })
}

fn convert(adc: &mut Adc<'_, Unit, Blocking>, pin: &mut Calibrated<impl AdcChannel>) -> Conversion {
    Delay::new().delay_micros(PAUSE_US);
    let millivolts =
        nb::block!(adc.read_oneshot(pin)).expect("esp-hal has no errors in converting");
    // esp-hal does not give the raw code, so the rails go through the same calibration.
    if millivolts <= pin.cal_scheme.adc_val(0) {
        Conversion::LowRail
    } else if millivolts >= pin.cal_scheme.adc_val(FULL_SCALE) {
        Conversion::HighRail
    } else {
        Conversion::Millivolts(millivolts)
    }
}
