use crate::support::*;

#[test]
fn the_demo_prints_the_address_of_a_station_that_has_its_spills_with_their_samples() {
    let bench = Bench::new("");
    let station = Station::within(&bench, "demo");
    let all = station.wait_for("/api/incidents", |it| {
        it["total"] == 3 && it["incidents"][0]["phase"] == "closed"
    });
    let mut names = Vec::from_iter(
        all["incidents"].as_array().unwrap().iter().map(|it| it["substance"].to_string()),
    );
    names.sort_unstable();
    assert_eq!(names, [r#""AMMONIA""#, r#""SULPHURIC_ACID""#, r#""unknown""#]);
    assert!(station.text("/incidents/1/samples.csv").lines().count() > 900);
    station.process.stop();
}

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
