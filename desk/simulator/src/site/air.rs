//! The air between a gateway's radio and a network server, with loss in bursts.

use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use spillwatch_engine::Event;
use spillwatch_lorawan::{Channel, Exchange, Radio, RadioError, Received, airtime_us};

use crate::network::{Downlink, Network};

pub struct Air {
    pub network: Network,
    pub uplink: Bursts,
    pub downlink: Bursts,
    pub outage: bool,
    /// At both ends. A frame is heard if its spreading factor allows.
    pub snr_db: i8,
    /// The radio takes exchanges and never finishes them, until it is reset.
    pub hung: bool,
    /// Every frame that left, heard or not.
    pub sent: Vec<Sent>,
    pub(super) outcome: Option<(Duration, Event)>,
    now: Duration,
    scheduled: Option<Downlink>,
}

pub struct Sent {
    pub at: Duration,
    pub channel: Channel,
    pub power_dbm: i8,
    pub frame: Vec<u8>,
}

impl Sent {
    pub fn airtime(&self) -> Duration {
        Duration::from_micros(airtime_us(self.channel.spreading_factor, self.frame.len()).into())
    }
}

/// Good and bad spells of random length. All is lost in a bad one.
pub struct Bursts {
    /// The mean length of a good spell and of a bad one. With none, nothing is lost.
    means: Option<[Duration; 2]>,
    is_bad: bool,
    until: Duration,
    chance: StdRng,
}

impl Bursts {
    pub fn new(share_lost: f64, mean_burst: Duration, seed: u64) -> Self {
        let means =
            (share_lost > 0.0).then(|| [mean_burst.mul_f64(1.0 / share_lost - 1.0), mean_burst]);
        Self { means, is_bad: true, until: Duration::ZERO, chance: StdRng::seed_from_u64(seed) }
    }

    fn spoils(&mut self, from: Duration, length: Duration) -> bool {
        let Some(means) = self.means else { return false };
        while self.until <= from {
            self.is_bad = !self.is_bad;
            self.until +=
                means[usize::from(self.is_bad)].mul_f64(self.chance.sample(rand_distr::Exp1));
        }
        self.is_bad || self.until < from + length
    }
}

impl Air {
    pub fn new(network: Network) -> Self {
        let [uplink, downlink] = [0, 1].map(|seed| Bursts::new(0.0, Duration::ZERO, seed));
        let (sent, now) = (Vec::new(), Duration::ZERO);
        Self {
            network,
            uplink,
            downlink,
            outage: false,
            snr_db: -5,
            hung: false,
            sent,
            outcome: None,
            now,
            scheduled: None,
        }
    }

    /// Runs the real stack and guard. The outcome is held back until the windows would have closed.
    pub(super) fn exchange(&mut self, now: Duration, exchange: &Exchange) {
        self.now = now;
        if !self.hung {
            let outcome = exchange.perform(self);
            self.outcome = Some((self.now, Event::Exchanged(outcome)));
        }
    }

    fn can_hear(&self, channel: Channel) -> bool {
        !self.outage && f32::from(self.snr_db) >= 10.0 - 2.5 * f32::from(channel.spreading_factor)
    }
}

impl Radio for Air {
    fn transmit(
        &mut self,
        channel: Channel,
        power_dbm: i8,
        frame: &[u8],
    ) -> Result<(), RadioError> {
        let sent = Sent { at: self.now, channel, power_dbm, frame: frame.into() };
        let length = self.sent.push_mut(sent).airtime();
        let is_heard = !self.uplink.spoils(self.now, length) && self.can_hear(channel);
        self.now += length;
        self.scheduled =
            is_heard.then(|| self.network.hear(self.now, channel, self.snr_db, frame)).flatten();
        Ok(())
    }

    fn receive(
        &mut self,
        channel: Channel,
        delay: Duration,
    ) -> Result<Option<Received>, RadioError> {
        let (sent, length) =
            (self.sent.last().expect("a window follows an uplink"), Duration::from_millis(300));
        self.now = sent.at + sent.airtime() + delay;
        let downlink = self.scheduled.take_if(|it| (it.channel, it.delay) == (channel, delay));
        let downlink =
            downlink.filter(|_| !self.downlink.spoils(self.now, length) && self.can_hear(channel));
        self.now += length;
        Ok(downlink.map(|it| Received { frame: it.frame, rssi_dbm: -120, snr_db: self.snr_db }))
    }
}
