use std::path::Path;
use std::time::Duration;

use super::{Config, Source};

mod pushed;

const NODE: &str = "site = 'a'\n[nodes.inlet]\nkind = 'serial'\nport = 'tty'\n";

fn parse(text: &str) -> anyhow::Result<Config> {
    Config::parse(Path::new("/etc/g.toml"), text)
}

fn error(text: &str) -> String {
    format!("{:#}", parse(text).err().expect("it should be refused"))
}

#[test]
fn the_examples_are_valid_with_every_commented_key_switched_on() {
    for example in [
        include_str!("../../../../../configs/gateway.toml"),
        include_str!("../../../../../configs/vendor-log.toml"),
        include_str!("../../../../../configs/sleeping.toml"),
    ] {
        let switch_on = |line: &'static str| {
            line.strip_prefix('#').filter(|key| !key.starts_with(' ')).unwrap_or(line)
        };
        parse(example).unwrap();
        parse(&Vec::from_iter(example.lines().map(switch_on)).join("\n")).unwrap();
    }
}

#[test]
fn a_mistake_gets_file_key_and_what_to_write() {
    for (addition, expected) in [
        ("prot = 1", "/etc/g.toml:5: nodes.inlet.prot: there is no such key. Did you mean `port`?"),
        ("[MQTT]", "/etc/g.toml:5: MQTT: there is no such key. Did you mean `mqtt`?"),
        ("[modem]", "modem: it has nothing to do"),
        (
            "[modem]\nsms.to = ['07700 900123']",
            "write \"07700 900123\" as it is dialled from abroad",
        ),
        ("[modem]\nsms.to = ['+44 (0)7700 900123']", "drop the 0 after the country"),
        ("[modem]\nsms.to = ['+44 07700 900123']", "drop the 0 after the country"),
        ("[modem]\nsms.to = ['+44 7700']", "as it is dialled from abroad"),
        ("[modem]\npower_key = '26'", "modem.power_key: expected a BCM number without quotes"),
        ("[modem]\nsms.to = ['+44\";+CFUN=0']", "as it is dialled from abroad"),
        ("[modem]\napn = 'a\";+CFUN=0'", "modem.apn: it has a character"),
        ("[modem]\npin = 1234", "modem.pin: expected text in quotes"),
        (
            "[modem]\nsms.to = ['+447700900123']\npower_key = 6\n[lorawan]\nregion = 'EU868'\nradio = 'waveshare-sx1262'\ndev_eui = '0000000000000001'\napp_key = 'k'",
            "modem.power_key: the LoRaWAN radio uses GPIO 6 too",
        ),
        (
            "[nodes.b]\nkind = 'follow'\nfolder = 'f'\n[sleep]\ntimer = 'rtc'",
            "nodes.b cannot keep samples",
        ),
        (
            "[nodes.b]\nkind = 'serial'\nport = '/dev/serial0'\n[sleep]\ntimer = 'witty-pi-4'",
            "Use a USB port",
        ),
        (
            "[sleep]\ntimer = 'witty-pi-4'\n[sampler]\npin = 17\nbottles = 1",
            "the wake timer uses GPIO 17",
        ),
        ("[battery]\ncapacity = '20,000 mAh'", "battery.capacity: expected \"1 Wh\" or more"),
        (
            "[battery]\ncapacity = '60Wh'\nboard = 'pi-4'\ngauge = 'ina219'",
            "battery.cells: say how many",
        ),
        ("[remote]\nkeys = ['RWQ']", "g.toml:6: remote.keys[0]: expected a public key"),
        ("[mqtt]", "/etc/g.toml:5: mqtt: add the key `broker`"),
        (
            "[nodes.b]\nkind = 'folow'",
            "/etc/g.toml:6: nodes.b.kind: `folow` is not known. Did you mean `follow`?",
        ),
        (
            "[nodes.b]\nkind = 'usb'",
            "nodes.b.kind: `usb` is not known. Choose from `serial`, `follow`, `lines`",
        ),
        (
            "baud = 9600.5",
            "nodes.inlet.baud: invalid type: floating point `9600.5`, expected a whole number",
        ),
        (
            "[store]\ncommit_every = 15",
            "store.commit_every: 15 has no unit. Write \"15 s\" or \"15 min\"",
        ),
        (
            "[store]\ncommit_every = '2 h'",
            "/etc/g.toml: store.commit_every: expected a time from 1s to 1h",
        ),
        (
            "[store]\ncommit_every = 'soon'",
            "store.commit_every: \"soon\" is no time. Write one such as",
        ),
        (
            "folder = 'x'",
            "nodes.inlet.folder: this kind of node has no such key. It has `port`, `baud`, `board`",
        ),
        (
            "[nodes.b]\nkind = 'lines'\nport = 'x'",
            "nodes.b: this kind of node needs the key `channels`",
        ),
        ("[nodes.b]\nkind = 'serial'\nport = 'tty'", "nodes.inlet.port: it is also nodes.b.port"),
        ("[nodes.'a/b']\nkind = 'serial'\nport = 'x'", "nodes.a/b: a name has up to 48 letters"),
        ("detection.sensitivity = nan", "nodes.inlet.detection.sensitivity: expected 0.1 to 10"),
        (
            "detection.limits.pH = { below = 9, above = 5 }",
            "limits.pH: `below` must be less than `above`",
        ),
        ("[mqtt]\nbroker = 'h'\ntopic_prefix = 'a/#'", "mqtt.topic_prefix: expected"),
        (
            "[mqtt]\nbroker = 'mqtt://h'\nca_file = 'x'",
            "mqtt.broker: certificates are set, so write mqtts://",
        ),
        ("enabled = false", "nodes: there are none"),
    ] {
        let error = error(&format!("{NODE}{addition}"));
        assert!(error.contains(expected), "{addition}: {error}");
    }
}

