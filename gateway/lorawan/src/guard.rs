//! Stands between the stack and the radio, and trusts the stack with neither.
//!
//! Going out, it refuses what the region does not allow, and sets the channel and the power. Coming in, it opens the
//! right windows and reads downlinks itself: the stack ignores the ACK bit, accepts replays, and can panic or hang on
//! MAC commands. A join-accept reaches the stack only once its integrity code is proved.

use std::time::Duration;

use lorawan::default_crypto::DefaultFactory;
use lorawan::keys::{AES128, CryptoFactory, Mac};
use lorawan_device::async_device::Timings;
use lorawan_device::async_device::radio::{PhyRxTx, RxConfig, RxQuality, RxStatus, TxConfig};

use crate::{Answer, Exchange, Frame, Radio, RadioError, Uplink, answers};

const JOIN_DELAY_S: u8 = 5;
const LINK_CHECK_REQUEST: u8 = 0x02;
const MOST_OPTION_BYTES: usize = 15;

pub(crate) struct Guard<'a> {
    exchange: &'a Exchange,
    radio: &'a mut dyn Radio,
    windows_opened: u8,
    pub has_sent: bool,
    pub answer: Option<Answer>,
}

impl<'a> Guard<'a> {
    pub fn new(exchange: &'a Exchange, radio: &'a mut dyn Radio) -> Self {
        Self { exchange, radio, windows_opened: 0, has_sent: false, answer: None }
    }

    /// The largest payloads also keep the dwell time.
    pub fn check(&self) -> Result<(), String> {
        let Exchange { plan, channel, frame } = self.exchange;
        let has_rate = plan.spreading_factors().contains(&channel.spreading_factor)
            && channel.bandwidth_khz == 125;
        if !has_rate || !plan.allows(channel.frequency_hz) {
            return Err(format!("{channel:?} is not allowed in {}", plan.region));
        }
        let Frame::Uplink(uplink) = frame else { return Ok(()) };
        let options = uplink.answers.bytes() + usize::from(uplink.link_check);
        let (bytes, most) =
            (uplink.payload.len() + options, plan.largest_payload(channel.spreading_factor));
        if bytes > most || options > MOST_OPTION_BYTES || !(1..224).contains(&uplink.port) {
            return Err(format!(
                "{bytes} bytes on port {} cannot be sent: {most} fit, on ports 1 to 223",
                uplink.port
            ));
        }
        Ok(())
    }
}

impl PhyRxTx for &mut Guard<'_> {
    type PhyError = RadioError;
    const MAX_RADIO_POWER: u8 = 22;

    async fn tx(&mut self, _: TxConfig, frame: &[u8]) -> Result<u32, RadioError> {
        let frame = match &self.exchange.frame {
            Frame::Uplink(uplink) if uplink.link_check => with_link_check(frame, uplink),
            _ => frame.into(),
        };
        self.has_sent = true;
        self.radio
            .transmit(self.exchange.channel, self.exchange.plan.power_dbm(), &frame)
            .map(|()| 0)
    }

    async fn setup_rx(&mut self, _: RxConfig) -> Result<(), RadioError> {
        Ok(())
    }

    async fn rx_single(&mut self, buffer: &mut [u8]) -> Result<RxStatus, RadioError> {
        if self.answer.is_some() {
            return Ok(RxStatus::RxTimeout);
        }
        let Exchange { plan, channel: uplink, frame } = self.exchange;
        let (delay_s, offset, second_rate) = match frame {
            Frame::Join { .. } => (JOIN_DELAY_S, 0, None),
            Frame::Uplink(Uplink { session, .. }) => {
                (session.rx_delay_s, session.rx1_offset, session.rx2_rate)
            }
        };
        let channel = if self.windows_opened == 0 {
            plan.first_window(*uplink, offset)
        } else {
            plan.second_window(second_rate)
        };
        let delay = Duration::from_secs((delay_s + self.windows_opened).into());
        self.windows_opened += 1;
        let Some(received) = self.radio.receive(channel, delay)? else {
            return Ok(RxStatus::RxTimeout);
        };
        // What can just be heard goes down by 2.5 dB with each spreading factor, from -7.5 dB at 7.
        let margin_db =
            f32::from(received.snr_db) + 2.5 * f32::from(uplink.spreading_factor) - 10.0;
        self.answer = match frame {
            Frame::Join { credentials, .. } => {
                answers::join_accept(&received.frame, credentials, margin_db)
            }
            Frame::Uplink(uplink) => {
                answers::downlink(&received.frame, &uplink.session, plan, margin_db)
            }
        };
        if self.answer.is_none() || !matches!(frame, Frame::Join { .. }) {
            return Ok(RxStatus::RxTimeout);
        }
        buffer[..received.frame.len()].copy_from_slice(&received.frame);
        Ok(RxStatus::Rx(received.frame.len(), RxQuality::new(received.rssi_dbm, received.snr_db)))
    }

    async fn rx_continuous(&mut self, _: &mut [u8]) -> Result<(usize, RxQuality), RadioError> {
        Err(RadioError("this is a class A device".into()))
    }
}

impl Timings for &mut Guard<'_> {
    fn get_rx_window_lead_time_ms(&self) -> u32 {
        0
    }
}

/// The stack cannot ask for a link check, so the request is put into its frame, which is then signed again.
fn with_link_check(frame: &[u8], uplink: &Uplink) -> Vec<u8> {
    let mut frame = frame[..frame.len() - 4].to_vec();
    frame.insert(8 + usize::from(frame[5] & 15), LINK_CHECK_REQUEST);
    frame[5] += 1;
    let mut code = DefaultFactory.new_mac(&AES128(uplink.session.network_key.0));
    let (address, counter) = (uplink.session.address.to_le_bytes(), uplink.counter.to_le_bytes());
    code.input(
        &[&[0x49, 0, 0, 0, 0, 0], &address[..], &counter, &[0, frame.len() as u8], &frame].concat(),
    );
    frame.extend(&code.result()[..4]);
    frame
}
