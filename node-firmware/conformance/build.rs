//! Compiles the portable part of the ESP8266 firmware for the host.

const NODE: [&str; 9] =
    ["backlog", "clock", "frame", "limits", "node", "orders", "protocol", "threshold", "wake"];
/// The example in platformio.ini, under another name so that it links beside the uncalibrated probe.
const PH_PROBE: [(&str, &str); 8] = [
    ("sw_analog_probe", "sw_ph_probe"),
    ("ANALOG_NAME", "\"pH\""),
    ("ANALOG_UNIT", "\"pH\""),
    ("ANALOG_SCALE", "-2"),
    ("ANALOG_MV_1", "1500"),
    ("ANALOG_COUNT_1", "700"),
    ("ANALOG_MV_2", "2030"),
    ("ANALOG_COUNT_2", "400"),
];

fn main() {
    for source in ["../esp8266", "../scw", "src/rig/layout.c"] {
        println!("cargo::rerun-if-changed={source}");
    }
    let mut node = cc::Build::new();
    node.std("c99").opt_level(1);
    node.define("SPILLWATCH_SCW_LIBRARY", None).define("ANALOG_FULL_SCALE_MV", "3200");

    let mut ph_probe = node.clone();
    for (name, value) in PH_PROBE {
        ph_probe.define(name, value);
    }
    ph_probe.file("../esp8266/probes/analog.c").compile("ph_probe");

    node.files(NODE.map(|name| format!("../esp8266/node/{name}.c")))
        .files(["analog", "bench", "scw"].map(|name| format!("../esp8266/probes/{name}.c")))
        .file("src/rig/layout.c")
        .compile("node");
}
