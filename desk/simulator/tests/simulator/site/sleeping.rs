//! A gateway that is off most of the time.

use spillwatch_engine::{CellularSettings, SleepSettings, SmsSettings};
use spillwatch_lorawan::Region;
use spillwatch_messages::lorawan::{ALERT_PORT, HEARTBEAT_PORT};
use spillwatch_modem::Fault;

use super::cellular::{cellular, modem_site};
use super::lorawan::{lora, lora_site};
use super::*;

const BOOT: Duration = Duration::from_secs(20);
const SHUTDOWN: Duration = Duration::from_secs(12);

/// Switches it on, and lets its first long wake go by.
pub fn asleep(mut site: Site) -> Site {
    let sleep = SleepSettings { wake_every: HOUR, longest_wake: 10 * MINUTE, stay_up: 5 * MINUTE };
    site.settings.power.sleep = Some(sleep);
    site.settings.nodes.iter_mut().for_each(|node| node.wakes_a_day = 8);
    site.boards.iter_mut().for_each(|board| board.baud = Some(115_200));
    (site.supply.boot, site.supply.shutdown) = (BOOT, SHUTDOWN);
    site.power_on();
    site.run_for(10 * MINUTE);
    site
}

pub fn sleeper(spills: &[Range<Duration>]) -> Site {
    asleep(Site::new(settings(&["inlet"]), vec![board(1, during(spills))], 1))
}

/// Presses the button, and waits for the backlog.
pub fn visit(site: &mut Site) {
    while site.has_power() {
        site.run_for(SECOND);
    }
    site.press_button();
    site.run_for(BOOT + 20 * SECOND);
}

fn first_alert(site: &Site) -> Duration {
    site.broker.received.iter().find(|(_, it)| matches!(it.body, Body::Incident(_))).unwrap().0
}

fn longest_wake_after_the_first(site: &Site) -> Duration {
    site.supply.wakes[1..].iter().map(|(from, to)| *to - *from).max().unwrap()
}

#[test]
fn it_finds_the_same_incidents_asleep_as_always_on_and_stores_every_sample() {
    let spills =
        [3 * HOUR..3 * HOUR + 4 * MINUTE, 7 * HOUR..13 * HOUR, 20 * HOUR + 55 * MINUTE..22 * HOUR];
    let (mut awake, mut asleep) = (site(&spills), sleeper(&spills));
    awake.run_for(DAY);
    asleep.run_for(DAY);
    visit(&mut asleep);
    let found = |site| {
        Vec::from_iter(
            outcomes(site).into_iter().map(|it| (it.onset, it.alarm, it.end, it.peak_strength)),
        )
    };
    assert_eq!((found(&asleep), phases(&asleep)), (found(&awake), vec![Phase::Closed; 3]));
    assert_all_stored(&mut asleep, 0, "inlet");
    assert!(asleep.time_powered() < 35 * MINUTE, "{:?}", asleep.time_powered());
    assert_eq!(notices(&asleep), [""; 0]);
}

#[test]
fn a_trip_at_any_second_of_a_boot_a_wake_or_a_shutdown_is_alerted_within_a_minute() {
    let mut quiet = sleeper(&[]);
    quiet.run_for(2 * HOUR);
    let (boot, off) = quiet.supply.wakes[1];
    for start in (boot.as_secs() - 15..off.as_secs() + 5).map(Duration::from_secs) {
        let mut site = sleeper(&[start..start + HOUR]);
        site.run_for(start + 2 * MINUTE - site.now());
        let delay = first_alert(&site) - site.boards[0].trips[0];
        assert!(delay < MINUTE, "{delay:?} for a spill at {start:?}");
    }
}

#[test]
fn it_stays_on_without_a_confirmed_alarm_and_sleeps_once_the_timer_answers() {
    let mut site = Site::new(settings(&["inlet"]), vec![board(1, |_| false)], 1);
    site.supply.timer_is_broken = true;
    let mut site = asleep(site);
    site.run_for(40 * MINUTE);
    assert!(site.supply.wakes.is_empty() && notices(&site) == ["sleep_failed"]);
    assert_all_stored(&mut site, 0, "inlet");
    site.supply.timer_is_broken = false;
    site.run_for(MINUTE);
    assert!(!site.has_power());
}

#[test]
fn the_button_a_login_and_maintenance_on_the_spot_each_keep_it_on() {
    let mut site = sleeper(&[]);
    visit(&mut site);
    site.run_for(4 * MINUTE);
    site.supply.user = Some("pat".into());
    site.run_for(HOUR);
    assert_eq!(site.health().power.awake_because.unwrap(), "pat is logged in");
    site.ask(|engine, now| engine.set_maintenance(now, None, HOUR));
    site.supply.user = None;
    site.run_for(30 * MINUTE);
    restart(&mut site);
    site.run_for(29 * MINUTE);
    assert!(site.is_on() && site.supply.wakes.len() == 1);
    site.run_for(3 * MINUTE);
    assert!(!site.has_power());
}

#[test]
fn it_never_sleeps_longer_than_its_nodes_can_hold_even_with_no_wake_line() {
    let mut site = sleeper(&[]);
    site.settings.power.sleep.as_mut().unwrap().wake_every = DAY;
    (site.settings.nodes[0].wakes_a_day, site.settings.nodes[0].period) = (0, Some(SECOND / 2));
    visit(&mut site);
    site.run_for(DAY);
    visit(&mut site);
    assert_all_stored(&mut site, 0, "inlet");
    assert!(site.boards[0].pulses.is_empty() && (55..70).contains(&site.supply.wakes.len()));
}

