//! One connection to a broker. Any failure ends it, since rumqttc forgets what was pending when it reconnects.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail, ensure};
use jiff::Timestamp;
use rumqttc::{
    Client, ConnectionError, Event, Packet, Publish, QoS, SubscribeFilter, SubscribeReasonCode,
};
use spillwatch_daemon::{Mqtt, Route, printable};

/// Requests that are sent before their answers are awaited. They fit rumqttc's channel, and what
/// they bring fits a broker's queue for one client.
const BATCH: usize = 100;
const LOGIN_WITHIN: Duration = Duration::from_secs(8);
/// Enough for a model on a slow line.
const ANSWER_WITHIN: Duration = Duration::from_secs(30);
const ECHO_WITHIN: Duration = Duration::from_secs(2);
/// MQTT's own limit. A packet above a lower one would end every connection until someone removed it.
pub const LARGEST_PACKET: usize = 256 << 20;

pub struct Broker {
    name: String,
    client: Client,
    packets: Receiver<Result<Packet, ConnectionError>>,
    inbox: VecDeque<Publish>,
}

/// A topic and its payload.
pub type Letter<'a> = (String, &'a [u8]);

impl Broker {
    pub fn connect(mqtt: &Mqtt) -> anyhow::Result<Self> {
        // A broker drops the older of two clients with one id.
        let id = format!("desk{:016x}", RandomState::new().hash_one(std::process::id()));
        let mut options = Route::read(mqtt)?.options(&id, Timestamp::now().as_millisecond());
        options.set_max_packet_size(LARGEST_PACKET, LARGEST_PACKET);
        let (client, mut connection) = Client::new(options, 2 * BATCH);
        let network = &mut connection.eventloop.network_options;
        network.set_connection_timeout(ANSWER_WITHIN.as_secs()).set_tcp_nodelay(true);

        // On a thread of its own, so that no deadline cuts a packet short.
        let (sender, packets) = mpsc::channel();
        std::thread::spawn(move || {
            for event in connection.iter() {
                match event {
                    Ok(Event::Incoming(packet)) => drop(sender.send(Ok(packet))),
                    Ok(Event::Outgoing(_)) => {}
                    Err(error) => return drop(sender.send(Err(error))),
                }
            }
        });
        let name = format!("the broker at {}:{}", mqtt.broker.host, mqtt.broker.port);
        let mut broker = Self { name, client, packets, inbox: VecDeque::new() };
        broker.answer(LOGIN_WITHIN)?;
        Ok(broker)
    }

    /// On return, the broker has taken them all.
    pub fn publish(&mut self, letters: &[Letter], qos: QoS, retain: bool) -> anyhow::Result<()> {
        for batch in letters.chunks(BATCH) {
            for (topic, payload) in batch {
                self.client.try_publish(topic, qos, retain, *payload)?;
            }
            match qos {
                QoS::AtMostOnce => self.catch_up(&batch[0].0)?,
                _ => batch.iter().try_for_each(|_| self.answer(ANSWER_WITHIN).map(drop))?,
            }
        }
        Ok(())
    }

    pub fn subscribe(&mut self, topics: &[String]) -> anyhow::Result<()> {
        for batch in topics.chunks(BATCH) {
            let filter = |topic: &String| SubscribeFilter::new(topic.clone(), QoS::AtMostOnce);
            self.client.try_subscribe_many(batch.iter().map(filter))?;
            if let Packet::SubAck(ack) = self.answer(ANSWER_WITHIN)? {
                for (topic, code) in batch.iter().zip(ack.return_codes) {
                    let is_granted = code != SubscribeReasonCode::Failure;
                    ensure!(is_granted, "{} does not let this login read {topic}", self.name);
                }
            }
            self.catch_up(&format!("{}/none", batch[0]))?;
        }
        Ok(())
    }

    /// `None` if none comes in time.
    pub fn next_message(&mut self, by: Instant) -> anyhow::Result<Option<Publish>> {
        while self.inbox.is_empty() {
            match self.packet(by)? {
                Some(Packet::Publish(message)) => return Ok(Some(message)),
                Some(_) => {}
                None => break,
            }
        }
        Ok(self.inbox.pop_front())
    }

    /// Publishes them as retained, and reads them back.
    pub fn retain(&mut self, letters: &[Letter]) -> anyhow::Result<()> {
        self.publish(letters, QoS::AtLeastOnce, true)?;
        self.subscribe(&Vec::from_iter(letters.iter().map(|(topic, _)| topic.clone())))?;
        self.expect_back(letters)
    }

    /// Mosquitto acknowledges what its access rules forbid, and then discards it.
    pub fn expect_back(&mut self, letters: &[Letter]) -> anyhow::Result<()> {
        let mut missing: HashMap<_, _> = letters.iter().cloned().collect();
        while !missing.is_empty()
            && let Some(message) = self.next_message(Instant::now() + ECHO_WITHIN)?
        {
            if missing.get(&message.topic) == Some(&&*message.payload) {
                missing.remove(&message.topic);
            }
        }
        let Some(first) = missing.keys().min() else { return Ok(()) };
        bail!(
            "{} acknowledged {first} and did not send it back ({} of {} are missing). \
             Its access rules must let this login write and read there",
            self.name,
            missing.len(),
            letters.len()
        )
    }

    /// A broker answers in order, so its answer to a request that does nothing follows all that it
    /// had to send before.
    fn catch_up(&mut self, unsubscribed_topic: &str) -> anyhow::Result<()> {
        self.client.try_unsubscribe(unsubscribed_topic)?;
        self.answer(ANSWER_WITHIN).map(drop)
    }

    /// The next acknowledgement. Messages that come first go to the inbox.
    fn answer(&mut self, within: Duration) -> anyhow::Result<Packet> {
        let mut by = Instant::now() + within;
        loop {
            let packet = self.packet(by)?;
            match packet.with_context(|| format!("{} is silent for {within:?}", self.name))? {
                Packet::Publish(message) => {
                    if message.retain {
                        by = Instant::now() + within;
                    }
                    self.inbox.push_back(message);
                }
                Packet::PingResp => {}
                answer => return Ok(answer),
            }
        }
    }

    fn packet(&self, by: Instant) -> anyhow::Result<Option<Packet>> {
        let name = &self.name;
        match self.packets.recv_timeout(by.saturating_duration_since(Instant::now())) {
            Ok(Ok(packet)) => Ok(Some(packet)),
            Ok(Err(ConnectionError::ConnectionRefused(code))) => {
                Err(anyhow!("{name} refused the login ({code:?})"))
            }
            Ok(Err(error)) => bail!("no connection to {name}: {}", printable(&error.to_string())),
            Err(RecvTimeoutError::Disconnected) => bail!("no connection to {name}"),
            Err(RecvTimeoutError::Timeout) => Ok(None),
        }
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        let _ = self.client.try_disconnect();
    }
}
