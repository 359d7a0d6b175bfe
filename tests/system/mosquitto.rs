//! Debian's Mosquitto on loopback, with a subscriber that misses nothing while the broker restarts.

use std::net::{TcpListener, TcpStream};

use spillwatch_messages::Message;

use crate::support::*;

pub struct Mosquitto<'a> {
    bench: &'a Bench,
    /// For the gateway, with whatever settings were asked for.
    pub port: u16,
    open_port: u16,
    broker: Option<Running>,
    _subscriber: Running,
}

impl<'a> Mosquitto<'a> {
    pub fn start(bench: &'a Bench, listener_settings: &str) -> Self {
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [port, open_port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let general =
            "user root\nper_listener_settings true\npersistence true\nmax_queued_messages 0";
        let open = format!("listener {open_port} 127.0.0.1\nallow_anonymous true");
        bench.append(
            "mosquitto.conf",
            format!("{general}\nlistener {port} 127.0.0.1\n{listener_settings}\n{open}\n"),
        );
        let broker = Some(run_broker(bench, open_port));
        let subscribe =
            format!("-h 127.0.0.1 -p {open_port} -c -i watcher -q 1 -t spillwatch/# -v");
        stdout(bench.command("mosquitto_sub", &subscribe).arg("-E"));
        let subscriber = bench.spawn(&mut bench.command("mosquitto_sub", &subscribe), "received");
        Self { bench, port, open_port, broker, _subscriber: subscriber }
    }

    pub fn stop(&mut self) {
        self.broker.take().unwrap().stop();
    }

    pub fn restart(&mut self) {
        self.broker = Some(run_broker(self.bench, self.open_port));
    }

    /// Each is checked to have come on its own topic.
    pub fn messages(&self) -> Vec<Message> {
        let received = self.bench.read("received");
        let lines = received
            .split_inclusive('\n')
            .filter(|line| line.starts_with("spillwatch/") && line.ends_with('\n'));
        let read = |(topic, json): (&str, &str)| {
            let message: Message = serde_json::from_str(json).unwrap();
            assert_eq!(topic, message.topic("spillwatch"));
            message
        };
        lines.filter_map(|line| line.split_once(' ')).map(read).collect()
    }
}

fn run_broker(bench: &Bench, port: u16) -> Running {
    let broker = bench
        .spawn(&mut bench.command("/usr/sbin/mosquitto", "-c mosquitto.conf"), "mosquitto.log");
    let listening = try_for_a_while(|| TcpStream::connect(("127.0.0.1", port)).ok());
    assert!(listening.is_some(), "{}", bench.read("mosquitto.log"));
    broker
}
