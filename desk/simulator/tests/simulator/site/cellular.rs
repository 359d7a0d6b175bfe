//! The modem's schedule, budgets and recovery.

use spillwatch_engine::{Allowance, CellularSettings};
use spillwatch_modem::{Fault, Remedy, Task};

use super::*;

pub fn cellular() -> CellularSettings {
    CellularSettings {
        connect_every: 6 * HOUR,
        connection: Allowance { time: 5 * MINUTE, bytes: 2_000_000 },
        month: Allowance { time: 20 * HOUR, bytes: 200_000_000 },
        pin_checksum: None,
        sms: None,
    }
}

/// It is not yet switched on.
pub fn modem_site(cellular: CellularSettings, spills: &[Range<Duration>]) -> Site {
    let settings = Settings { cellular: Some(cellular), ..settings(&["inlet"]) };
    Site::new(settings, vec![board(1, during(spills))], 1)
}

fn running(cellular: CellularSettings, spills: &[Range<Duration>]) -> Site {
    let mut site = modem_site(cellular, spills);
    site.power_on();
    site
}

fn attaches(site: &Site) -> Vec<(Duration, Remedy)> {
    let remedy = |task: &Task| if let Task::Attach(remedy) = task { Some(*remedy) } else { None };
    site.modem.orders.iter().filter_map(|(at, order)| Some((*at, remedy(&order.task)?))).collect()
}

fn bytes_sent(site: &Site, times: Range<Duration>) -> usize {
    let sent = site.broker.received.iter().filter(|(at, _)| times.contains(at));
    sent.map(|(_, message)| message.to_packed().len()).sum()
}

#[test]
fn the_modem_is_off_between_connections_and_each_brings_the_summaries_up_to_date() {
    let mut site = running(cellular(), &[]);
    site.run_for(DAY + HOUR);
    let hours = Vec::from_iter(health_times(&site).iter().map(|at| at.as_secs() / 3600));
    assert_eq!(hours, [0, 6, 12, 18, 24]);
    assert!(!site.modem.is_on() && site.modem.time_on < 3 * MINUTE, "{:?}", site.modem.time_on);
    assert_eq!(minutes_sent(&site).len(), 24 * 60 + 2);
    assert_eq!(site.health().links[1].signal_dbm, Some(-91));
}

#[test]
fn an_alert_overrides_the_schedule_and_goes_before_health_and_the_backlog() {
    let mut site = running(cellular(), &[3 * HOUR..4 * HOUR]);
    site.run_for(3 * HOUR - SECOND);
    site.broker.received.clear();
    site.run_for(MINUTE);
    let bodies = Vec::from_iter(site.broker.bodies());
    assert!(matches!(bodies[..], [Body::Incident(_), .., Body::Summaries(_)]), "{bodies:?}");
    let first_other = bodies.iter().find(|body| !matches!(body, Body::Incident(_)));
    assert!(matches!(first_other, Some(Body::Health(_))));
    site.run_for(5 * MINUTE);
    assert!(!site.modem.is_on());
}

#[test]
fn restarts_neither_bring_a_connection_forward_nor_put_it_off() {
    let mut site = running(cellular(), &[]);
    for _ in 0..14 {
        site.run_for(20 * MINUTE);
        site.cut_power();
        site.run_for(10 * MINUTE);
        site.power_on();
    }
    let times = health_times(&site);
    assert!(times.len() == 2 && (6 * HOUR..7 * HOUR).contains(&times[1]), "{times:?}");
}

#[test]
fn a_connection_stops_the_backlog_at_its_bytes_or_its_time() {
    let few_bytes = Allowance { time: 5 * MINUTE, bytes: 20_000 };
    for (connection, delay) in [(few_bytes, Duration::ZERO), (cellular().connection, 20 * SECOND)] {
        let mut site = running(CellularSettings { connection, ..cellular() }, &[]);
        site.broker.link = Link::Down;
        site.run_for(2 * DAY);
        (site.broker.link, site.broker.delay, site.modem.time_on) =
            (Link::Up, delay, Duration::ZERO);
        site.run_for(6 * HOUR);
        assert_eq!(health_times(&site).len(), 1);
        assert!(site.health().backlog.others > 20 && minutes_sent(&site).len() > 200);
        assert!(bytes_sent(&site, Duration::ZERO..site.now()) as u64 <= connection.bytes);
        assert!(site.modem.time_on <= connection.time + 2 * delay);
    }
}

