//! Takes messages from one broker, and acknowledges each only once it is stored.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use rumqttc::{
    Client, ConnectionError, Event, Packet, Publish, QoS, SubscribeFilter, SubscribeReasonCode,
};
use spillwatch_daemon::{Mqtt, Route};
use spillwatch_fleet::{LARGEST_PACKET, ServerKind};
use spillwatch_messages::{Body, FORMAT, Id, Message, Notice, TimeQuality};

use crate::NO_SITE;
use crate::config::Config;
use crate::intake::Feed;
use crate::ledger::Delivery;
use crate::shared::{Part, Shared};

const KINDS: [&str; 5] = ["incident", "notice", "health", "samples", "summaries"];
/// So many messages share one write to the disk.
const BATCH: usize = 500;
const KEEP_ALIVE: Duration = Duration::from_secs(30);
const ECHO_WITHIN: Duration = Duration::from_secs(3);
const NO_ECHO: &str = "it does not send the station's own notice back, so its access rules may keep alerts from this login";
const PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub struct Inlet {
    feed: Feed,
    name: String,
    route: Route,
    topics: Vec<String>,
    /// Mosquitto grants a subscription that its rules will never serve, so the station sends itself a notice here.
    echo_topic: Option<String>,
}

impl Inlet {
    pub fn all(config: &Config) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        if let Some(mqtt) = &config.mqtt {
            let prefix = mqtt.topic_prefix.clone();
            let topics = KINDS.map(|kind| format!("{prefix}/+/{kind}")).into();
            all.push(Self::new(Feed::Gateways { prefix }, mqtt, topics)?);
        }
        if let Some(server) = &config.network_server {
            let inlet = Self::new(
                Feed::NetworkServer(server.kind),
                &server.mqtt,
                vec![server.uplink_topics()],
            );
            all.push(inlet.context("network_server")?);
        }
        Ok(all)
    }

    fn new(feed: Feed, mqtt: &Mqtt, topics: Vec<String>) -> Result<Self> {
        let scheme = if mqtt.broker.tls { "mqtts" } else { "mqtt" };
        let name = format!("{scheme}://{}:{}", mqtt.broker.host, mqtt.broker.port);
        let echo_topic = matches!(feed, Feed::Gateways { .. } if mqtt.read_back)
            .then(|| format!("{}/{NO_SITE}/notice", mqtt.topic_prefix));
        Ok(Self { feed, name, route: Route::read(mqtt)?, topics, echo_topic })
    }

    pub fn part(&self) -> Part {
        match self.feed {
            Feed::Gateways { .. } => Part::Broker,
            Feed::NetworkServer(_) => Part::NetworkServer,
        }
    }

    pub fn run(&self, client_id: &str, shared: &Shared) {
        let mut pause = Duration::ZERO;
        loop {
            let Err(error) = self.listen(client_id, shared, &mut pause);
            shared.fail(self.part(), &error.context(self.name.clone()));
            std::thread::sleep(pause);
            pause = (2 * pause).clamp(PAUSE / 4, LONGEST_PAUSE);
        }
    }

    /// One connection. The broker sends again whatever this one did not acknowledge.
    fn listen(
        &self,
        client_id: &str,
        shared: &Shared,
        pause: &mut Duration,
    ) -> Result<std::convert::Infallible> {
        let (client, packets) = self.connect(client_id);
        let qos = if self.has_sessions() { QoS::AtLeastOnce } else { QoS::AtMostOnce };
        client.try_subscribe_many(
            self.topics.iter().map(|it| SubscribeFilter::new(it.clone(), qos)),
        )?;
        let (mut is_subscribed, mut is_served) = (false, self.echo_topic.is_none());
        loop {
            let first = match packets.recv_timeout(ECHO_WITHIN) {
                Err(RecvTimeoutError::Timeout) => {
                    if is_subscribed && !is_served {
                        shared.fail(self.part(), &anyhow!(NO_ECHO).context(self.name.clone()));
                    }
                    continue;
                }
                first => first?,
            };
            let (mut publishes, mut end) = (Vec::new(), Ok(()));
            for packet in [first].into_iter().chain(packets.try_iter().take(BATCH)) {
                match packet {
                    Ok(Packet::Publish(publish)) => publishes.push(publish),
                    Ok(Packet::SubAck(ack)) => {
                        let is_granted = !ack.return_codes.contains(&SubscribeReasonCode::Failure);
                        ensure!(
                            is_granted,
                            "it does not let this login read {}",
                            self.topics.join(", ")
                        );
                        self.echo_topic.iter().try_for_each(|it| {
                            client.try_publish(it, QoS::AtMostOnce, false, echo())
                        })?;
                        is_subscribed = true;
                    }
                    Ok(_) => {}
                    Err(error) => end = Err(error),
                }
            }
            // An operator's login reads health too, and nothing else.
            is_served |= publishes.iter().any(|publish| !publish.topic.ends_with("/health"));
            if is_subscribed && is_served {
                shared.recover(&self.part());
                *pause = PAUSE / 4;
            }
            self.store(&publishes, shared);
            match end {
                Err(ConnectionError::ConnectionRefused(code)) => {
                    bail!("it refused the login ({code:?})")
                }
                Err(ConnectionError::MqttState(error)) if !is_subscribed => {
                    bail!(
                        "it hung up before the login. Is mqtt:// or mqtts:// right for this port? ({error})"
                    )
                }
                Err(error) => bail!("{error}"),
                Ok(()) => publishes.iter().try_for_each(|publish| client.try_ack(publish))?,
            }
        }
    }

    /// It returns only when they are on the disk.
    fn store(&self, publishes: &[Publish], shared: &Shared) {
        let of_others = publishes.iter().filter(|it| Some(&it.topic) != self.echo_topic.as_ref());
        let deliveries = Vec::from_iter(of_others.map(|it| Delivery {
            topic: &it.topic,
            payload: &it.payload,
            is_retained: it.retain,
        }));
        while !deliveries.is_empty()
            && shared.write(|ledger| ledger.receive(&self.feed, &deliveries)).is_err()
        {
            std::thread::sleep(PAUSE);
        }
    }

    /// The Things Stack keeps nothing for a client that is away.
    fn has_sessions(&self) -> bool {
        !matches!(self.feed, Feed::NetworkServer(ServerKind::ThingsStack))
    }

    fn connect(&self, client_id: &str) -> (Client, Receiver<Result<Packet, ConnectionError>>) {
        // One broker may carry both feeds.
        let client_id =
            format!("{client_id}{}", if self.part() == Part::Broker { "" } else { "n" });
        let mut options = self.route.options(&client_id, Timestamp::now().as_millisecond());
        options.set_keep_alive(KEEP_ALIVE).set_max_packet_size(LARGEST_PACKET, LARGEST_PACKET);
        options.set_clean_session(!self.has_sessions()).set_manual_acks(true);
        // There is room to acknowledge every packet id at once.
        let (client, mut connection) = Client::new(options, 1 << 16);
        connection
            .eventloop
            .network_options
            .set_connection_timeout(KEEP_ALIVE.as_secs())
            .set_tcp_nodelay(true);
        let (sender, packets) = mpsc::sync_channel(4 * BATCH);
        std::thread::spawn(move || {
            for event in connection.iter() {
                let (has_failed, packet) = match event {
                    Ok(Event::Incoming(packet)) => (false, Ok(packet)),
                    Ok(Event::Outgoing(_)) => continue,
                    Err(error) => (true, Err(error)),
                };
                if sender.send(packet).is_err() || has_failed {
                    return;
                }
            }
        });
        (client, packets)
    }
}

/// It is a notice like any other, for the sake of others who subscribe.
fn echo() -> Vec<u8> {
    let (time, text) = (Timestamp::now(), "The station is listening.".into());
    let notice = Notice {
        time,
        time_quality: TimeQuality::Synchronised,
        node: None,
        code: "station_listening".into(),
        text,
    };
    let id = Id { counter: time.as_millisecond().unsigned_abs(), epoch: 0 };
    Message { format: FORMAT, site: NO_SITE.into(), id, body: Body::Notice(notice) }.to_json()
}
