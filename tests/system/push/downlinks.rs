//! Sites that have LoRaWAN. Mosquitto stands in for the network server's broker.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use spillwatch_messages::lorawan::{Command, Downlink};

use super::*;

const SITES: &str = "
sites.far = { dev_eui = '70B3D57ED00000AA', device_id = 'far-1', nodes.inlet = 3 }
sites.both = { dev_eui = '70B3D57ED00000BB', device_id = 'both-1', mqtt = true }";

impl Desk {
    pub fn add_network_server(&self, kind: &str) {
        let mqtt = format!("mqtt.broker = 'mqtt://127.0.0.1:{}'", self.port);
        let server = format!("network_server = {{ kind = '{kind}', application = 'app', {mqtt} }}");
        self.bench.append("operator.toml", server + SITES);
    }
}

fn decode(payload: &Value) -> Downlink {
    Downlink::decode(&STANDARD.decode(payload.as_str().unwrap()).unwrap()).unwrap()
}

#[test]
fn chirpstack_gets_settings_and_commands_with_rising_serials() {
    let desk = Desk::new();
    desk.add_network_server("chirpstack");
    desk.listen("application/#");
    let settings = "lorawan.heartbeat_every = '6 h'\nnodes.inlet.detection.sensitivity = 1.5";
    desk.bench.append("short.toml", settings);
    for request in ["short.toml", "--maintenance 30min --node inlet", "--rebaseline"] {
        assert_eq!(desk.push(&format!("{request} --to far")).1, "far: queued\n");
    }
    let downlinks = Vec::from_iter(desk.heard(4).into_iter().map(|(topic, body)| {
        assert_eq!(topic, "application/app/device/70b3d57ed00000aa/command/down");
        assert!(body["devEui"] == "70b3d57ed00000aa" && body["fPort"] == 10, "{body}");
        decode(&body["data"])
    }));
    assert_eq!(
        Vec::from_iter(downlinks.iter().map(|downlink| downlink.command)),
        [
            Command::HeartbeatEvery { minutes: 360 },
            Command::Sensitivity { node: Some(3), tenths: 15 },
            Command::Maintenance { node: Some(3), minutes: 30 },
            Command::Rebaseline { node: None },
        ]
    );
    assert!(downlinks.is_sorted_by(|one, next| one.serial < next.serial), "{downlinks:?}");
    assert_eq!(desk.retained("#"), "");
}

#[test]
fn a_site_with_both_links_gets_files_by_mqtt_and_commands_by_the_things_stack() {
    let desk = Desk::new();
    desk.add_network_server("things-stack");
    desk.listen("v3/#");
    let pushed = desk.lines("keen.toml --to both far --wait 0s");
    assert_eq!([&pushed[0]["state"], &pushed[1]["state"]], ["waiting", "queued"]);
    let (status, shown, _) = desk.push("--connect --to both far");
    assert!(status == 1 && shown.starts_with("both: queued\nfar: refused: "), "{shown}");

    let expected =
        [("far-1", Command::Sensitivity { node: None, tenths: 20 }), ("both-1", Command::Connect)];
    for ((topic, body), (device, command)) in desk.heard(2).into_iter().zip(expected) {
        assert_eq!(topic, format!("v3/app/devices/{device}/down/push"));
        assert_eq!(body["downlinks"][0]["f_port"], 10);
        assert_eq!(decode(&body["downlinks"][0]["frm_payload"]).command, command);
    }
}

#[test]
fn what_lorawan_cannot_carry_is_refused_for_that_site_alone() {
    let desk = Desk::new();
    desk.add_network_server("chirpstack");
    desk.bench.append("fine.toml", "detection.sensitivity = 1.25");
    for request in ["fine.toml", "--samples 2h 1h"] {
        let (status, shown, _) = desk.push(&format!("{request} --to far both --wait 0s"));
        assert!(status == 1 && shown.starts_with("far: refused: "), "{shown}");
        assert!(shown.contains("needs MQTT or a visit\nboth: waiting"), "{shown}");
    }
}
