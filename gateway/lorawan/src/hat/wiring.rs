//! Which pin does what: the presets, and the checks on what the user lays over them.

use lora_phy::sx126x::TcxoCtrlVoltage;
use serde::Deserialize;

use super::Chip;

const LAST_GPIO: u8 = 27;

struct SpiPins {
    /// MISO, MOSI and the clock.
    lines: [u8; 3],
    /// The chip selects that the kernel drives, by device number.
    selects: &'static [u8],
}

const BUSES: [SpiPins; 2] = [
    SpiPins { lines: [9, 10, 11], selects: &[8, 7] },
    SpiPins { lines: [19, 20, 21], selects: &[18] },
];

const TCXO_SUPPLIES: [(f32, TcxoCtrlVoltage); 8] = [
    (1.6, TcxoCtrlVoltage::Ctrl1V6),
    (1.7, TcxoCtrlVoltage::Ctrl1V7),
    (1.8, TcxoCtrlVoltage::Ctrl1V8),
    (2.2, TcxoCtrlVoltage::Ctrl2V2),
    (2.4, TcxoCtrlVoltage::Ctrl2V4),
    (2.7, TcxoCtrlVoltage::Ctrl2V7),
    (3.0, TcxoCtrlVoltage::Ctrl3V0),
    (3.3, TcxoCtrlVoltage::Ctrl3V3),
];

/// The `[lorawan.wiring]` table. Pins are BCM numbers.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wiring {
    pub spi: Option<u8>,
    pub cs: Option<u8>,
    pub reset: Option<u8>,
    pub busy: Option<u8>,
    pub dio0: Option<u8>,
    pub dio1: Option<u8>,
    /// High while receiving.
    pub rf_switch_rx: Option<u8>,
    /// High while transmitting.
    pub rf_switch_tx: Option<u8>,
    /// What an SX1262 supplies to its TCXO, on a board that has one.
    pub tcxo_volts: Option<f32>,
    /// Whether an SX1276's antenna is on PA_BOOST, and not on RFO.
    pub tx_boost: Option<bool>,
}

impl Wiring {
    fn preset(name: &str) -> Option<(Chip, Self)> {
        let common = |cs, reset, dio1| Self {
            cs: Some(cs),
            reset: Some(reset),
            dio1: Some(dio1),
            ..Self::default()
        };
        Some(match name {
            // The pin that this board calls TXEN is high to receive.
            "waveshare-sx1262" => {
                (Chip::Sx1262, Self { busy: Some(20), rf_switch_rx: Some(6), ..common(21, 18, 16) })
            }
            "dragino" => (Chip::Sx1276, Self { dio0: Some(4), ..common(25, 17, 23) }),
            "adafruit-rfm9x" => (Chip::Sx1276, Self { dio0: Some(22), ..common(7, 25, 23) }),
            "sx1262" => (Chip::Sx1262, Self::default()),
            "sx1276" => (Chip::Sx1276, Self::default()),
            _ => return None,
        })
    }

    fn pins(&self) -> [(&'static str, Option<u8>); 7] {
        [
            ("cs", self.cs),
            ("reset", self.reset),
            ("busy", self.busy),
            ("dio0", self.dio0),
            ("dio1", self.dio1),
            ("rf_switch_rx", self.rf_switch_rx),
            ("rf_switch_tx", self.rf_switch_tx),
        ]
    }

    fn check_suits(&self, chip: Chip) -> Result<(), String> {
        let foreign = match chip {
            Chip::Sx1262 => [("dio0", self.dio0.is_some()), ("tx_boost", self.tx_boost.is_some())],
            Chip::Sx1276 => {
                [("busy", self.busy.is_some()), ("tcxo_volts", self.tcxo_volts.is_some())]
            }
        };
        match foreign.iter().find(|(_, given)| *given) {
            Some((key, _)) => Err(format!("{key}: this does not apply to an {chip}. Remove it")),
            None => Ok(()),
        }
    }

    /// The preset's pins are taken first, so that a clash is laid on the key that the user wrote.
    fn check_pins(&self, preset: &Self, spi: u8, bus: &SpiPins) -> Result<(), String> {
        let kept = preset
            .pins()
            .into_iter()
            .zip(self.pins())
            .filter(|(_, (_, own))| own.is_none())
            .map(|(pin, _)| pin);
        let mut taken = [None; LAST_GPIO as usize + 1];
        for (key, pin) in kept.chain(self.pins()) {
            let Some(pin) = pin else { continue };
            let Some(user) = taken.get_mut(usize::from(pin)) else {
                return Err(format!(
                    "{key}: there is no GPIO {pin}. Use a BCM number from 0 to {LAST_GPIO}"
                ));
            };
            if bus.lines.contains(&pin) || (key != "cs" && bus.selects.contains(&pin)) {
                return Err(format!("{key}: GPIO {pin} belongs to SPI bus {spi}. Use another pin"));
            }
            if let Some(other) = user.replace(key) {
                return Err(format!("{key}: GPIO {pin} is also {other}. Give each its own pin"));
            }
        }
        Ok(())
    }
}

/// A chip, and wiring that has been checked against it.
#[derive(Clone, Debug, PartialEq)]
pub struct Hat {
    pub(super) chip: Chip,
    pub(super) spi: u8,
    pub(super) spi_device: usize,
    /// None where the kernel drives the chip select.
    pub(super) gpio_cs: Option<u8>,
    pub(super) reset: u8,
    pub(super) busy: Option<u8>,
    dio0: Option<u8>,
    dio1: u8,
    pub(super) rf_switch_rx: Option<u8>,
    pub(super) rf_switch_tx: Option<u8>,
    tcxo_volts: Option<f32>,
    pub(super) tx_boost: bool,
}

impl Hat {
    pub const NAMES: &[&str] =
        &["waveshare-sx1262", "dragino", "adafruit-rfm9x", "sx1262", "sx1276"];

