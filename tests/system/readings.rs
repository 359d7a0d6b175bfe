use spillwatch_messages::Body;

use crate::support::*;

#[test]
fn samples_arrive_as_they_are_stored_both_packed_and_as_json() {
    for (setting, first_byte) in [("", "89"), ("mqtt.json_readings = true", "7b")] {
        let bench = Bench::new(&format!(
            "{NODE}\nstore.commit_every = '1 s'\nmqtt.all_samples = true\n{setting}"
        ));
        let broker = Mosquitto::start(&bench, "allow_anonymous true");
        bench.append("gateway.toml", format!("mqtt.broker = 'mqtt://127.0.0.1:{}'", broker.port));
        let (_node, _gateway) = (bench.plug_in([], 100.0), bench.start_gateway());
        let sent = broker
            .wait_for("samples", |body| if let Body::Samples(it) = body { Some(it) } else { None });
        let stored = bench.export("");
        for sample in &sent.samples {
            let row = &stored[sample.sequence as usize];
            assert_eq!(
                Vec::from_iter(sent.channels.iter().map(|name| row[name].parse().ok())),
                sample.readings
            );
            assert_eq!(row["time"].parse().ok(), Some(sample.time));
        }
        assert!(bench.read("mosquitto.received").contains(&format!("/samples;{first_byte}")));
    }
}
