//! From a live node to a model, by `record` and by `export --label`.

use crate::support::*;

#[test]
fn a_spill_that_the_lab_has_identified_becomes_a_training_run() {
    let bench = Bench::new(NODE);
    let _node = bench.plug_in([30], 600.0);
    let gateway = bench.start_gateway();
    let id = bench
        .wait_until("it is open", |health| !health.open_incidents.is_empty())
        .open_incidents[0]
        .incident;
    bench.wait_until("it has washed out", |health| {
        health.open_incidents.is_empty() && health.nodes[0].samples > 2600
    });
    let rows = bench.export(&format!("--incident {id} --label Ammonia"));
    assert_eq!([&rows[299]["label"], &rows[300]["label"]], ["", "Ammonia"]);
    assert!(rows[0]["flags"].contains("simulated"));
    gateway.stop();
    assert_eq!(bench.export(&format!("--incident {id} --label Ammonia")), rows);
    assert!(
        refusal(&mut bench.gateway("export --incident 1-1"))
            .contains("there is no incident 00000001-1")
    );
    stdout(&mut bench.gateway(&format!("export --incident {id} --label Ammonia --out run.csv")));
    assert_eq!(bench.name_learned("run.csv"), "Ammonia");
}

#[test]
fn record_needs_no_running_gateway_and_never_overwrites_a_run() {
    let bench = Bench::new(NODE);
    let _node = bench.plug_in([36], 250.0);
    let record = "record --label Ammonia --warm-up 300 --rows 1500 --out run.csv";
    stdout(&mut bench.gateway(record));
    let run = bench.read("run.csv");
    assert_eq!((run.lines().count(), run.matches(",Ammonia\n").count()), (1801, 1500));
    assert!(refusal(&mut bench.gateway(record)).contains("run.csv exists"));
    assert_eq!(bench.name_learned("run.csv"), "Ammonia");
}