#[test]
fn a_dead_node_costs_ten_seconds_a_wake_is_reported_once_and_stops_no_schedule() {
    let mut site = asleep(modem_site(cellular(), &[]));
    site.boards[0].hung = true;
    site.run_for(DAY + HOUR);
    assert_eq!((notices(&site), health_times(&site).len()), (vec!["node_silent"], 5));
    assert!(site.time_powered() < 27 * MINUTE, "{:?}", site.time_powered());
}

#[test]
fn it_stays_up_until_the_modem_has_delivered_and_no_longer() {
    let mut site = asleep(modem_site(cellular(), &[2 * HOUR + 30 * MINUTE..DAY]));
    site.run_for(3 * HOUR);
    assert!(first_alert(&site) - site.boards[0].trips[0] < MINUTE);
    assert!(longest_wake_after_the_first(&site) < 3 * MINUTE && !site.modem.is_on());
}

#[test]
fn an_alert_that_cannot_leave_keeps_it_up_only_to_the_limit_and_is_tried_at_later_wakes() {
    let spills = [2 * HOUR..3 * HOUR];
    let (mut no_service, mut stuck, mut direct) = (
        asleep(modem_site(cellular(), &spills)),
        asleep(modem_site(cellular(), &spills)),
        sleeper(&spills),
    );
    (no_service.modem.fault, stuck.modem.is_stuck, direct.broker.link) =
        (Some(Fault::Network), true, Link::Down);
    for mut site in [no_service, stuck, direct] {
        site.run_for(DAY);
        assert!(longest_wake_after_the_first(&site) < 12 * MINUTE && site.time_powered() < DAY / 4);
        (site.modem.fault, site.modem.is_stuck, site.broker.link) = (None, false, Link::Up);
        site.run_for(45 * MINUTE);
        assert_eq!(phases(&site), [Phase::Closed]);
    }
}

#[test]
fn lorawan_alone_alerts_within_a_minute_and_spreads_its_heartbeats_over_the_wakes_that_it_has_anyway()
 {
    let mut site = asleep(lora_site(lora(Region::Eu868), during(&[DAY + HOUR..DAY + 2 * HOUR]), 1));
    site.run_for(2 * DAY);
    let network = &site.air.as_ref().unwrap().network;
    let on_port = |port| network.uplinks.iter().filter(move |it| it.port == Some(port));
    let alert = on_port(ALERT_PORT).next().unwrap();
    assert!(alert.at - site.boards[0].trips[0] < MINUTE && network.violations.is_empty());
    let heartbeats = Vec::from_iter(on_port(HEARTBEAT_PORT).map(|it| it.at.as_secs() / 60));
    assert!(
        heartbeats.len() > 20 && heartbeats.windows(2).all(|pair| pair[1] - pair[0] < 135),
        "{heartbeats:?}"
    );
    assert!(site.supply.wakes.len() < 53, "{}", site.supply.wakes.len());
}

#[test]
fn a_store_that_cannot_be_written_keeps_it_on() {
    let mut site = sleeper(&[]);
    site.disk.contents().read_only = true;
    site.run_for(3 * HOUR);
    assert_eq!(site.health().power.awake_because.unwrap(), "nothing can be stored");
}

#[test]
fn through_random_faults_it_keeps_waking_and_sleeping_and_loses_no_sample_and_no_incident() {
    for seed in 0..30 {
        let mut chance = StdRng::seed_from_u64(seed);
        let spilling = |time| time < 30 * HOUR && every(5 * HOUR)(time);
        let mut site = lora_site(lora(Region::Eu868), spilling, seed);
        let sms =
            SmsSettings { to: vec!["+447700900001".into()], after: 10 * MINUTE, most_a_day: 6 };
        site.settings.uplink = settings(&[]).uplink;
        site.settings.cellular =
            (seed % 3 > 0).then(|| CellularSettings { sms: Some(sms), ..cellular() });
        let mut site = asleep(site);
        while site.now() < 30 * HOUR {
            match chance.random_range(0..9) {
                0 => {
                    site.broker.link =
                        [Link::Up, Link::Down, Link::Swallowing][chance.random_range(0..3)]
                }
                1 => {
                    site.modem.fault =
                        [None, Some(Fault::Silent), Some(Fault::Network)][chance.random_range(0..3)]
                }
                2 => site.air.as_mut().unwrap().outage = chance.random(),
                3 => site.line_noise = chance.random_range(0.0..0.2),
                4 => site.supply.timer_is_broken = chance.random_bool(0.2),
                5 => site.supply.user = chance.random_bool(0.2).then(|| "pat".into()),
                6 => site.press_button(),
                7 if site.is_on() => restart(&mut site),
                _ => {
                    site.clock_error_ms =
                        chance.random_bool(0.5).then(|| chance.random_range(-START_MS..0))
                }
            }
            site.run_for(chance.random_range(1..3000) * SECOND);
        }
        (site.broker.link, site.modem.fault, site.line_noise) = (Link::Up, None, 0.0);
        (site.supply.timer_is_broken, site.supply.user) = (false, None);
        site.air.as_mut().unwrap().outage = false;
        site.run_for(2 * HOUR);
        let before = site.time_powered();
        site.run_for(DAY);
        assert!(
            site.time_powered() - before < HOUR,
            "seed {seed}: {:?}",
            site.time_powered() - before
        );
        visit(&mut site);
        assert_all_stored(&mut site, 0, "inlet");
        assert_eq!(phases(&site), [Phase::Closed; 5], "seed {seed}");
        assert_eq!(site.air.as_ref().unwrap().network.violations, [""; 0]);
    }
}
