use spillwatch_engine::Event;

use super::*;

fn two_nodes(ids: [u32; 2]) -> Site {
    let mut site = Site::new(settings(&["a", "b"]), ids.map(|id| board(id, |_| false)).into(), 1);
    site.boards[1].reboot(Duration::ZERO, 77);
    site.power_on();
    site.run_for(10 * MINUTE);
    site
}

fn noticed(site: &Site) -> Vec<(&str, &str)> {
    site.broker
        .notices()
        .map(|notice| (notice.node.as_deref().unwrap(), notice.code.as_str()))
        .collect()
}

#[test]
fn samples_are_on_disk_in_five_minutes_and_a_node_keeps_them_until_the_third_time() {
    let mut site = site(&[]);
    site.run_for(4 * MINUTE);
    assert_eq!((site.boards[0].held(), stored(&site, "inlet").len()), (121, 0));
    site.run_for(MINUTE + PERIOD);
    assert_eq!((site.boards[0].held(), stored(&site, "inlet").len()), (152, 150));
    site.run_for(10 * MINUTE + 2 * PERIOD);
    assert_eq!(site.boards[0].held() as usize + stored(&site, "inlet").len(), 454);
    assert!(site.boards[0].held() <= 4);
}

#[test]
fn a_line_that_damages_and_repeats_a_third_of_its_frames_loses_nothing() {
    let mut site = site(&[]);
    site.line_noise = 0.33;
    site.run_for(3 * HOUR);
    site.line_noise = 0.0;
    site.run_for(MINUTE);
    assert_all_stored(&mut site, 0, "inlet");
    assert_eq!(notices(&site), [""; 0]);
}

#[test]
fn an_unplugged_node_is_reported_and_its_backlog_follows() {
    let mut site = two_nodes([1, 2]);
    site.boards[0].port = None;
    site.run_for(HOUR);
    assert!(site.health().nodes[0].problem.is_some());
    site.boards[0].port = Some(0);
    site.run_for(MINUTE);
    assert_all_stored(&mut site, 0, "a");
    assert_all_stored(&mut site, 1, "b");
    assert_eq!(noticed(&site), [("a", "port_closed"), ("a", "node_back")]);
}

#[test]
fn what_overflows_a_backlog_is_counted_exactly() {
    let mut site = site(&[]);
    site.run_for(HOUR);
    site.cut_power();
    site.run_for(3 * HOUR);
    site.power_on();
    flush(&mut site);
    let (kept, taken) = (stored(&site, "inlet").len(), site.boards[0].taken.len());
    assert!(taken - kept >= 1800);
    assert_eq!(site.health().nodes[0].lost as usize, taken - kept);
    assert!(notices(&site).contains(&"samples_lost"));
}

#[test]
fn a_reboot_is_reported_and_needs_no_new_warm_up_even_under_the_same_boot_number() {
    for boot_number in [1, 2] {
        let mut site = site(&[HOUR + 20 * SECOND..2 * HOUR]);
        site.run_for(HOUR + SECOND);
        let now = site.now();
        site.boards[0].reboot(now, boot_number);
        site.send(Event::Bytes {
            port: 0,
            bytes: b"ets Jan  8 2013,rst cause:2\r\n\x00\xfe\x92".into(),
        });
        site.run_for(MINUTE);
        assert_all_stored(&mut site, 0, "inlet");
        assert_eq!((notices(&site), phases(&site)), (vec!["node_restarted"], vec![Phase::Raised]));
    }
}

#[test]
fn data_follows_the_board_when_two_adapters_swap_names() {
    for with_restart in [false, true] {
        let mut site = two_nodes([1, 2]);
        (site.boards[0].port, site.boards[1].port) = (None, None);
        site.run_for(MINUTE);
        if with_restart {
            restart(&mut site);
        }
        (site.boards[0].port, site.boards[1].port) = (Some(1), Some(0));
        site.run_for(10 * MINUTE);
        assert_all_stored(&mut site, 0, "a");
        assert_all_stored(&mut site, 1, "b");
        assert!(site.health().nodes.iter().all(|node| node.problem.is_none()));
    }
}

