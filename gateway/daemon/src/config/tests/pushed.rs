use super::*;
use crate::config::check_pushed;

const REMOTE: &str = "remote.keys = ['RWQhJNtA+XAwTKWh1m0XANE2RBPlQeSapXFR77T8gWa1Vf4x6OHlPLHj']";
const SITE: &str = "site = 'a'
mqtt = { broker = 'h', username = 'u', password.file = 'pw' }
nodes.inlet = { kind = 'serial', port = 'tty', detection.limits.pH.below = 5 }
nodes.Tank-2 = { kind = 'serial', port = 'tty2' }";

fn under(toml: &str) -> anyhow::Result<Config> {
    parse(&format!("{SITE}\n{REMOTE}"))?.with_pushed(1, toml).map(|(config, _)| config)
}

#[test]
fn a_pushed_file_changes_only_what_it_names() {
    let toml = "mqtt.password = 'new'\nnodes.inlet.detection.limits.pH.above = 9\nnodes.Tank-2.enabled = false";
    check_pushed(Path::new("p.toml"), toml).unwrap();
    let config = under(toml).unwrap();
    let nodes = config.settings().unwrap().nodes;
    let limit = &nodes[0].detection.limits[0];
    assert_eq!(
        (nodes.len(), &*limit.channel, limit.below, limit.above),
        (1, "pH", Some(5.0), Some(9.0))
    );
    assert_eq!(config.mqtt.unwrap().password.unwrap().reveal("").unwrap(), "new");
}

#[test]
fn no_path_key_or_name_of_the_site_can_be_pushed_however_it_is_written() {
    for (toml, expected) in [
        ("site = 'b'", "site: this cannot be pushed"),
        ("data_dir = '/'", "data_dir: this cannot be pushed"),
        ("store.cap = '16 MB'", "store.cap: this cannot be pushed"),
        ("remote.keys = []", "remote.keys: this cannot be pushed"),
        ("detection.model = '/m'", "Push the model file itself"),
        ("'detection.model' = '/m'", "this cannot be pushed"),
        ("nodes.inlet.port = '/dev/sda'", "nodes.inlet.port: this cannot be pushed"),
        ("mqtt.ca_file = '/c'", "mqtt.ca_file: this cannot be pushed"),
        ("mqtt.password.file = '/etc/shadow'", "this cannot be pushed"),
        ("mqtt.password = ['/etc/shadow']", "mqtt.password: expected text"),
        ("mqtt.password = [{ file = '/etc/shadow' }]", "mqtt.password: expected text"),
        ("modem.pin = '0000'", "modem.pin: this cannot be pushed"),
        ("modem.power_key = '/etc/passwd'", "modem.power_key: this cannot be pushed"),
        ("detection.sensitivty = 2", "Did you mean `sensitivity`?"),
        ("nodes.inlet.baud = 9600.5", "nodes.inlet.baud: "),
        ("sensitivity = 2", "Did you mean `detection.sensitivity`?"),
        ("mqtt.ca = '-----BEGIN EC PRIVATE KEY-----'", "it holds a private key"),
        ("mqtt.health_every = 15", "15 has no unit"),
    ] {
        for error in [under(toml).err(), check_pushed(Path::new("p.toml"), toml).err()] {
            let error = format!("{:#}", error.expect(toml));
            assert!(error.contains(expected), "{error}");
        }
    }
}

#[test]
fn a_push_can_neither_add_a_table_nor_switch_tls_off() {
    for (toml, expected) in [
        ("modem.apn = 'x'", "modem: the site's own file has no such table"),
        ("nodes.outlet.baud = 9600", "nodes.outlet: the site's own file has no such table"),
        ("mqtt.broker = 'mqtt://h'", "a push cannot switch TLS off"),
    ] {
        let error = format!("{:#}", under(toml).err().unwrap());
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_local_edit_drops_what_was_pushed_for_a_removed_node_or_all_of_it_with_the_keys() {
    let layers = under("nodes.Tank-2.baud = 9600\ndetection.sensitivity = 2").unwrap().layers;
    let without_node = SITE.rsplit_once('\n').unwrap().0;
    let sensitivity =
        |text: &str| parse(text).unwrap().under(&layers).unwrap().detection.sensitivity;
    assert_eq!(sensitivity(&format!("{without_node}\n{REMOTE}")), Some(2.0));
    assert_eq!(sensitivity(SITE), None);
}

#[test]
fn the_way_to_the_broker_outlasts_a_push_about_something_else_and_the_rest_is_said_to_go() {
    let moved = under("mqtt = { broker = 'new', health_every = '1 h' }").unwrap();
    let (config, dropped) = moved.with_pushed(2, "detection.sensitivity = 2").unwrap();
    assert_eq!(dropped, ["mqtt.health_every"]);
    let (back, _) = config.with_pushed(3, "mqtt.broker = 'h'").unwrap();
    assert_eq!([config, back].map(|it| it.mqtt.unwrap().broker.host), ["new", "h"]);
}
