//! Signs pushes by hand, so that they can also be wrong. The broker has TLS, logins, and the manual's access rules.

use minisign::{KeyAlgorithm, KeyPair};
use spillwatch_messages::Body;
use spillwatch_messages::push::{Order, Push, Receipt, State, sha256};

use crate::support::*;

pub const CONFIG: &str = "spillwatch/test/push/config";

pub struct Operator(KeyPair);

impl Operator {
    pub fn new() -> Self {
        Self(KeyPair::generate_unencrypted_keypair(KeyAlgorithm::Ed25519).unwrap())
    }

    /// Lets the gateway log in at `port` and take this operator's pushes.
    pub fn enrol(&self, bench: &Bench, port: u16) {
        let login = "ca_file = 'ca.pem', username = 'test', password = 'open-sesame'";
        let mqtt =
            format!("mqtt = {{ broker = '127.0.0.1:{port}', {login}, answer_within = '3 s' }}");
        let remote = format!("remote = {{ keys = ['{}'], trial = '20 s' }}", self.0.pk.to_base64());
        bench.append("gateway.toml", format!("{mqtt}\n{remote}\n"));
    }

    pub fn seal(&self, site: &str, serial: u64, order: Order) -> Vec<u8> {
        let push = Push { format: 1, site: site.into(), serial, order };
        push.seal(|json| minisign::sign(None, &self.0.sk, json, None, None).map(String::from))
            .unwrap()
    }

    pub fn config(&self, serial: u64, toml: &str) -> Vec<u8> {
        self.seal("test", serial, Order::Config { toml: toml.into() })
    }
}

pub fn guarded_broker<'a>(name: &'static str, bench: &'a Bench) -> Mosquitto<'a> {
    stdout(&mut bench.command("mosquitto_passwd", "-c -b passwords test open-sesame"));
    let rules = concat!(env!("CARGO_MANIFEST_DIR"), "/configs/mosquitto.acl");
    Mosquitto::named(name, bench, &format!("{SERVER}\npassword_file passwords\nacl_file {rules}"))
}

#[track_caller]
pub fn receipt(broker: &Mosquitto, push: &[u8], wanted: impl Fn(State) -> bool) -> Receipt {
    broker.wait_for("receipt", |body| match body {
        Body::Receipt(receipt) if receipt.push == sha256(push) && wanted(receipt.state) => {
            Some(receipt)
        }
        _ => None,
    })
}

/// The gateway's last word on this push.
#[track_caller]
pub fn answer(broker: &Mosquitto, push: &[u8]) -> String {
    receipt(broker, push, |state| state != State::OnTrial).to_string()
}

#[track_caller]
pub fn push(broker: &Mosquitto, push: &[u8]) -> String {
    broker.retain(CONFIG, push);
    answer(broker, push)
}
