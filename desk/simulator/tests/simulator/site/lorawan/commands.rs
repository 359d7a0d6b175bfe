use spillwatch_messages::lorawan::{COMMAND_PORT, Command, Downlink};

use super::*;

fn obedient(downlinks: bool, spills: &[Range<Duration>]) -> Site {
    let settings = LoraSettings {
        downlinks,
        fair_use: false,
        heartbeat_every: 10 * MINUTE,
        ..lora(Region::Eu868)
    };
    let mut site = lora_site(settings, during(spills), 1);
    site.settings.uplink = super::settings(&[]).uplink;
    site.power_on();
    site.run_for(HOUR);
    site
}

/// Runs until the next heartbeat has fetched it.
fn command(site: &mut Site, serial: u32, command: Command) {
    let data = Some((COMMAND_PORT, Downlink { serial, command }.encode()));
    air(site).network.queue.push_back(Queued { data, ..Queued::default() });
    while !network(site).queue.is_empty() {
        site.run_for(SECOND);
    }
    site.run_for(20 * SECOND);
}

fn condition(site: &Site) -> String {
    site.health().nodes[0].condition.clone().unwrap()
}

const MAINTENANCE: Command = Command::Maintenance { node: Some(7), minutes: 60 };

#[test]
fn commands_are_refused_unless_they_are_switched_on() {
    let mut site = obedient(false, &[]);
    command(&mut site, 1, MAINTENANCE);
    assert_eq!((condition(&site).as_str(), notices(&site)), ("watching", vec!["command_refused"]));
}

#[test]
fn maintenance_is_reported_and_lasts_an_hour_and_cannot_be_replayed_even_in_a_new_session() {
    let mut site = obedient(true, &[90 * MINUTE..100 * MINUTE]);
    command(&mut site, 5, MAINTENANCE);
    assert!(heartbeats(&site).last().unwrap().maintenance);
    assert_eq!(notices(&site), ["maintenance", "command"]);
    site.run_for(HOUR + 5 * MINUTE);
    assert_eq!((condition(&site).as_str(), phases(&site)), ("watching", vec![]));
    site.cut_power();
    site.disk.contents().files.remove("lorawan");
    site.power_on();
    command(&mut site, 5, MAINTENANCE);
    assert_eq!((network(&site).nonces.len(), condition(&site).as_str()), (2, "watching"));
}

#[test]
fn the_heartbeat_s_pace_and_the_sensitivity_hold_through_a_restart() {
    let mut site = obedient(true, &[]);
    command(&mut site, 1, Command::Sensitivity { node: None, tenths: 1 });
    command(&mut site, 2, Command::HeartbeatEvery { minutes: 120 });
    restart(&mut site);
    let before = heartbeats(&site).len();
    site.run_for(6 * HOUR + 10 * MINUTE);
    assert!((3..=4).contains(&(heartbeats(&site).len() - before)));

    // A step of 60 counts raises an alarm at normal sensitivity, and none at a tenth of it.
    for (tenths, incidents) in [(0, 1), (1, 0)] {
        let mut site = obedient(true, &[]);
        let mut chance = StdRng::seed_from_u64(1);
        let step =
            move |time| vec![chance.random_range(900..906) + if time > 3 * HOUR { 60 } else { 0 }];
        site.boards = vec![Board::new(
            2,
            [Channel { name: "EC", unit: "", scale: 0 }].into(),
            PERIOD,
            BACKLOG,
            step,
        )];
        let now = site.now();
        site.boards[0].reboot(now, 1);
        site.boards[0].port = Some(0);
        command(&mut site, 1, Command::Sensitivity { node: Some(7), tenths });
        restart(&mut site);
        site.run_for(3 * HOUR);
        assert_eq!(phases(&site).len(), incidents);
    }
}

#[test]
fn a_rebaseline_closes_a_lasting_change_and_connect_ends_the_wait_for_mqtt() {
    let mut site = obedient(true, &[30 * MINUTE..DAY]);
    command(&mut site, 1, Command::Rebaseline { node: None });
    site.run_for(5 * MINUTE);
    assert_eq!((condition(&site).as_str(), phases(&site)), ("watching", vec![Phase::Closed]));
    site.broker.link = Link::Down;
    site.run_for(HOUR);
    air(&mut site).network.queue.push_back(Queued {
        data: Some((COMMAND_PORT, Downlink { serial: 2, command: Command::Connect }.encode())),
        ..Queued::default()
    });
    while !network(&site).queue.is_empty() {
        site.run_for(SECOND);
    }
    site.broker.link = Link::Up;
    site.run_for(7 * SECOND);
    assert!(site.health().links[0].up);
}

#[test]
fn nor_can_a_command_be_replayed_after_the_table_is_lost() {
    let mut site = obedient(true, &[]);
    command(&mut site, 5, Command::Connect);
    site.cut_power();
    site.disk.contents().table.clear();
    site.power_on();
    command(&mut site, 5, MAINTENANCE);
    assert_eq!(notices(&site).last(), Some(&"command_refused"));
}

#[test]
fn connect_switches_the_modem_on_at_once() {
    let mut site = obedient(true, &[]);
    site.settings.cellular = Some(crate::site::cellular::cellular());
    restart(&mut site);
    site.run_for(HOUR);
    let before = health_times(&site).len();
    command(&mut site, 1, Command::Connect);
    site.run_for(MINUTE);
    assert_eq!((health_times(&site).len(), site.modem.is_on()), (before + 1, false));
}

#[test]
fn a_reload_keeps_the_session_whether_it_changes_the_pace_or_the_radio() {
    let mut site = obedient(true, &[3 * HOUR..4 * HOUR]);
    site.broker.link = Link::Down;
    for (radio, every, an_hour) in [(false, 20 * MINUTE, 3), (true, 5 * MINUTE, 12)] {
        site.settings.lora.as_mut().unwrap().heartbeat_every = every;
        let (settings, before) = (site.settings.clone(), heartbeats(&site).len());
        let replaced = spillwatch_engine::Replaced { radio, ..Default::default() };
        site.ask(|engine, now| engine.reconfigure(now, settings, &replaced));
        site.run_for(HOUR);
        assert!((heartbeats(&site).len() - before).abs_diff(an_hour) <= 1);
    }
    site.run_for(5 * MINUTE);
    assert_eq!((network(&site).nonces.len(), alerts(&site).len()), (1, 1));
}
