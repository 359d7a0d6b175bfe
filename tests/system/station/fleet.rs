//! A month of a thousand gateways, with the station killed along the way.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use spillwatch_messages::lorawan::{ALERT_PORT, Alert, HEARTBEAT_PORT, Heartbeat};
use spillwatch_messages::{Body, timestamp};
use spillwatch_simulator::Reporter;

use super::*;

const SITES: u64 = 1000;
const DAYS: i64 = 30;
const KILLED_ON_DAYS: [i64; 3] = [4, 15, 27];
const RAINY_DAY: i64 = 15;
const SUBSTANCES: [&str; 4] = ["AMMONIA", "SULPHURIC_ACID", "ETHANOL", "unknown"];
const TARGET: Duration = Duration::from_millis(200);

/// Each gateway has a spill a day, and is heard every so many hours: by health and by heartbeat in turn.
/// The first also sends its minutes, and the samples around its spills.
fn day_of(
    gateway: &mut Reporter,
    midnight: Timestamp,
    day: i64,
    every_hours: usize,
) -> Vec<(String, Vec<u8>)> {
    let (number, mut all) = (gateway.dev_eui as i64, Vec::new());
    let (minutes, percent) = (SignedDuration::from_mins, 100 - 5 * ((day + number) % 17) as u8);
    let (minute, substance) = match day {
        RAINY_DAY => (600 + number % 20, "unknown"),
        _ => ((number * 7 + day * 131) % 1400, SUBSTANCES[(number + day) as usize % 4]),
    };
    let onset = midnight + minutes(minute);
    let revisions = gateway.spill(onset, substance);
    for incident in &revisions {
        let frame = Alert { age_s: incident.duration_s, ..Alert::of(incident, 1) }.encode();
        all.push(gateway.via_chirpstack(
            onset + Duration::from_secs(incident.duration_s),
            ALERT_PORT,
            &frame,
        ));
        all.push(letter(&gateway.message(Body::Incident(incident.clone()))));
    }
    for (turn, hour) in (0..24).step_by(every_hours).enumerate() {
        let heartbeat = Heartbeat::decode(&[percent << 1, 0, 0, 0]).unwrap().encode();
        all.push(match (turn % 2, midnight + minutes(60 * hour)) {
            (0, time) => letter(&gateway.message(Body::Health(gateway.health(time, percent)))),
            (_, time) => gateway.via_chirpstack(time, HEARTBEAT_PORT, &heartbeat),
        });
    }
    if number == 0 {
        let summaries = (0..288)
            .map(|part| Body::Summaries(gateway.summaries(midnight + minutes(5 * part), 5)));
        let around = gateway.samples(onset - minutes(8), 1000, Some(revisions[0].incident));
        let bodies = Vec::from_iter(summaries.chain([Body::Samples(around)]));
        all.extend(bodies.into_iter().map(|body| letter(&gateway.message(body))));
    }
    all
}

fn received(station: &Station) -> u64 {
    station.json("/api/status")["received"].as_u64().unwrap()
}