    /// Lays `wiring` over the preset called `name`. An error starts with the key at fault.
    pub fn new(name: &str, wiring: &Wiring) -> Result<Self, String> {
        let (chip, preset) = Wiring::preset(name).ok_or_else(|| {
            format!("radio: {name:?} is not known. Use one of {}", Self::NAMES.join(", "))
        })?;
        let spi = wiring.spi.unwrap_or(0);
        let bus = BUSES
            .get(usize::from(spi))
            .ok_or_else(|| format!("spi: bus {spi} cannot be used. Use 0 or 1"))?;
        wiring.check_suits(chip)?;
        wiring.check_pins(&preset, spi, bus)?;

        let needed = |key, pin: Option<u8>| {
            pin.ok_or_else(|| format!("{key}: an {chip} needs this pin. Give its BCM number"))
        };
        let cs = needed("cs", wiring.cs.or(preset.cs))?;
        let kernel_select = bus.selects.iter().position(|&pin| pin == cs);
        let hat = Self {
            chip,
            spi,
            spi_device: kernel_select.unwrap_or(0),
            gpio_cs: kernel_select.is_none().then_some(cs),
            reset: needed("reset", wiring.reset.or(preset.reset))?,
            busy: (chip == Chip::Sx1262)
                .then(|| needed("busy", wiring.busy.or(preset.busy)))
                .transpose()?,
            dio0: (chip == Chip::Sx1276)
                .then(|| needed("dio0", wiring.dio0.or(preset.dio0)))
                .transpose()?,
            dio1: needed("dio1", wiring.dio1.or(preset.dio1))?,
            rf_switch_rx: wiring.rf_switch_rx.or(preset.rf_switch_rx),
            rf_switch_tx: wiring.rf_switch_tx.or(preset.rf_switch_tx),
            tcxo_volts: wiring.tcxo_volts,
            tx_boost: wiring.tx_boost.unwrap_or(true),
        };
        if let (Some(volts), None) = (hat.tcxo_volts, hat.tcxo()) {
            let supplies = TCXO_SUPPLIES.map(|(volts, _)| format!("{volts:.1}")).join(", ");
            return Err(format!(
                "tcxo_volts: an {chip} cannot supply {volts} V. Use one of {supplies}"
            ));
        }
        Ok(hat)
    }

    /// Every pin that the radio or its bus uses.
    pub fn pins(&self) -> Vec<u8> {
        let bus = &BUSES[usize::from(self.spi)];
        let own =
            self.outputs_at_rest().map(|(pin, _)| pin).chain(self.interrupts()).chain(self.busy);
        own.chain(bus.lines).chain(bus.selects.iter().copied()).collect()
    }

    pub(super) fn tcxo(&self) -> Option<TcxoCtrlVoltage> {
        TCXO_SUPPLIES
            .into_iter()
            .find(|&(volts, _)| Some(volts) == self.tcxo_volts)
            .map(|(_, supply)| supply)
    }

    /// An SX1276 reports an empty window on DIO1, and all else on DIO0.
    pub(super) fn interrupts(&self) -> impl Iterator<Item = u8> {
        self.dio0.into_iter().chain([self.dio1])
    }

    /// Each pin that the Pi drives, and whether it is high while the radio is not in use.
    pub(super) fn outputs_at_rest(&self) -> impl Iterator<Item = (u8, bool)> {
        [
            (self.gpio_cs, true),
            (Some(self.reset), true),
            (self.rf_switch_rx, false),
            (self.rf_switch_tx, false),
        ]
        .into_iter()
        .filter_map(|(pin, high)| Some((pin?, high)))
    }
}
