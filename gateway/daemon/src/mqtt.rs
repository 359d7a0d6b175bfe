//! One connection to the broker. The engine makes a new one after any failure and sends again from its outbox,
//! because rumqttc forgets what was pending when it reconnects.

use std::time::Duration;

use rumqttc::mqttbytes::Error::PayloadSizeLimitExceeded;
use rumqttc::{
    AsyncClient, ConnectionError, EventLoop, MqttOptions, Outgoing, Packet, QoS, StateError,
    SubscribeFilter, SubscribeReasonCode, TlsConfiguration, Transport,
};
use spillwatch_detect::Model;
use spillwatch_engine::Event;
use spillwatch_messages::CertificateHealth;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::config::{Broker, Mqtt};
use crate::tls::Tls;

/// Short enough for a mobile network to keep the connection, and long enough to cost little.
const KEEP_ALIVE: Duration = Duration::from_mins(4);
const NETWORK_TIMEOUT_S: u64 = 60;
/// A model and its topic.
const LARGEST_PACKET: usize = Model::MAX_BYTES + 1024;
/// One publish or subscription, and the unsubscriptions before it.
const WAITING_REQUESTS: usize = 8;

/// A broker, and all that it takes to be let in.
#[derive(Clone, PartialEq)]
pub struct Route {
    broker: Broker,
    login: Option<(String, String)>,
    tls: Option<Tls>,
}

impl Route {
    /// Reads the secrets and certificates.
    pub fn read(mqtt: &Mqtt) -> anyhow::Result<Self> {
        let password =
            mqtt.password.as_ref().map(|password| password.reveal("mqtt.password")).transpose()?;
        Ok(Self {
            broker: mqtt.broker.clone(),
            login: mqtt.username.clone().map(|name| (name, password.unwrap_or_default())),
            tls: mqtt.broker.tls.then(|| Tls::read(mqtt)).transpose()?,
        })
    }

    /// For one connection, whose certificates are checked against `wall_ms`.
    pub fn options(&self, client_id: &str, wall_ms: i64) -> MqttOptions {
        let mut options = MqttOptions::new(client_id, &self.broker.host, self.broker.port);
        options.set_keep_alive(KEEP_ALIVE).set_max_packet_size(LARGEST_PACKET, LARGEST_PACKET);
        if let Some((username, password)) = &self.login {
            options.set_credentials(username, password);
        }
        if let Some(tls) = &self.tls {
            options.set_transport(Transport::Tls(TlsConfiguration::Rustls(tls.client_at(wall_ms))));
        }
        options
    }

    pub(crate) fn expiries(&self) -> Vec<CertificateHealth> {
        self.tls.as_ref().map(Tls::expiries).unwrap_or_default()
    }
}

/// Dropping it ends the connection, and takes its unread events with it.
pub struct Connection {
    client: AsyncClient,
    events: mpsc::Receiver<Event>,
    task: JoinHandle<()>,
}

impl Connection {
    pub fn open(options: MqttOptions) -> Self {
        let (client, mut connection) = AsyncClient::new(options, WAITING_REQUESTS);
        connection.network_options.set_connection_timeout(NETWORK_TIMEOUT_S).set_tcp_nodelay(true);
        let (sender, events) = mpsc::channel(1);
        Self { client, events, task: tokio::spawn(drive(connection, sender)) }
    }

    /// If this cannot even be queued, the connection has ended, and the engine is about to hear so.
    pub fn publish(&self, topic: String, payload: Vec<u8>, retain: bool) {
        let _ = self.client.try_publish(topic, QoS::AtLeastOnce, retain, payload);
    }

    /// At most once is enough, since pushes are retained and come again at the next connection.
    pub fn subscribe(&self, topics: &[String]) {
        let filters =
            topics.iter().map(|topic| SubscribeFilter::new(topic.clone(), QoS::AtMostOnce));
        let _ = self.client.try_subscribe_many(filters);
    }

    pub fn unsubscribe(&self, topic: &str) {
        let _ = self.client.try_unsubscribe(topic);
    }

    pub async fn next_event(&mut self) -> Option<Event> {
        self.events.recv().await
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn drive(mut connection: EventLoop, events: mpsc::Sender<Event>) {
    let mut in_flight = None;
    let reason = loop {
        let event = match connection.poll().await {
            Ok(rumqttc::Event::Incoming(Packet::ConnAck(_))) => Event::LinkUp,
            Ok(rumqttc::Event::Incoming(Packet::PubAck(ack))) if in_flight == Some(ack.pkid) => {
                Event::Delivered
            }
            Ok(rumqttc::Event::Incoming(Packet::SubAck(ack))) => Event::Subscribed {
                granted: !ack.return_codes.contains(&SubscribeReasonCode::Failure),
            },
            Ok(rumqttc::Event::Incoming(Packet::Publish(publish))) => received(publish),
            Ok(rumqttc::Event::Outgoing(Outgoing::Publish(id))) => {
                in_flight = Some(id);
                continue;
            }
            Ok(_) => continue,
            Err(ConnectionError::MqttState(StateError::Deserialization(
                PayloadSizeLimitExceeded(bytes),
            ))) => {
                // What came in the same read is still in the library's queue, and may be a sound push.
                for event in connection.state.events.drain(..) {
                    if let rumqttc::Event::Incoming(Packet::Publish(publish)) = event {
                        let _ = events.send(received(publish)).await;
                    }
                }
                let _ = events.send(Event::Oversized { bytes }).await;
                break "the broker sent a message that is too large".into();
            }
            Err(error) => break error.to_string(),
        };
        let _ = events.send(event).await;
    };
    let _ = events.send(Event::LinkDown { reason }).await;
}

fn received(publish: rumqttc::Publish) -> Event {
    Event::Received { topic: publish.topic, payload: publish.payload.into() }
}
