//! All that the link asks of a radio. Calls block, and keep their own time.

use std::time::Duration;

/// Always with coding rate 4/5, eight symbols of preamble, an explicit header and the public sync word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    pub frequency_hz: u32,
    /// 7 to 12.
    pub spreading_factor: u8,
    /// 125, 250 or 500.
    pub bandwidth_khz: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Received {
    pub frame: Vec<u8>,
    pub rssi_dbm: i16,
    pub snr_db: i8,
}

/// After any error the radio is dropped and opened again, which resets it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RadioError(pub String);

pub trait Radio {
    /// Sends an uplink, and returns when it has left. The power is cut to what the radio can give.
    fn transmit(&mut self, channel: Channel, power_dbm: i8, frame: &[u8])
    -> Result<(), RadioError>;

    /// Listens for a downlink that starts `delay` after the end of the last uplink.
    fn receive(
        &mut self,
        channel: Channel,
        delay: Duration,
    ) -> Result<Option<Received>, RadioError>;
}