#[test]
fn the_months_bytes_hold_through_restarts_and_leave_room_for_health_and_alerts() {
    let month = Allowance { time: 20 * HOUR, bytes: 900_000 };
    let spill = 20 * DAY..20 * DAY + HOUR;
    let mut site = running(CellularSettings { month, connect_every: DAY, ..cellular() }, &[spill]);
    for _ in 0..45 {
        site.run_for(DAY);
        restart(&mut site);
    }
    for start in (0..15).map(|day| day * DAY) {
        assert!(bytes_sent(&site, start..start + 31 * DAY) as u64 <= month.bytes);
    }
    assert!(health_times(&site).windows(2).all(|pair| pair[1] - pair[0] < 25 * HOUR));
    assert!(notices(&site).contains(&"budget_spent"));
    assert_eq!(phases(&site), [Phase::Closed]);
    assert!(bytes_sent(&site, 32 * DAY..45 * DAY) > 80_000, "the backlog goes on");
}

#[test]
fn a_spent_month_stops_the_schedule_and_never_an_alert() {
    let month = Allowance { time: HOUR, bytes: 1_000_000 };
    let cellular = CellularSettings { month, connect_every: MINUTE, ..cellular() };
    let mut site = running(cellular, &[DAY..2 * DAY]);
    site.run_for(DAY - SECOND);
    assert!(
        *health_times(&site).last().unwrap() < 4 * HOUR && site.modem.time_on < HOUR + 5 * MINUTE
    );
    site.run_for(MINUTE);
    assert_eq!(phases(&site).len(), 1);
}

#[test]
fn a_modem_that_passes_nothing_is_retried_then_reset_then_power_cycled() {
    let mut site = modem_site(cellular(), &[HOUR..2 * HOUR]);
    site.power_on();
    site.run_for(HOUR - MINUTE);
    (site.modem.is_stuck, site.modem.is_curable) = (true, true);
    site.modem.orders.clear();
    site.run_for(10 * MINUTE);
    let remedies = Vec::from_iter(attaches(&site).into_iter().map(|(_, remedy)| remedy));
    assert_eq!(remedies, [Remedy::None, Remedy::None, Remedy::RadioReset, Remedy::PowerCycle]);
    assert_eq!((phases(&site).len(), notices(&site)), (1, vec!["modem_power_cycled"]));
}

#[test]
fn power_cycles_are_an_hour_apart_however_long_an_alert_waits_and_through_restarts() {
    let mut site = modem_site(cellular(), &[HOUR..2 * HOUR]);
    site.modem.is_stuck = true;
    site.power_on();
    for _ in 0..4 * 24 {
        site.run_for(HOUR - 7 * MINUTE);
        restart(&mut site);
    }
    let cycles = attaches(&site).into_iter().filter(|(_, remedy)| *remedy == Remedy::PowerCycle);
    let cycles = Vec::from_iter(cycles.map(|(at, _)| at));
    assert!(cycles.len() > 20 && cycles.windows(2).all(|pair| pair[1] - pair[0] >= HOUR));
    // The outage has not used up the month, so the schedule goes on after it.
    site.modem.is_stuck = false;
    site.run_for(13 * HOUR);
    assert_eq!((phases(&site), health_times(&site).len()), (vec![Phase::Closed], 3));
}

#[test]
fn with_no_service_the_modem_is_mostly_off_and_an_alert_still_leaves_within_half_an_hour_of_its_return()
 {
    let mut site = modem_site(cellular(), &[HOUR..2 * HOUR]);
    site.modem.fault = Some(Fault::Network);
    site.power_on();
    site.run_for(3 * DAY);
    assert!(site.modem.time_on < 3 * DAY / 11, "{:?}", site.modem.time_on);
    assert_eq!(site.health().links[1].problem.as_deref(), Some("Network"));
    site.modem.fault = None;
    site.run_for(33 * MINUTE);
    assert_eq!(
        (phases(&site), notices(&site)),
        (vec![Phase::Closed], vec!["modem_failed", "modem_power_cycled"])
    );
}

#[test]
fn only_a_pin_other_than_the_refused_one_counts_as_new() {
    let mut site = modem_site(CellularSettings { pin_checksum: Some(1), ..cellular() }, &[]);
    site.modem.fault = Some(Fault::PinRefused);
    site.power_on();
    site.run_for(MINUTE);
    site.modem.fault = Some(Fault::Sim);
    restart(&mut site);
    site.run_for(DAY);
    assert!(attaches(&site).len() > 3 && site.modem.orders.iter().all(|(_, it)| !it.pin_is_new));
    site.settings.cellular = Some(CellularSettings { pin_checksum: Some(2), ..cellular() });
    site.settings.config.local = "edited".into();
    restart(&mut site);
    let (_, order) = site.modem.orders.last().unwrap();
    assert!(matches!(order.task, Task::Attach(_)) && order.pin_is_new);
}