#[test]
fn a_seventeenth_node_is_refused() {
    let nodes = |count| {
        String::from_iter(
            (0..count).map(|n| format!("nodes.n{n} = {{ kind = 'serial', port = '{n}' }}\n")),
        )
    };
    assert!(parse(&format!("site = 'a'\n{}", nodes(16))).is_ok());
    assert!(error(&format!("site = 'a'\n{}", nodes(17))).contains("at most 16"));
}

#[test]
fn no_error_repeats_a_secret() {
    for line in [
        "password = 424242",
        "password = x424242",
        "password = 424242424242424242424242424242",
        "key.file = 424242424242424242424242424242",
        "pasword = '424242'",
        "password = '424242",
        "password = ['424242']",
        "password = { text = '424242' }",
        "password = '424242'",
    ] {
        assert!(
            !error(&format!("{NODE}[mqtt]\nbroker = 'h'\n{line}")).contains("424242"),
            "{line}"
        );
    }
    assert!(!error(&format!("{NODE}[mqtt]\nbroker = 'mqtts://me:424242@h'")).contains("424242"));
}

#[test]
fn durations_are_read_as_people_write_them() {
    for text in ["15 min", "15min", "15 minutes", "15 MIN", "15 M", "900 s", "0.25 h", " 14m 60s "]
    {
        let config = parse(&format!("{NODE}[store]\ncommit_every = '{text}'")).unwrap();
        assert_eq!(config.store.commit_every.0, Duration::from_mins(15), "{text}");
    }
}

#[test]
fn a_broker_has_tls_unless_it_is_switched_off_by_name() {
    for (text, expected) in [
        ("broker.example.org", ("broker.example.org", 8883, true)),
        ("MQTTS://h:443/", ("h", 443, true)),
        ("mqtt://h", ("h", 1883, false)),
        ("mqtt://[::1]:99", ("::1", 99, false)),
    ] {
        let broker =
            parse(&format!("{NODE}[mqtt]\nbroker = '{text}'")).unwrap().mqtt.unwrap().broker;
        assert_eq!((broker.host.as_str(), broker.port, broker.tls), expected);
    }
}

#[test]
fn a_node_overrides_the_site_key_by_key_and_names_keep_their_case_and_dots() {
    let text =
        "detection.sensitivity = 2\n[detection]\nsensitivity = 3\nlimits.'Temp. C'.above = 40";
    let config = parse(&format!("{}{text}", NODE.replace("inlet", "Inlet"))).unwrap();
    let node = &config.settings().unwrap().nodes[0];
    assert_eq!((node.name.as_str(), node.detection.sensitivity), ("Inlet", 2.0));
    assert_eq!(node.detection.limits[0].channel, "Temp. C");
    assert!(
        matches!(&config.sources()[0], Source::Port { path, baud: 115_200 } if path == Path::new("/etc/tty"))
    );
}

#[test]
fn a_mistake_about_lorawan_is_named_and_no_key_is_repeated() {
    const KEYS: &str = "dev_eui = '70 B3 D5 7E D0 00 00 01'\napp_key = '424242'";
    for (table, expected) in [
        (
            "region = 'AS923-2'\nradio = 'dragino'",
            "lorawan.region: `AS923-2` is not supported. Choose from",
        ),
        (
            "region = 'CN470'\nradio = 'dragino'",
            "`CN470` is not supported. Choose from `EU868`, `US915`",
        ),
        (
            "region = 'EU868'\nradio = 'dragin'",
            "lorawan.radio: `dragin` is not known. Did you mean `dragino`?",
        ),
        (
            "region = 'EU868'\nradio = 'dragino'\nwiring.reset = 25",
            "lorawan.wiring.reset: GPIO 25 is also cs",
        ),
        ("region = 'EU868'\nradio = 'udp'", "lorawan.server: expected \"HOST:1700\""),
        ("region = 'US915'\nradio = 'dragino'\nspreading_factors = [7, 12]", "within [7, 10] here"),
        (
            "region = 'EU868'\nradio = 'dragino'\ndev_addr = '01020304'",
            "lorawan: to join, set `dev_eui` and `app_key`",
        ),
    ] {
        let error = error(&format!("{NODE}[lorawan]\n{table}\n{KEYS}"));
        assert!(error.contains(expected), "{table}: {error}");
    }
    let lorawan = format!("[lorawan]\nregion = 'EU868'\nradio = 'dragino'\n{KEYS}");
    let short_key =
        format!("{:#}", parse(&format!("{NODE}{lorawan}")).unwrap().lora().unwrap_err());
    assert!(
        short_key.contains("lorawan.app_key: expected 32 hexadecimal digits")
            && !short_key.contains("4242")
    );
    let two_nodes = format!("{NODE}code = 1\n[nodes.b]\nkind = 'serial'\nport = 'b'\n");
    assert!(
        error(&format!("{two_nodes}{lorawan}")).contains("nodes.b.code: LoRaWAN needs a number")
    );
    assert!(error(&format!("{two_nodes}code = 1\n{lorawan}")).contains("it is also nodes.b.code"));
}
