//! The real daemon on the `udp` radio, against a network server built on `lrwn`, with tshark as a second opinion.

use std::net::UdpSocket;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};
use spillwatch_lorawan::{Channel, Key, Plan, Region};
use spillwatch_messages::lorawan::{ALERT_PORT, Alert};
use spillwatch_simulator::network::Network;

use crate::support::*;

const APP_KEY: Key = Key(*b"0123456789abcdef");

struct Server {
    network: Network,
    frames: Vec<Vec<u8>>,
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Speaks the packet-forwarder protocol on loopback. It answers only in the second window: at DR3, six seconds on.
fn start_server(bench: &Bench) -> Arc<Mutex<Server>> {
    let plan = Plan { region: Region::Eu868, sub_band: 2, dwell_limit: true, antenna_gain_db: 2 };
    let (mut network, socket) =
        (Network::new(&plan, APP_KEY), UdpSocket::bind("127.0.0.1:0").unwrap());
    network.answers_in_rx2 = true;
    let radio = format!(
        "radio = 'udp'\nserver = '{}'\ngateway_eui = '0102030405060708'",
        socket.local_addr().unwrap()
    );
    let keys = format!("dev_eui = '70B3D57ED0000001'\napp_key = '{}'", hex(&APP_KEY.0));
    bench.append("gateway.toml", format!("[lorawan]\nregion = 'EU868'\n{radio}\n{keys}\n"));
    let shared = Arc::new(Mutex::new(Server { network, frames: Vec::new() }));
    let server = shared.clone();
    std::thread::spawn(move || {
        let (mut datagram, mut way_back) = ([0; 2048], None);
        while let Ok((length, from)) = socket.recv_from(&mut datagram) {
            assert_eq!((datagram[0], &datagram[4..12]), (2, &[1, 2, 3, 4, 5, 6, 7, 8][..]));
            match datagram[3] {
                0 => drop(socket.send_to(&[2, datagram[1], datagram[2], 1], from)),
                2 => way_back = Some(from),
                _ => {}
            }
            let Ok(pushed) = serde_json::from_slice::<Value>(&datagram[12..length]) else {
                continue;
            };
            if let Some(answer) = server.lock().unwrap().hear(&pushed["rxpk"][0]) {
                socket
                    .send_to(
                        &[&[2, 0, 1, 3], answer.to_string().as_bytes()].concat(),
                        way_back.unwrap(),
                    )
                    .unwrap();
            }
        }
    });
    shared
}

impl Server {
    fn hear(&mut self, packet: &Value) -> Option<Value> {
        let (factor, bandwidth) = packet["datr"].as_str()?.strip_prefix("SF")?.split_once("BW")?;
        let frequency_hz = (packet["freq"].as_f64()? * 1e6).round() as u32;
        let channel = Channel {
            frequency_hz,
            spreading_factor: factor.parse().ok()?,
            bandwidth_khz: bandwidth.parse().ok()?,
        };
        let frame = self.frames.push_mut(BASE64.decode(packet["data"].as_str()?).ok()?);
        let downlink = self.network.hear(Duration::ZERO, channel, -4, frame)?;
        let Channel { frequency_hz, spreading_factor, bandwidth_khz } = downlink.channel;
        Some(json!({ "txpk": {
            "tmst": (packet["tmst"].as_u64()? + downlink.delay.as_micros() as u64) as u32,
            "freq": f64::from(frequency_hz) / 1e6,
            "datr": format!("SF{spreading_factor}BW{bandwidth_khz}"),
            "data": BASE64.encode(downlink.frame),
        } }))
    }
}

/// For each data frame: whether its integrity code is right (1), and its payload.
fn tshark(bench: &Bench, server: &Server) -> Vec<String> {
    let session = server.network.session.as_ref().unwrap();
    // A capture file of link type 147, which is told to be LoRaWAN below.
    bench.append(
        "air.pcap",
        [0xa1b2_c3d4, 0x0004_0002, 0, 0, 65_535, 147].map(u32::to_le_bytes).as_flattened(),
    );
    for frame in server.frames.iter().filter(|frame| frame[0] != 0) {
        let length = frame.len() as u32;
        bench.append(
            "air.pcap",
            [[0, 0, length, length].map(u32::to_le_bytes).as_flattened(), frame].concat(),
        );
    }
    let keys =
        [&session.address.to_le_bytes()[..], &session.network_key.0, &session.app_key.0, &[0; 8]]
            .map(hex);
    let mut tshark = bench.command(
        "tshark",
        "-r air.pcap -T fields -e lorawan.mic.status -e lorawan.frmpayload_decrypted",
    );
    tshark.args(["-o", r#"uat:user_dlts:"User 0 (DLT=147)","lorawan","0","","0","""#]);
    tshark.args(["-o", &format!(r#"uat:encryption_keys_lorawan:"{}""#, keys.join(r#"",""#))]);
    stdout(&mut tshark).lines().map(String::from).collect()
}

#[test]
fn it_joins_alerts_restarts_and_is_acknowledged_again_without_joining() {
    let bench = Bench::new(NODE);
    let server = start_server(&bench);
    let confirmed =
        || server.lock().unwrap().network.uplinks.iter().filter(|uplink| uplink.confirmed).count();
    let mut ids = Vec::new();
    for spills in 1..=2 {
        let gateway = bench.start_gateway();
        bench.wait_until("it has joined", |health| health.links[0].up);
        let _node = bench.plug_in([15], 300.0);
        let is_new = |incident: &spillwatch_messages::Incident| !ids.contains(&incident.incident);
        let open = bench
            .wait_until("a spill is open", |health| health.open_incidents.iter().any(is_new))
            .open_incidents;
        let id = open.into_iter().find(is_new).unwrap().incident;
        ids.push(id);
        try_for_a_while(|| (confirmed() == spills).then_some(())).unwrap();
        let asked = jiff::Timestamp::now();
        bench
            .wait_until("it is acknowledged", |health| health.links[0].last_delivery > Some(asked));
        drop(gateway);
    }

    let server = server.lock().unwrap();
    assert_eq!((server.network.nonces.len(), &server.network.violations[..]), (1, &[][..]));
    let firsts = server
        .network
        .uplinks
        .iter()
        .filter(|uplink| uplink.confirmed && uplink.port == Some(ALERT_PORT));
    assert!(
        firsts
            .zip(ids)
            .all(|(uplink, id)| Alert::decode_all(&uplink.payload).unwrap()[0].state.is_of(id))
    );
    let expected = Vec::from_iter(
        server.network.uplinks.iter().map(|uplink| format!("1\t{}", hex(&uplink.payload))),
    );
    assert_eq!(tshark(&bench, &server), expected);
    assert!(!bench.read("gateway.log").contains(&hex(&APP_KEY.0)));
}

#[test]
fn with_no_radio_fitted_it_says_so_and_goes_on_detecting() {
    let keys = format!("dev_eui = '70B3D57ED0000001'\napp_key = '{}'", hex(&APP_KEY.0));
    let bench =
        Bench::new(&format!("{NODE}\n[lorawan]\nregion = 'EU868'\nradio = 'dragino'\n{keys}"));
    let (_node, _gateway) = (bench.plug_in([15], 600.0), bench.start_gateway());
    let link = bench
        .wait_until("a spill is open", |health| !health.open_incidents.is_empty())
        .links
        .remove(0);
    assert!(link.problem.unwrap().contains("radio has failed"));
    assert!(link.detail.unwrap().contains("0.0 s on air"));
}
