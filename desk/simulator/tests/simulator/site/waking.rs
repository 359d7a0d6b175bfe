//! What the gateway hands a node, and when the node then pulls the wake line.

use spillwatch_detect::Limit;
use spillwatch_engine::Replaced;
use spillwatch_simulator::{Dose, Probe, SUBSTANCES, Substance};

use super::*;

fn watching(board: Board, change: impl FnOnce(&mut NodeSettings)) -> Site {
    let mut site = Site::new(settings(&["inlet"]), vec![board], 1);
    site.settings.nodes[0].wakes_a_day = 8;
    change(&mut site.settings.nodes[0]);
    site.power_on();
    site.run_for(MINUTE);
    site
}

fn switch_off(site: &mut Site) {
    flush(site);
    site.cut_power();
}

#[test]
fn a_node_wakes_the_gateway_on_the_very_sample_that_the_gateway_then_alarms_on() {
    for (seed, substance) in (1..).zip(&SUBSTANCES) {
        let dose = Dose { substance, at: HOUR, lasts: 15 * MINUTE, strength: 1.0 };
        let mut site = watching(Board::with_probe(1, Probe::new(seed, vec![dose]), 4500), |_| {});
        switch_off(&mut site);
        site.run_for(HOUR + 10 * MINUTE);
        site.power_on();
        site.run_for(MINUTE);
        if substance.name == Substance::BACKGROUND {
            assert_eq!((&site.boards[0].pulses, phases(&site)), (&vec![], vec![]));
            continue;
        }
        let alarm_ms = outcomes(&site)[0].alarm.as_millisecond() - START_MS;
        assert_eq!(site.boards[0].pulses[0].as_millis(), alarm_ms as u128);
        switch_off(&mut site);
        let pulses = site.boards[0].pulses.len();
        site.run_for(HOUR);
        assert_eq!(site.boards[0].pulses.len(), pulses, "it has been answered");
        site.power_on();
        site.run_for(MINUTE);
        assert_eq!(site.health().nodes[0].board_health.as_ref().unwrap().spill_wakes, 1);
    }
}

#[test]
fn a_limit_reaches_the_node_exactly_over_a_noisy_line() {
    // The readings are 7.17 to 7.23, and often three in a row are over 7.21.
    for (above, wakes) in [(7.23, false), (7.21, true)] {
        let mut site = Site::new(settings(&["inlet"]), vec![board(1, |_| false)], 1);
        let node = &mut site.settings.nodes[0];
        node.detection.limits =
            vec![Limit { channel: "PH".into(), below: Some(7.17), above: Some(above) }];
        (node.wakes_a_day, node.period, site.line_noise) = (8, Some(10 * SECOND), 0.3);
        site.power_on();
        site.run_for(2 * MINUTE);
        site.cut_power();
        site.run_for(2 * HOUR);
        assert_eq!(!site.boards[0].pulses.is_empty(), wakes);
        assert!(site.boards[0].taken.len() < 800);
    }
}

#[test]
fn maintenance_and_a_low_sensitivity_hold_on_the_node_while_the_gateway_is_off() {
    let mut site =
        watching(board(1, during(&[20 * MINUTE..25 * MINUTE, 90 * MINUTE..DAY])), |_| {});
    site.ask(|engine, now| engine.set_maintenance(now, None, HOUR));
    switch_off(&mut site);
    site.run_for(95 * MINUTE);
    assert!((90 * MINUTE..91 * MINUTE).contains(&site.boards[0].pulses[0]));

    for (sensitivity, wakes) in [(1.0, true), (0.1, false)] {
        let dose = Dose { substance: &SUBSTANCES[0], at: HOUR, lasts: 15 * MINUTE, strength: 0.5 };
        let board = Board::with_probe(1, Probe::new(1, vec![dose]), 4500);
        let mut site = watching(board, |node| node.detection.sensitivity = sensitivity);
        switch_off(&mut site);
        site.run_for(HOUR + 20 * MINUTE);
        assert_eq!(!site.boards[0].pulses.is_empty(), wakes);
    }
}

#[test]
fn a_nearly_full_backlog_wakes_the_gateway_in_time_for_a_day_with_nothing_lost() {
    let mut site = watching(board(1, |_| false), |_| {});
    while site.now() < DAY {
        switch_off(&mut site);
        let pulses = site.boards[0].pulses.len();
        while site.boards[0].pulses.len() == pulses {
            site.run_for(MINUTE);
        }
        site.power_on();
        site.run_for(10 * SECOND);
    }
    assert_all_stored(&mut site, 0, "inlet");
    let board = site.health().nodes[0].board_health.clone().unwrap();
    assert_eq!((board.backlog_wakes, board.spill_wakes), (14, 0));
}

#[test]
fn a_new_period_takes_hold_with_no_restart_and_without_it_the_node_has_its_own_again() {
    let mut site = site(&[]);
    for (period, an_hour) in [(Some(10 * SECOND), 360), (None, 1800)] {
        site.settings.nodes[0].period = period;
        let settings = site.settings.clone();
        site.ask(|engine, now| engine.reconfigure(now, settings, &Replaced::default()));
        site.run_for(MINUTE);
        let before = site.boards[0].taken.len();
        site.run_for(HOUR);
        assert_eq!(site.boards[0].taken.len() - before, an_hour);
    }
    assert_all_stored(&mut site, 0, "inlet");
    assert_eq!((notices(&site), phases(&site)), (vec![], vec![]));
}

#[test]
fn probe_errors_and_the_cause_of_a_restart_are_reported_once() {
    let mut site = site(&[]);
    site.run_for(HOUR);
    site.boards[0].probe_error = Some(-7);
    site.run_for(6 * SECOND);
    site.boards[0].probe_error = None;
    site.run_for(10 * MINUTE);
    restart(&mut site);
    site.run_for(MINUTE);
    let board = site.health().nodes[0].board_health.clone().unwrap();
    assert_eq!((board.probe_errors, board.last_probe_error), (3, Some(-7)));
    let now = site.now();
    site.boards[0].reboot(now, 2);
    site.run_for(MINUTE);
    assert_eq!(notices(&site), ["probe_errors", "node_restarted"]);
    assert!(site.broker.notices().last().unwrap().text.contains("cause: power_on"));
    assert_eq!(site.health().nodes[0].board_health.as_ref().unwrap().probe_errors, 0);
}
