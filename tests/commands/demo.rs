use crate::support::*;

#[test]
fn the_demo_names_two_spills_and_calls_the_third_unknown() {
    let incidents = json_lines(&mut Bench::new("").desk("demo --once --json"));
    let mut verdicts = Vec::from_iter(
        incidents.iter().map(|it| [&it["node"], &it["substance"]].map(|v| v.as_str().unwrap())),
    );
    verdicts.sort_unstable();
    assert_eq!(verdicts, [["east", "SULPHURIC_ACID"], ["north", "AMMONIA"], ["south", "unknown"]]);
    assert!(incidents.iter().all(|incident| incident["simulated"] == true));
}
