//! One connection to the broker. The engine makes a new one after any failure and sends again from its outbox,
//! because rumqttc forgets what was pending when it reconnects.

use std::time::Duration;

use rumqttc::{
    AsyncClient, EventLoop, MqttOptions, Outgoing, Packet, QoS, TlsConfiguration, Transport,
};
use spillwatch_engine::Event;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::config::Mqtt;

/// Short enough for a mobile network to keep the connection, and long enough to cost little.
const KEEP_ALIVE: Duration = Duration::from_mins(4);
const NETWORK_TIMEOUT_S: u64 = 60;
const LARGEST_PACKET: usize = 1 << 20;

/// Reads the secrets and certificates.
pub fn options(site: &str, mqtt: &Mqtt) -> anyhow::Result<MqttOptions> {
    let mut options =
        MqttOptions::new(format!("spillwatch-{site}"), &mqtt.broker.host, mqtt.broker.port);
    options.set_keep_alive(KEEP_ALIVE).set_max_packet_size(LARGEST_PACKET, LARGEST_PACKET);
    if let Some(username) = &mqtt.username {
        let password =
            mqtt.password.as_ref().map(|password| password.reveal("mqtt.password")).transpose()?;
        options.set_credentials(username, password.unwrap_or_default());
    }
    if mqtt.broker.tls {
        options.set_transport(Transport::Tls(TlsConfiguration::Rustls(
            crate::tls::client(mqtt)?.into(),
        )));
    }
    Ok(options)
}

/// Dropping it ends the connection, and takes its unread events with it.
pub struct Connection {
    client: AsyncClient,
    events: mpsc::UnboundedReceiver<Event>,
    task: JoinHandle<()>,
}

impl Connection {
    pub fn open(options: MqttOptions) -> Self {
        let (client, mut connection) = AsyncClient::new(options, 1);
        connection.network_options.set_connection_timeout(NETWORK_TIMEOUT_S).set_tcp_nodelay(true);
        let (sender, events) = mpsc::unbounded_channel();
        Self { client, events, task: tokio::spawn(drive(connection, sender)) }
    }

    /// If this cannot even be queued, the connection has ended, and the engine is about to hear so.
    pub fn publish(&self, topic: String, payload: Vec<u8>, retain: bool) {
        let _ = self.client.try_publish(topic, QoS::AtLeastOnce, retain, payload);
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

async fn drive(mut connection: EventLoop, events: mpsc::UnboundedSender<Event>) {
    let mut in_flight = None;
    let reason = loop {
        let event = match connection.poll().await {
            Ok(rumqttc::Event::Incoming(Packet::ConnAck(_))) => Event::LinkUp,
            Ok(rumqttc::Event::Incoming(Packet::PubAck(ack))) if in_flight == Some(ack.pkid) => {
                Event::Delivered
            }
            Ok(rumqttc::Event::Outgoing(Outgoing::Publish(id))) => {
                in_flight = Some(id);
                continue;
            }
            Ok(_) => continue,
            Err(error) => break error.to_string(),
        };
        let _ = events.send(event);
    };
    let _ = events.send(Event::LinkDown { reason });
}