#[test]
fn two_boards_with_one_id_are_reported_and_kept_apart() {
    let mut site = two_nodes([5, 5]);
    restart(&mut site);
    site.run_for(10 * MINUTE);
    assert_all_stored(&mut site, 0, "a");
    assert_all_stored(&mut site, 1, "b");
    assert!(noticed(&site).contains(&("b", "duplicate_board")));
}

#[test]
fn a_new_board_takes_over_its_port_and_learns_its_own_baseline() {
    let mut site = site(&[]);
    site.run_for(HOUR);
    site.boards[0].port = None;
    site.boards.push(board(2, |_| true));
    let now = site.now();
    site.boards[1].reboot(now, 1);
    site.boards[1].port = Some(0);
    site.run_for(HOUR);
    assert_eq!((notices(&site), phases(&site)), (vec!["board_replaced"], vec![]));
    assert_eq!(site.health().nodes[0].board.as_deref(), Some("00000002"));
}

#[test]
fn a_board_other_than_the_configured_one_is_refused() {
    let mut settings = settings(&["inlet"]);
    settings.nodes[0].kind = Kind::Serial { board: Some(9) };
    let mut site = Site::new(settings, vec![board(1, |_| false)], 1);
    site.power_on();
    site.run_for(HOUR);
    assert_eq!((notices(&site), site.health().nodes[0].samples), (vec!["unknown_board"], 0));
}

#[test]
fn a_silent_node_is_reported_and_only_much_later_reset() {
    let mut site = two_nodes([1, 2]);
    site.boards[0].hung = true;
    site.run_for(14 * MINUTE);
    assert!(site.boards[0].hung);
    assert_eq!(noticed(&site), [("a", "node_silent")]);
    site.run_for(5 * MINUTE);
    assert_eq!(site.health().nodes[0].problem, None);
    assert_all_stored(&mut site, 0, "a");
    assert_all_stored(&mut site, 1, "b");
}

#[test]
fn a_babbling_node_is_shut_out_for_a_while_and_stalls_no_other() {
    let mut site = two_nodes([1, 2]);
    (0..200).for_each(|_| site.send(Event::Bytes { port: 0, bytes: vec![0x55; 1000] }));
    site.run_for(10 * SECOND);
    assert_eq!(noticed(&site), [("a", "node_babbling")]);
    assert_all_stored(&mut site, 1, "b");
    site.run_for(MINUTE);
    assert_all_stored(&mut site, 0, "a");
}

#[test]
fn dead_ports_wake_the_gateway_twice_a_minute_however_many_there_are() {
    let mut site =
        Site::new(Settings { uplink: None, ..settings(&["a", "b", "c", "d"]) }, Vec::new(), 1);
    site.bare_ports.extend([0, 1]);
    site.power_on();
    site.run_for(HOUR);
    let before = site.timer_wakes;
    site.run_for(HOUR);
    assert!(site.timer_wakes - before <= 120, "{} wake-ups in an hour", site.timer_wakes - before);
}

#[test]
fn a_long_backlog_on_a_noisy_line_comes_in_whole_and_is_not_taken_for_babble() {
    let probe = spillwatch_simulator::Probe::new(1, Vec::new());
    let mut site = Site::new(settings(&["inlet"]), vec![Board::with_probe(1, probe, 9000)], 1);
    (site.boards[0].baud, site.line_noise) = (Some(460_800), 0.3);
    site.run_for(3 * HOUR);
    site.power_on();
    site.run_for(MINUTE);
    assert!(site.health().nodes[0].samples > 6750, "{:?}", site.health().nodes[0]);
    assert_eq!(notices(&site), [""; 0]);
}
