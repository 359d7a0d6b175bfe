//! A radio with no air: it speaks the Semtech packet-forwarder protocol to a network server, as a gateway would that
//! hears only this device. A downlink counts only if it is set for the very window that is open.

use std::io::ErrorKind;
use std::net::{ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use serde::Deserialize;
use serde_json::json;

use crate::{Channel, Radio, RadioError, Received};

const VERSION: u8 = 2;
const PUSH_DATA: u8 = 0;
const PULL_DATA: u8 = 2;
const PULL_RESP: u8 = 3;
const TX_ACK: u8 = 5;
const RSSI_DBM: i16 = -100;
/// Enough for SF10 and not for SF9, so that the rate stays where a manhole is likely to have it.
const SNR_DB: i8 = -4;
/// How far a downlink may be from its window.
const SLACK_US: u32 = 20;

pub struct UdpRadio {
    socket: UdpSocket,
    gateway_eui: u64,
    token: u16,
    opened: Instant,
    sent: Instant,
    scheduled: Vec<Scheduled>,
}

#[derive(Deserialize)]
struct Response {
    txpk: Scheduled,
}

#[derive(Deserialize)]
struct Scheduled {
    tmst: u32,
    freq: f64,
    datr: String,
    data: String,
}

impl UdpRadio {
    pub fn open(server: &str, gateway_eui: u64) -> Result<Self, RadioError> {
        let connect = || {
            let address = server.to_socket_addrs()?.next().ok_or(ErrorKind::NotFound)?;
            let socket = UdpSocket::bind(if address.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" })?;
            socket.connect(address).map(|()| socket)
        };
        let socket =
            connect().map_err(|error: std::io::Error| RadioError(format!("{server}: {error}")))?;
        Ok(Self {
            socket,
            gateway_eui,
            token: 0,
            opened: Instant::now(),
            sent: Instant::now(),
            scheduled: Vec::new(),
        })
    }

    /// A server that is not there is like a frame that nobody hears.
    fn send(&self, kind: u8, token: u16, body: &[u8]) {
        let [high, low] = token.to_be_bytes();
        let _ = self.socket.send(
            &[&[VERSION, high, low, kind], &self.gateway_eui.to_be_bytes()[..], body].concat(),
        );
    }

    /// A gateway's clock: microseconds, in 32 bits.
    fn timestamp(&self, time: Instant) -> u32 {
        (time - self.opened).as_micros() as u32
    }
}

impl Radio for UdpRadio {
    fn transmit(&mut self, channel: Channel, _: i8, frame: &[u8]) -> Result<(), RadioError> {
        (self.token, self.sent) = (self.token.wrapping_add(1), Instant::now());
        self.scheduled.clear();
        let packet = json!({
            "tmst": self.timestamp(self.sent), "chan": 0, "rfch": 0, "freq": f64::from(channel.frequency_hz) / 1e6,
            "stat": 1, "modu": "LORA", "datr": data_rate(channel), "codr": "4/5", "rssi": RSSI_DBM, "lsnr": SNR_DB,
            "size": frame.len(), "data": BASE64.encode(frame),
        });
        // Opens the way back, which a server forgets after a while.
        self.send(PULL_DATA, self.token, &[]);
        self.send(PUSH_DATA, self.token, json!({ "rxpk": [packet] }).to_string().as_bytes());
        Ok(())
    }

    fn receive(
        &mut self,
        channel: Channel,
        delay: Duration,
    ) -> Result<Option<Received>, RadioError> {
        let (window, mut datagram) = (self.sent + delay, [0; 2048]);
        let opens_us = self.timestamp(window);
        let is_for_window = |it: &&Scheduled| {
            it.tmst.wrapping_sub(opens_us).cast_signed().unsigned_abs() <= SLACK_US
                && (it.freq * 1e6 - f64::from(channel.frequency_hz)).abs() < 100.0
                && it.datr == data_rate(channel)
        };
        while let Some(left) =
            window.checked_duration_since(Instant::now()).filter(|left| !left.is_zero())
        {
            self.socket
                .set_read_timeout(Some(left))
                .map_err(|error| RadioError(error.to_string()))?;
            let length = self.socket.recv(&mut datagram).unwrap_or(0);
            if let &[VERSION, high, low, PULL_RESP, ref body @ ..] = &datagram[..length] {
                self.send(TX_ACK, u16::from_be_bytes([high, low]), &[]);
                self.scheduled.truncate(7);
                self.scheduled
                    .extend(serde_json::from_slice(body).map(|response: Response| response.txpk));
            }
        }
        let frame =
            self.scheduled.iter().find(is_for_window).and_then(|it| BASE64.decode(&it.data).ok());
        Ok(frame.filter(|frame| frame.len() < 256).map(|frame| Received {
            frame,
            rssi_dbm: RSSI_DBM,
            snr_db: SNR_DB,
        }))
    }
}

fn data_rate(channel: Channel) -> String {
    format!("SF{}BW{}", channel.spreading_factor, channel.bandwidth_khz)
}
