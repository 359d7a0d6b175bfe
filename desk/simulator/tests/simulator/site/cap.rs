//! More is written than the store may hold.

use spillwatch_engine::store::{Table, assumed_bytes_a_day, days_that_fit};
use spillwatch_simulator::Probe;

use super::*;

fn offline_site(cap_bytes: u64, board: Board) -> Site {
    let mut settings = Settings { cap_bytes, ..settings(&["inlet"]) };
    settings.uplink.as_mut().unwrap().all_samples = true;
    let mut site = Site::new(settings, vec![board], 1);
    site.broker.link = Link::Down;
    site.power_on();
    site
}

fn size_on_disk(site: &Site) -> u64 {
    let files: u64 = site
        .disk
        .contents()
        .files
        .values()
        .map(|file| (file.bytes.len() as u64).next_multiple_of(4096))
        .sum();
    files + site.disk.bytes()
}

fn run_under_cap(site: &mut Site, hours: u32) {
    for _ in 0..hours * 4 {
        site.run_for(HOUR / 4);
        assert!(
            size_on_disk(site) <= site.settings.cap_bytes,
            "{} bytes at {:?}",
            size_on_disk(site),
            site.now()
        );
    }
}

fn reconnect(site: &mut Site) {
    site.broker.link = Link::Up;
    site.run_for(6 * MINUTE);
}

#[test]
fn after_thirty_days_offline_only_quiet_samples_are_gone_and_all_are_counted() {
    let mut site = offline_site(1_600_000, board(1, every(3 * DAY)));
    run_under_cap(&mut site, 30 * 24 - 1);
    reconnect(&mut site);
    assert_eq!(phases(&site), [Phase::Closed; 9]);
    assert!(matches!(
        notices(&site)[..],
        ["store_full", "store_full"] | ["store_full", "store_full", "store_full"]
    ));
    let summed_up: u32 = minutes_sent(&site).iter().map(|minute| minute.samples).sum();
    assert!(
        site.boards[0].taken.len() as u32 - summed_up < 200,
        "every whole minute has its summary"
    );
    for minute in minutes_sent(&site).iter().filter(|minute| minute.samples == 30).step_by(97) {
        let first = (minute.time.as_millisecond() - START_MS) as usize / 2000;
        let least =
            site.boards[0].taken[first..first + 30].iter().map(|sample| sample.counts[1]).min();
        assert_eq!(minute.min[1], least.map(f32::from));
    }
    let around: i64 = outcomes(&site)
        .iter()
        .map(|it| (it.end.unwrap().as_second() - it.onset.as_second()) / 2 + 400)
        .sum();
    assert_eq!(sequences_sent(&site, true).len() as i64, around);
    assert!(site.health().nodes[0].dropped > 100_000);
    assert_all_counted(&mut site);
}

#[test]
fn a_hundred_times_the_cap_leaves_the_incidents_and_the_newest_samples() {
    const CAP: u64 = 256 << 10;
    let names = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p"];
    let (mut chance, spilling) = (StdRng::seed_from_u64(1), every(2 * DAY));
    let noise = move |time| {
        let level = if spilling(time) { 29_000 } else { -9000 };
        Vec::from_iter((0..16).map(|_| level + chance.random_range(-900..900)))
    };
    let channels = names.map(|name| Channel { name, unit: "", scale: 0 }).into();
    let mut site = offline_site(CAP, Board::new(1, channels, PERIOD, BACKLOG, noise));
    // Each sample takes over 22 bytes.
    run_under_cap(&mut site, (100 * CAP / 22 / 1800) as u32);
    reconnect(&mut site);
    assert_eq!(phases(&site), [Phase::Closed; 13]);
    let dropped = site.health().store.dropped;
    assert!(dropped.incidents == 0 && dropped.others > 1000, "{dropped:?}");
    let old_minutes =
        minutes_sent(&site).into_iter().filter(|it| it.time < outcomes(&site)[9].onset).count();
    assert_eq!(old_minutes, 0, "summaries go before the samples around incidents");
    assert!(sequences_sent(&site, true).len() > 3000);
    assert_all_counted(&mut site);
}

#[test]
fn when_only_incidents_are_left_the_oldest_go_and_are_counted() {
    let mut site = offline_site(200 << 10, board(1, every(HOUR)));
    run_under_cap(&mut site, 200);
    site.run_for(HOUR / 2);
    restart(&mut site);
    reconnect(&mut site);
    let delivered = site.broker.incidents().count() as u64;
    assert!(delivered >= 32);
    assert_eq!(delivered + site.health().store.dropped.incidents, 2 * 200);
    assert_eq!(outcomes(&site).last().unwrap().onset.as_millisecond(), START_MS + 200 * 3_600_000);
}

#[test]
fn the_forecast_is_within_a_tenth_of_the_days_that_fit() {
    const CAP: u64 = 2 << 20;
    for (seed, commit_every) in [(1, 5 * MINUTE), (2, MINUTE), (3, HOUR)] {
        let settings = Settings { cap_bytes: CAP, commit_every, ..settings(&["inlet"]) };
        let mut site =
            Site::new(settings, vec![Board::with_probe(1, Probe::new(seed, Vec::new()), 4500)], 1);
        site.power_on();
        site.run_for(DAY / 2);
        let assumed = assumed_bytes_a_day(10, Duration::from_millis(1600), commit_every);
        let measured = site.shelf().bytes_a_day("inlet").unwrap();
        while site.health().nodes[0].dropped == 0 {
            site.run_for(HOUR);
        }
        for bytes_a_day in [assumed, measured] {
            let (forecast, found) =
                (days_that_fit(CAP, 16 << 10, bytes_a_day), site.now().div_duration_f64(DAY));
            assert!(
                (forecast / found - 1.0).abs() < 0.1,
                "{forecast} days forecast, {found} found"
            );
        }
    }
}

#[test]
fn power_cuts_at_the_cap_spoil_no_count_no_summary_and_no_incident() {
    let mut site = offline_site(1 << 20, board(1, every(3 * DAY)));
    let mut chance = StdRng::seed_from_u64(1);
    while site.now() < 17 * DAY {
        site.disk.contents().writes_left = Some(chance.random_range(1..30));
        run_under_cap(&mut site, 1);
        restart(&mut site);
    }
    reconnect(&mut site);
    assert_eq!(phases(&site), [Phase::Closed; 5]);
    let (around, dropped) = (sequences_sent(&site, true).len(), site.health().nodes[0].dropped);
    assert!(
        around >= 5000 && dropped > 50_000,
        "{around} sent around incidents, {dropped} dropped"
    );
    let summed_up: u32 = minutes_sent(&site).iter().map(|minute| minute.samples).sum();
    // Those of the last quarter of an hour are still to come.
    assert!(site.boards[0].taken.len() as u32 - summed_up < 500);
    assert_all_counted(&mut site);
}
