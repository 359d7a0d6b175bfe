//! Just enough of an MQTT broker, on loopback, to misbehave on purpose.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bytes::BytesMut;
use rumqttc::{
    ConnAck, ConnectReturnCode, Packet, PubAck, Publish, QoS, SubAck, SubscribeReasonCode,
};
use spillwatch_messages::{Body, Incident, Message, Phase};

use super::{Bench, incidents, try_for_a_while};

#[derive(Clone, Default)]
pub struct Broker {
    received: Arc<Mutex<Vec<Message>>>,
    down: Arc<AtomicBool>,
}

impl Broker {
    /// Adds itself to the configuration. It hangs up on every `drop_every`th message instead of acknowledging it.
    pub fn start(bench: &Bench, drop_every: usize) -> Self {
        let (broker, listener) = (Self::default(), TcpListener::bind("127.0.0.1:0").unwrap());
        bench.append(
            "gateway.toml",
            format!("mqtt.broker = 'mqtt://{}'\n", listener.local_addr().unwrap()),
        );
        let server = broker.clone();
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|it| drop(server.serve(it, drop_every)))
        });
        broker
    }

    pub fn set_down(&self, down: bool) {
        self.down.store(down, Ordering::SeqCst);
    }

    pub fn messages(&self) -> Vec<Message> {
        self.received.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn wait_for_notice(&self, code: &str) -> String {
        let text = |it: Message| match it.body {
            Body::Notice(notice) if notice.code == code => Some(notice.text),
            _ => None,
        };
        try_for_a_while(|| self.messages().into_iter().find_map(text))
            .unwrap_or_else(|| panic!("no {code} notice"))
    }

    #[track_caller]
    pub fn wait_for_closed(&self, count: usize) -> Vec<Incident> {
        let closed = || {
            let mut closed = incidents(&self.messages());
            closed.retain(|incident| incident.phase == Phase::Closed);
            closed.sort_by_key(|incident| incident.onset);
            closed.dedup();
            (closed.len() >= count).then_some(closed)
        };
        try_for_a_while(closed)
            .unwrap_or_else(|| panic!("{count} should close: {:#?}", incidents(&self.messages())))
    }

    fn serve(&self, mut client: TcpStream, drop_every: usize) -> io::Result<()> {
        let (mut input, mut chunk) = (BytesMut::new(), vec![0; 1 << 16]);
        // The gateway subscribes only to read its next message back.
        let mut echoes = false;
        while let count @ 1.. = client.read(&mut chunk)? {
            input.extend(&chunk[..count]);
            while let Ok(packet) = Packet::read(&mut input, usize::MAX) {
                let mut output = BytesMut::new();
                let answer = match packet {
                    _ if self.down.load(Ordering::SeqCst) => return Ok(()),
                    Packet::Connect(_) => {
                        Packet::ConnAck(ConnAck::new(ConnectReturnCode::Success, false))
                    }
                    Packet::Subscribe(subscribe) => {
                        echoes = true;
                        let granted = vec![SubscribeReasonCode::Success(QoS::AtMostOnce)];
                        Packet::SubAck(SubAck::new(subscribe.pkid, granted))
                    }
                    Packet::Publish(publish) => {
                        if std::mem::take(&mut echoes) {
                            let echo =
                                Publish::new(&publish.topic, QoS::AtMostOnce, &*publish.payload);
                            echo.write(&mut output).unwrap();
                        }
                        let mut received = self.received.lock().unwrap();
                        received.push(Message::from_bytes(&publish.payload).unwrap());
                        if received.len().is_multiple_of(drop_every) {
                            return Ok(());
                        }
                        Packet::PubAck(PubAck::new(publish.pkid))
                    }
                    _ => Packet::PingResp,
                };
                answer.write(&mut output, usize::MAX).unwrap();
                client.write_all(&output)?;
            }
        }
        Ok(())
    }
}
