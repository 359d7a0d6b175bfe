//! A battery that runs down.

use spillwatch_engine::{BatterySettings, Draw};
use spillwatch_messages::{BatteryHealth, Economy};

use super::cellular::{cellular, modem_site};
use super::sleeping::{asleep, visit};
use super::*;

/// Always on, it takes 1 W from the battery, and so lasts 100 hours.
const DRAW: Draw = Draw {
    capacity_wh: 100.0,
    conversion: 0.8,
    awake_w: 0.7,
    asleep_w: 0.02,
    nodes_w: 0.1,
    modem_w: 1.5,
    modem_off_w: 0.0,
    radio_w: 0.0,
    start_s: 32.0,
};

/// It falls by a point an hour, with noise, a slow swing, and now and then a deep sag.
fn with_gauge(mut site: Site) -> Site {
    let mut chance = StdRng::seed_from_u64(1);
    site.settings.power.battery = Some(BatterySettings { has_gauge: true, draw: DRAW });
    site.supply.gauge = Some(Box::new(move |now| {
        let hours = now.as_secs_f32() / 3600.0;
        let sag = if chance.random_bool(0.05) { 30.0 } else { 0.0 };
        Ok((100.0 - hours + 3.0 * hours.sin() + chance.random_range(-2.0..2.0) - sag)
            .clamp(0.0, 100.0))
    }));
    site
}

fn battery(site: &Site) -> BatteryHealth {
    site.health().power.battery.unwrap()
}

#[test]
fn a_noisy_gauge_takes_each_economy_once_keeps_alerts_and_ends_in_a_last_notice_and_a_clean_stop() {
    let spills = [93 * HOUR..93 * HOUR + 20 * MINUTE];
    let mut always_on = with_gauge(modem_site(cellular(), &spills));
    always_on.power_on();
    for mut site in [always_on, asleep(with_gauge(modem_site(cellular(), &spills)))] {
        site.run_for(104 * HOUR);
        assert_eq!(notices(&site), ["battery_low", "battery_low", "battery_empty"]);
        assert!(!site.has_power() && phases(&site).len() == 1);
        let (last_notice, _) = site
            .broker
            .received
            .iter()
            .rfind(|(_, it)| matches!(it.body, Body::Notice(_)))
            .unwrap();
        let stopped = site.supply.wakes.iter().find(|(_, to)| to > last_notice).unwrap().1;
        assert!(stopped > 94 * HOUR && stopped - *last_notice < MINUTE, "{stopped:?}");
        let stored_until = stored(&site, "inlet").last().unwrap().wall_ms - START_MS;
        assert!(stored_until > (stopped - MINUTE).as_millis() as i64);
        let summarised_until = minutes_sent(&site).last().unwrap().time.as_millisecond() - START_MS;
        assert!(summarised_until < 80 * 3_600_000);
    }
}

#[test]
fn a_fresh_battery_after_an_empty_one_is_noticed_before_the_gateway_shuts_down_again() {
    let mut site = asleep(with_gauge(modem_site(cellular(), &[])));
    site.run_for(104 * HOUR);
    site.supply.gauge = Some(Box::new(|_| Ok(100.0)));
    site.run_for(6 * HOUR);
    assert_eq!(notices(&site).last(), Some(&"battery_recovered"));
    visit(&mut site);
    assert_all_stored(&mut site, 0, "inlet");
    assert_eq!(battery(&site).economy, Economy::Normal);
    assert!(minutes_sent(&site).len() > 104 * 60, "what was held back is sent");
}

#[test]
fn the_days_left_follow_the_gauge_once_it_has_fallen_far_enough_to_tell() {
    let mut site = site(&[]);
    site.settings.power.battery = Some(BatterySettings { has_gauge: true, draw: DRAW });
    site.supply.gauge = Some(Box::new(|now| Ok(100.0 - now.as_secs_f32() / 7200.0)));
    restart(&mut site);
    site.run_for(8 * HOUR);
    assert_eq!(battery(&site).days_left, Some(4.0), "by the figures");
    site.run_for(48 * HOUR);
    assert_eq!(battery(&site).days_left, Some(6.0), "by the gauge");
}

#[test]
fn a_gauge_that_fails_is_reported_and_shuts_nothing_down() {
    let mut site = site(&[]);
    site.settings.power.battery = Some(BatterySettings { has_gauge: true, draw: DRAW });
    site.supply.gauge = Some(Box::new(|_| Err("no answer".into())));
    restart(&mut site);
    site.run_for(30 * MINUTE);
    assert_eq!((notices(&site), battery(&site).percent), (vec!["gauge_failed"], None));
}

#[test]
fn with_no_gauge_it_estimates_says_so_never_shuts_down_and_a_swap_starts_it_again() {
    let mut site = site(&[110 * HOUR..111 * HOUR]);
    site.settings.power.battery = Some(BatterySettings { has_gauge: false, draw: DRAW });
    for _ in 0..4 {
        restart(&mut site);
        site.run_for(10 * HOUR);
    }
    let BatteryHealth { percent, estimated, days_left, .. } = battery(&site);
    assert_eq!((percent, estimated, days_left), (Some(60), true, Some(2.5)));
    site.run_for(72 * HOUR);
    assert!(site.broker.notices().all(|notice| notice.text.contains("by an estimate")));
    assert_eq!((battery(&site).economy, phases(&site)), (Economy::Empty, vec![Phase::Closed]));
    site.ask(|engine, now| engine.swap_battery(now)).unwrap();
    site.cut_power();
    site.run_for(10 * MINUTE);
    site.power_on();
    site.run_for(10 * MINUTE);
    assert_eq!((battery(&site).percent, battery(&site).economy), (Some(100), Economy::Normal));
    assert_all_stored(&mut site, 0, "inlet");
    assert!(minutes_sent(&site).len() > 112 * 60, "what was held back is sent");
}

#[test]
fn a_sleeping_gateways_estimate_is_within_a_twentieth_of_its_true_use() {
    let mut site = modem_site(cellular(), &[DAY..DAY + HOUR]);
    site.settings.power.battery = Some(BatterySettings { has_gauge: false, draw: DRAW });
    let mut site = asleep(site);
    site.run_for(15 * DAY);
    visit(&mut site);
    let (awake, modem) = (site.time_powered().as_secs_f64(), site.modem.time_on.as_secs_f64());
    let seconds = spillwatch_engine::Seconds {
        awake,
        asleep: site.now().as_secs_f64() - awake,
        modem,
        radio: 0.0,
    };
    let used = 100.0 - f64::from(battery(&site).percent.unwrap());
    assert!((used / (100.0 * DRAW.share(seconds)) - 1.0).abs() < 0.05, "{used} {seconds:?}");
}
