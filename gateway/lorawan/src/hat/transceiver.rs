//! Uplinks and receive windows on either chip, which sleeps between them.

use std::time::Duration;

use lora_modulation::{Bandwidth, BaseBandModulationParams, CodingRate, SpreadingFactor};
use lora_phy::mod_params::{ModulationParams, RadioError as Fault};
use lora_phy::mod_traits::RadioKind;
use lora_phy::{LoRa, RxMode, sx126x, sx127x};
use pollster::block_on;

use super::board::Board;
use super::port::Port;
use super::{Chip, Hat};
use crate::{Channel, Radio, RadioError, Received};

const PREAMBLE_SYMBOLS: u8 = 8;
/// How long before a downlink the chip is woken and set up.
const WAKE_AHEAD: Duration = Duration::from_millis(100);
/// A window reaches this far either side of a downlink's preamble, for the scheduler's sake and a TCXO's.
/// An SX1262 counts to 248 symbols, which is only 63 ms at SF7 and 500 kHz, so it cannot be much more.
const MARGIN_MS: u32 = 25;
/// How long an interrupt may be overdue before the chip counts as hung.
const GRACE: Duration = Duration::from_millis(250);

pub fn open(hat: &Hat, board: impl Board + 'static) -> Result<Box<dyn Radio>, RadioError> {
    let port = Port::new(hat, board);
    match hat.chip {
        Chip::Sx1262 => {
            // Not every board has the inductor that the DC-DC converter needs.
            let config = sx126x::Config {
                chip: sx126x::Sx1262,
                tcxo_ctrl: hat.tcxo(),
                use_dcdc: false,
                rx_boost: true,
            };
            Transceiver::start(sx126x::Sx126x::new(port.clone(), port.clone(), config), port)
        }
        Chip::Sx1276 => {
            let config = sx127x::Config {
                chip: sx127x::Sx1276,
                tcxo_used: false,
                tx_boost: hat.tx_boost,
                rx_boost: true,
            };
            Transceiver::start(sx127x::Sx127x::new(port.clone(), port.clone(), config), port)
        }
    }
}

struct Transceiver<Driver: RadioKind> {
    lora: LoRa<Driver, Port>,
    port: Port,
    uplink_end: Option<Duration>,
}

impl<Driver: RadioKind + 'static> Transceiver<Driver> {
    fn start(driver: Driver, port: Port) -> Result<Box<dyn Radio>, RadioError> {
        port.reset_chip().map_err(|fault| give_up(&port, fault))?;
        let lora = attempt(&port, async {
            let public_network = true;
            let mut lora = LoRa::new(driver, public_network, port.clone()).await?;
            lora.sleep(false).await?;
            Ok(lora)
        })?;
        Ok(Box::new(Self { lora, port, uplink_end: None }))
    }

    async fn send(&mut self, tuning: &Tuning, power_dbm: i8, frame: &[u8]) -> Result<(), Fault> {
        let Hat { chip, tx_boost, .. } = self.port.hat;
        let modulation = tuning.for_driver(&mut self.lora)?;
        let (implicit_header, crc, inverted_iq) = (false, true, false);
        let mut packet = self.lora.create_tx_packet_params(
            PREAMBLE_SYMBOLS.into(),
            implicit_header,
            crc,
            inverted_iq,
            &modulation,
        )?;
        self.lora
            .prepare_for_tx(
                &modulation,
                &mut packet,
                chip.usable_power(power_dbm, tx_boost).into(),
                frame,
            )
            .await?;
        chip.correct(&self.port, &tuning.modulation)?;

        // The driver has refused a frame whose length is more than a byte.
        self.port.expect_interrupt_within(tuning.airtime(frame.len() as u8) + GRACE);
        self.lora.tx().await?;
        self.uplink_end = Some(self.port.now());
        self.lora.sleep(false).await
    }

    async fn listen(&mut self, tuning: &Tuning, due: Duration) -> Result<Option<Received>, Fault> {
        let modulation = tuning.for_driver(&mut self.lora)?;
        let (implicit_header, crc, inverted_iq) = (false, false, true);
        let preamble = PREAMBLE_SYMBOLS.into();
        let packet = self.lora.create_rx_packet_params(
            preamble,
            implicit_header,
            u8::MAX,
            crc,
            inverted_iq,
            &modulation,
        )?;
        let symbols = tuning.modulation.delay_in_symbols(2 * MARGIN_MS) + preamble;
        self.lora.prepare_for_rx(RxMode::Single(symbols), &modulation, &packet).await?;
        self.port.hat.chip.correct(&self.port, &tuning.modulation)?;

        self.port.sleep_until(due.saturating_sub(Duration::from_millis(MARGIN_MS.into())));
        self.port.expect_interrupt_within(tuning.airtime(u8::MAX) + GRACE);
        let mut buffer = [0; u8::MAX as usize];
        let received = match self.lora.rx(&packet, &mut buffer).await {
            Ok((length, signal)) => Some(Received {
                frame: buffer[..length.into()].to_vec(),
                rssi_dbm: signal.rssi,
                snr_db: signal.snr as i8,
            }),
            Err(Fault::ReceiveTimeout) => None,
            Err(fault) => return Err(fault),
        };
        // After noise an SX1262 may still be listening, and it goes to sleep only from standby.
        self.lora.enter_standby().await?;
        self.lora.sleep(false).await?;
        Ok(received)
    }
}