#[test]
fn no_message_is_lost_across_kills_and_each_page_answers_in_time() {
    let every_hours =
        std::env::var("SPILLWATCH_HEARD_EVERY").map_or(6, |hours| hours.parse().unwrap());
    let bench = Bench::new("");
    let rows = (0..SITES).map(|number| format!("mh-{number},{number} Mill Lane,{number:016x}\n"));
    let fleet = Fleet::provision(
        &bench,
        &format!("site,address,dev_eui\n{}", String::from_iter(rows)),
        "",
        "",
    );
    let mut gateways =
        Vec::from_iter((0..SITES).map(|number| Reporter::new(&format!("mh-{number}"), number)));
    let (mut station, mut tester) = (Station::listening(&bench, CONFIG), fleet.tester());
    let start = timestamp((Timestamp::now().as_second() / 86_400 - DAYS) * 86_400_000);

    let (began, mut sent) = (Instant::now(), 0);
    for day in 0..DAYS {
        let midnight = start + SignedDuration::from_hours(24 * day);
        let letters = Vec::from_iter(
            gateways.iter_mut().flat_map(|it| day_of(it, midnight, day, every_hours)),
        );
        let (before, after) = letters.split_at(letters.len() / 2);
        if KILLED_ON_DAYS.contains(&day) {
            station.wait_for("/api/status", |status| status["received"].as_u64() >= Some(sent));
            let url = station.url.clone();
            std::thread::scope(|scope| {
                scope.spawn(|| publish(&mut tester, before));
                // In the midst of the flood.
                while received(&station) < sent + 100 {}
                station.process.0.kill().unwrap();
            });
            publish(&mut tester, after);
            station = Station::start(&bench, CONFIG);
            assert_eq!(station.url, url);
        } else {
            publish(&mut tester, &letters);
        }
        sent += letters.len() as u64;
        // No more than two days wait at the broker.
        station.wait_for("/api/status", |status| {
            status["received"].as_u64() >= Some(sent - letters.len() as u64)
        });
    }
    let pages = [
        "/",
        "/?find=mill+lane&skip=900",
        "/sites/mh-0",
        "/sites/mh-0?last=3days",
        "/sites/mh-0?last=1year",
    ];
    let pages = pages.into_iter().chain([
        "/sites/mh-7",
        "/incidents",
        "/incidents?only=attention&skip=20000",
        "/metrics",
        "/api/sites",
    ]);
    // Repeats count too, so this is only a start. The checks below wait for each message itself.
    station.wait_for("/api/status", |status| status["received"].as_u64() >= Some(sent));
    let seconds = began.elapsed().as_secs_f64();

    for gateway in &gateways {
        let readings = format!("/api/sites/{}/readings?node=_gateway&from={start}", gateway.site);
        station.wait_for(&readings, |it| {
            it["points"].as_array().unwrap().len() == DAYS as usize * 24 / every_hours
        });
        let spills = format!("/api/incidents?site={}", gateway.site);
        let spills = station.json(&spills)["incidents"].as_array().unwrap().clone();
        let spills = Vec::from_iter(spills.iter().filter(|it| it["cause"] == "spill"));
        assert_eq!(spills.len(), DAYS as usize, "{}", gateway.site);
        let is_whole = |it: &serde_json::Value| {
            it["arrivals"].as_array().unwrap().len() == 6 && it["phase"] == "closed"
        };
        spills.iter().for_each(|it| {
            drop(station.wait_for(&format!("/api/incidents/{}", it["number"]), is_whole))
        });
    }
    let rows = |table: &str| {
        station
            .text(&format!("/sites/mh-0/{table}.csv?from={}", start - Duration::from_hours(1)))
            .lines()
            .count() as i64
            - 1
    };
    assert_eq!((rows("minutes"), rows("samples")), (DAYS * 1440, DAYS * 1000));
    assert_eq!(station.json("/api/status")["skipped"], 0);
    let rain = start + SignedDuration::from_hours(24 * RAINY_DAY + 10);
    let rain = station
        .json(&format!("/api/incidents?from={rain}&limit=1&to={}", rain + Duration::from_mins(20)));
    let group = format!("/incidents/{}", rain["incidents"][0]["group"]);
    assert!(station.text(&group).contains("At 1,000 sites"));

    let size = bench.path("fleet/station.db").metadata().unwrap().len();
    let memory = bench.read(&format!("/proc/{}/status", station.process.0.id()));
    let memory = memory.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap().trim();
    println!(
        "{sent} messages in {seconds:.0} s, {} repeated; {} MB; peak memory {memory}",
        received(&station) - sent,
        size / 1_000_000
    );
    let spill = format!(
        "/incidents/{}",
        station.json("/api/incidents?site=mh-0")["incidents"][5]["number"]
    );
    for path in pages.chain([&*spill, &*group]) {
        let mut times = [(); 9].map(|()| {
            let began = Instant::now();
            station.text(path);
            began.elapsed()
        });
        times.sort_unstable();
        println!(
            "{path}: median {:.1?}, slowest {:.1?}, {} kB",
            times[4],
            times[8],
            station.text(path).len() / 1000
        );
        assert!(times[4] < TARGET, "{path}");
    }
}
