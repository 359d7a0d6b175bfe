//! The real station behind Debian's Mosquitto, both set up by `provision`.

mod browser;
mod fleet;
mod notices;
mod receivers;
mod webdriver;

use std::net::TcpListener;

use rumqttc::QoS;
use spillwatch_fleet::Broker;
use spillwatch_messages::Message;

use crate::support::*;

const CONFIG: &str = "fleet/station.toml";

struct Fleet {
    port: u16,
    _mosquitto: Running,
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Fleet {
    /// The broker also carries ChirpStack's events, and has a login `tester` that may send anything.
    /// `station` goes at the end of the station's settings.
    fn provision(bench: &Bench, sites: &str, template: &str, station: &str) -> Self {
        let (port, lorawan) = (free_port(), "lorawan = { region = 'EU868', radio = 'dragino' }");
        let broker = format!("mqtt.broker = 'mqtt://127.0.0.1:{port}'");
        bench.append("sites.csv", sites);
        bench.append("fleet/template.toml", format!("{broker}\n{lorawan}\n{template}"));
        bench.append(
            "fleet/mosquitto/own.acl",
            "user tester\ntopic #\nuser station\ntopic read application/#\n",
        );
        stdout(
            &mut bench
                .command("mosquitto_passwd", "-c -b fleet/mosquitto/own.passwords tester tester"),
        );
        stdout(&mut bench.desk("provision sites.csv"));

        let login = "mqtt.username = 'station'\nmqtt.password.file = 'station.password'";
        let server = format!(
            "[network_server]\nkind = 'chirpstack'\napplication = 'app'\n{broker}\n{login}"
        );
        let settings = bench.read(CONFIG).replace(
            "#listen = \"127.0.0.1:8640\"",
            &format!("listen = '127.0.0.1:{}'", free_port()),
        );
        let settings = settings.replace("[web.logins]", "").replace("[notices]", "");
        std::fs::write(bench.path(CONFIG), format!("{settings}\n{server}\n{station}\n")).unwrap();

        let own = bench.read("fleet/mosquitto/spillwatch.conf").replace("/etc/", "fleet/");
        bench.append("mosquitto.conf", format!("user root\nlistener {port} 127.0.0.1\n{own}"));
        Self { port, _mosquitto: run_broker("mosquitto", bench, port) }
    }

    fn login(&self, name: &str, password: &str) -> Broker {
        let mqtt = format!(
            "broker = 'mqtt://127.0.0.1:{}'\nusername = '{name}'\npassword = '{password}'",
            self.port
        );
        Broker::connect(&toml::from_str(&mqtt).unwrap()).unwrap()
    }

    fn tester(&self) -> Broker {
        self.login("tester", "tester")
    }
}

fn letter(message: &Message) -> (String, Vec<u8>) {
    (message.topic("spillwatch"), message.to_packed())
}

fn publish(broker: &mut Broker, letters: &[(String, Vec<u8>)]) {
    let letters =
        Vec::from_iter(letters.iter().map(|(topic, payload)| (topic.clone(), &payload[..])));
    broker.publish(&letters, QoS::AtLeastOnce, false).unwrap();
}