impl<Driver: RadioKind + 'static> Radio for Transceiver<Driver> {
    fn transmit(
        &mut self,
        channel: Channel,
        power_dbm: i8,
        frame: &[u8],
    ) -> Result<(), RadioError> {
        let tuning = Tuning::new(channel)?;
        attempt(&self.port.clone(), self.send(&tuning, power_dbm, frame))
    }

    fn receive(
        &mut self,
        channel: Channel,
        delay: Duration,
    ) -> Result<Option<Received>, RadioError> {
        let tuning = Tuning::new(channel)?;
        let due = self
            .uplink_end
            .ok_or_else(|| RadioError("a receive window must follow an uplink".into()))?
            + delay;
        if self.port.now() > due {
            return Ok(None);
        }
        self.port.sleep_until(due.saturating_sub(WAKE_AHEAD));
        attempt(&self.port.clone(), self.listen(&tuning, due))
    }
}

/// Runs the driver, if the chip is there. Its futures never yield, since the port blocks.
fn attempt<T>(port: &Port, work: impl Future<Output = Result<T, Fault>>) -> Result<T, RadioError> {
    let chip = port.hat.chip;
    if !chip.answers(port).map_err(|fault| give_up(port, fault))? {
        return Err(RadioError(format!(
            "no {chip} answers on SPI. Check that the board is fitted, and its cs and reset pins"
        )));
    }
    block_on(work).map_err(|fault| give_up(port, fault))
}

fn give_up(port: &Port, fault: Fault) -> RadioError {
    let chip = port.hat.chip;
    // If this fails too, the first fault is still the one to report.
    let _ = chip.halt(port);
    RadioError(match fault {
        Fault::Busy => {
            format!("the {chip} stays busy. Check that the board is fitted, and its busy pin")
        }
        Fault::Irq => format!("the {chip} never said that it had finished. Check its dio pins"),
        Fault::SPI => format!("an SPI transfer to the {chip} failed"),
        Fault::PayloadSizeUnexpected(length) => {
            format!("a frame of {length} bytes is too long for LoRa")
        }
        other => format!("the {chip} failed: {other:?}"),
    })
}

struct Tuning {
    frequency_hz: u32,
    modulation: BaseBandModulationParams,
}

impl Tuning {
    fn new(channel: Channel) -> Result<Self, RadioError> {
        use {Bandwidth::*, SpreadingFactor::*};
        let Channel { frequency_hz, spreading_factor, bandwidth_khz } = channel;
        let factor = [_7, _8, _9, _10, _11, _12]
            .into_iter()
            .find(|sf| sf.factor() == u32::from(spreading_factor));
        let bandwidth = [_125KHz, _250KHz, _500KHz]
            .into_iter()
            .find(|bw| bw.hz() == u32::from(bandwidth_khz) * 1000);
        let (factor, bandwidth) = factor.zip(bandwidth).ok_or_else(|| {
            RadioError(format!("LoRaWAN has no SF{spreading_factor} at {bandwidth_khz} kHz"))
        })?;
        Ok(Self {
            frequency_hz,
            modulation: BaseBandModulationParams::new(factor, bandwidth, CodingRate::_4_5),
        })
    }

    fn for_driver(&self, lora: &mut LoRa<impl RadioKind, Port>) -> Result<ModulationParams, Fault> {
        lora.create_modulation_params(
            self.modulation.sf,
            self.modulation.bw,
            self.modulation.cr,
            self.frequency_hz,
        )
    }

    fn airtime(&self, length: u8) -> Duration {
        Duration::from_micros(
            self.modulation.time_on_air_us(Some(PREAMBLE_SYMBOLS), true, length).into(),
        )
    }
}
