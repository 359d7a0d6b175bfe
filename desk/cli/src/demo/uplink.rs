//! An MQTT broker on loopback, behind a line that can be cut.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::ensure;
use rumqttd::local::{LinkRx, LinkTx};
use rumqttd::{Broker, Config, ConnectionSettings, Notification, RouterConfig, ServerSettings};
use spillwatch_messages::Message;

const STARTS_WITHIN: Duration = Duration::from_secs(10);

/// The connections that the line carries. `None` while it is cut.
type Line = Arc<Mutex<Option<Vec<TcpStream>>>>;

pub struct Uplink {
    /// Where the gateway connects.
    pub address: SocketAddr,
    /// The broker itself, which no cut reaches.
    pub broker: SocketAddr,
    line: Line,
    subscription: (LinkTx, LinkRx),
}

impl Uplink {
    pub fn start() -> anyhow::Result<Self> {
        let near_end = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        // rumqttd cannot say which port it was given, so a free one is found for it.
        let far_end = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let mut broker = Broker::new(broker_config(far_end));
        let mut subscription = broker.link("demo")?;
        subscription.0.subscribe("spillwatch/#")?;
        thread::spawn(move || broker.start().is_ok());
        let began = Instant::now();
        while let Err(error) = TcpStream::connect(far_end) {
            ensure!(began.elapsed() < STARTS_WITHIN, "the demo's broker has not started: {error}");
            thread::sleep(Duration::from_millis(5));
        }
        let uplink = Self {
            address: near_end.local_addr()?,
            broker: far_end,
            line: Arc::new(Mutex::new(Some(Vec::new()))),
            subscription,
        };
        let line = uplink.line.clone();
        thread::spawn(move || {
            near_end.incoming().flatten().for_each(|near| drop(relay(near, far_end, &line)))
        });
        Ok(uplink)
    }

    pub fn cut(&self) {
        let connections = self.line.lock().expect("nothing panics under this lock").take();
        connections
            .iter()
            .flatten()
            .for_each(|connection| drop(connection.shutdown(Shutdown::Both)));
    }

    pub fn restore(&self) {
        self.line.lock().expect("nothing panics under this lock").get_or_insert_default();
    }

    pub fn next_message(&mut self, within: Duration) -> Option<Message> {
        match self.subscription.1.recv_deadline(Instant::now() + within) {
            Ok(Some(Notification::Forward(forward))) => {
                Message::from_bytes(&forward.publish.payload).ok()
            }
            _ => None,
        }
    }
}

fn relay(near: TcpStream, far_end: SocketAddr, line: &Line) -> io::Result<()> {
    let mut line = line.lock().expect("nothing panics under this lock");
    let Some(connections) = line.as_mut() else { return Ok(()) };
    let far = TcpStream::connect(far_end)?;
    for (from, to) in [(&near, &far), (&far, &near)] {
        let (mut from, mut to) = (from.try_clone()?, to.try_clone()?);
        to.set_nodelay(true)?;
        thread::spawn(move || {
            io::copy(&mut from, &mut to).and_then(|_| to.shutdown(Shutdown::Both))
        });
    }
    connections.extend([near, far]);
    Ok(())
}

fn broker_config(listen: SocketAddr) -> Config {
    let connections = ConnectionSettings {
        connection_timeout_ms: 5000,
        max_payload_size: 1 << 20,
        max_inflight_count: 100,
        auth: None,
        external_auth: None,
        dynamic_filters: true,
    };
    let server = ServerSettings {
        name: "demo".into(),
        listen,
        tls: None,
        next_connection_delay_ms: 1,
        connections,
    };
    let router = RouterConfig {
        max_connections: 16,
        max_outgoing_packet_count: 1000,
        max_segment_size: 4 << 20,
        max_segment_count: 4,
        ..RouterConfig::default()
    };
    Config { router, v4: Some(HashMap::from([("demo".into(), server)])), ..Config::default() }
}
