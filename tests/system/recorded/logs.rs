use serde_json::{Value, json};

use crate::support::*;

const VENDOR_LOG: &str = "scw-vendor-log/DIFFERENZE_RAW.csv";

#[test]
fn every_log_reads_with_its_rows_and_channels() {
    let bench = Bench::new("");
    for (name, rows, channels, first_time) in [
        ("scw/AMMONIA_0.csv", 1000, 10, Value::Null),
        (VENDOR_LOG, 356, 10, Value::Null),
        ("scw-vendor-log/DIFFERENZE_EMA.csv", 356, 10, Value::Null),
        ("gecco/gecco2017_train.csv", 122_334, 9, json!("2016-02-15T11:54:00Z")),
        ("gecco/gecco2018_train.csv", 139_566, 9, json!("2016-08-03T09:49:00Z")),
        ("wastewater/201301.txt", 8640, 30, json!("2013-01-01T00:05:00Z")),
        ("wastewater/2020-01-31_21-44-00.par", 1096, 8, json!("2020-01-31T21:44:00Z")),
    ] {
        let found = &json_lines(bench.desk("inspect --json").arg(data(name)))[0];
        let read =
            (&found["rows"], found["channels"].as_array().unwrap().len(), &found["first_time"]);
        assert_eq!(read, (&json!(rows), channels, &first_time), "{name}");
    }
}

#[test]
fn the_vendor_log_has_one_spill_at_row_235_in_replay_and_as_it_grows() {
    let bench = Bench::new("nodes.probe = { kind = 'follow', folder = 'measures' }");
    let replayed = json_lines(bench.desk("replay --json").arg(data(VENDOR_LOG)));
    let [onset, alarm] =
        ["onset_row", "alarm_row"].map(|key| replayed[0][key].as_u64().unwrap() as usize);
    assert!(replayed.len() == 1 && onset.abs_diff(235) <= 3, "{replayed:?}");

    bench.append("measures/log.csv", "");
    let _gateway = bench.start_gateway();
    for piece in std::fs::read(data(VENDOR_LOG)).unwrap().chunks(333) {
        bench.append("measures/log.csv", piece);
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    let open =
        bench.wait_until("all is read", |health| health.nodes[0].samples == 356).open_incidents;
    let rows = bench.export("");
    assert_eq!(
        [onset, alarm].map(|row| rows[row]["time"].parse::<jiff::Timestamp>().unwrap()),
        [open[0].onset, open[0].alarm]
    );
    assert_eq!(bench.read("gateway.log").matches("Incident").count(), 1);
}

#[test]
fn the_demo_names_two_real_runs_that_it_did_not_train_on_and_rejects_a_third() {
    let incidents =
        json_lines(Bench::new("").desk("demo --once --json --recordings").arg(data("scw")));
    let mut names =
        Vec::from_iter(incidents.iter().map(|incident| incident["substance"].as_str().unwrap()));
    names.sort_unstable();
    assert_eq!(names, ["ACETIC_ACID", "HYDROGEN_PEROXIDE", "unknown"]);
}
