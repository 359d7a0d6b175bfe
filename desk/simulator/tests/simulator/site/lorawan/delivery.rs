use super::*;

const SPILL: Range<Duration> = Duration::from_hours(5)..Duration::from_mins(320);

fn factors(site: &mut Site) -> Vec<u8> {
    let mut factors = Vec::from_iter(air(site).sent.iter().map(|it| it.channel.spreading_factor));
    factors.dedup();
    factors
}

#[test]
fn the_first_alert_leaves_at_once_and_alone_is_confirmed_and_heartbeats_repeat_the_last_state() {
    let mut site = running(Region::Eu868, &[SPILL]);
    site.run_for(9 * HOUR);
    let alerts = alerts(&site);
    let sent =
        Vec::from_iter(alerts.iter().map(|(frame, alert)| (alert.state.phase, frame.confirmed)));
    assert_eq!(
        sent,
        [
            (Phase::Raised, true),
            (Phase::Closed, false),
            (Phase::Closed, false),
            (Phase::Closed, false)
        ]
    );
    assert!(alerts[0].0.at < SPILL.start + 3 * PERIOD);
    for (frame, alert) in &alerts {
        assert!(
            alert.state.node == 7
                && alert.age_s.abs_diff((frame.at - SPILL.start).as_secs())
                    <= 1 + alert.age_s / 500
        );
    }
    assert_eq!(network(&site).uplinks.iter().filter(|uplink| uplink.confirmed).count(), 1);
    assert_eq!(heartbeats(&site).last().unwrap().latest, Some(alerts[3].1.state));
    assert_eq!(site.health().backlog, Backlog::default());
}

#[test]
fn an_alert_is_tried_until_the_ack_bit_is_seen_and_a_newer_state_takes_its_place() {
    let mut site = running(Region::Eu868, &[SPILL.start..SPILL.start + MINUTE]);
    site.run_for(SPILL.start);
    air(&mut site)
        .network
        .queue
        .extend(vec![Queued { withholds_ack: true, ..Queued::default() }; 5]);
    site.run_for(3 * HOUR);
    let sent = Vec::from_iter(
        alerts(&site).iter().map(|(frame, alert)| (alert.state.phase, frame.confirmed)),
    );
    assert_eq!((sent.len(), sent[0], sent[5]), (6, (Phase::Raised, true), (Phase::Closed, true)));
}

#[test]
fn the_rate_slows_until_the_network_hears_and_speeds_up_on_a_good_link() {
    let mut site = running(Region::Eu868, &[SPILL, DAY..DAY + HOUR]);
    site.run_for(HOUR);
    air(&mut site).snr_db = -17;
    site.run_for(SPILL.start - HOUR + 5 * MINUTE);
    assert_eq!(
        Vec::from_iter(alerts(&site).iter().map(|(frame, _)| frame.confirmed)),
        [false, true]
    );
    air(&mut site).sent.clear();
    air(&mut site).snr_db = 8;
    site.run_for(DAY);
    assert_eq!(factors(&mut site), [11, 7]);
}

#[test]
fn after_an_outage_one_frame_carries_several_incidents() {
    let mut site =
        running(Region::Eu868, &[2, 3, 4].map(|hour| hour * HOUR..hour * HOUR + 10 * MINUTE));
    site.run_for(HOUR);
    air(&mut site).outage = true;
    site.run_for(5 * HOUR);
    air(&mut site).outage = false;
    site.run_for(DAY);
    let sizes = Vec::from_iter(alerts(&site).iter().map(|(frame, _)| frame.payload.len()));
    assert!(sizes.contains(&33), "{sizes:?}");
    assert!(alerts(&site).iter().all(|(_, alert)| alert.state.phase == Phase::Closed));
}

#[test]
fn past_the_downlink_allowance_alerts_go_unconfirmed_and_no_limit_gives() {
    for fair_use in [true, false] {
        let mut site = lora_site(LoraSettings { fair_use, ..lora(Region::Us915) }, every(HOUR), 1);
        site.power_on();
        site.run_for(12 * HOUR + 30 * MINUTE);
        let firsts = Vec::from_iter(
            alerts(&site).into_iter().filter(|(_, alert)| alert.state.phase == Phase::Raised),
        );
        assert_eq!(
            std::collections::BTreeSet::from_iter(firsts.iter().map(|(_, it)| it.state.counter))
                .len(),
            12
        );
        assert_eq!(
            firsts.iter().filter(|(frame, _)| frame.confirmed).count(),
            if fair_use { 8 } else { 12 }
        );
        site.run_for(3 * DAY);
        assert_within_limits(&site);
    }
}

#[test]
fn heartbeats_at_the_slowest_rate_cannot_starve_an_alert() {
    let eager = LoraSettings {
        spreading_factors: 12..=12,
        heartbeat_every: 5 * MINUTE,
        ..lora(Region::Eu868)
    };
    let mut site = lora_site(eager, during(&[2 * DAY..2 * DAY + HOUR]), 1);
    site.power_on();
    site.run_for(2 * DAY + 3 * PERIOD + SECOND);
    assert_eq!((alerts(&site).len(), heartbeats(&site).len()), (1, 8));
    assert_within_limits(&site);
}

#[test]
fn where_only_eleven_bytes_fit_mac_answers_wait_for_a_frame_of_their_own() {
    let mut site = running(Region::Us915, &[SPILL]);
    site.run_for(SPILL.start);
    let masks = [0x03, 0xff, 0, 0xff, 0].repeat(3);
    air(&mut site).network.queue.push_back(Queued {
        mac_commands: masks,
        withholds_ack: true,
        confirmed: true,
        data: None,
    });
    site.run_for(MINUTE);
    let frames = network(&site).uplinks.iter().filter(|it| it.at > SPILL.start);
    let frames =
        Vec::from_iter(frames.map(|it| (it.payload.len(), it.mac_commands.len(), it.acknowledges)));
    assert_eq!(frames, [(11, 0, false), (0, 6, true), (11, 0, false)]);
    assert_within_limits(&site);
}

#[test]
fn with_both_links_an_alert_takes_whichever_works_and_mqtt_has_the_full_record_later() {
    for mqtt_works in [false, true] {
        let mut site = lora_site(lora(Region::Eu868), during(&[SPILL]), 1);
        site.settings.uplink = settings(&[]).uplink;
        site.power_on();
        site.run_for(HOUR);
        (site.broker.link, air(&mut site).outage) =
            (if mqtt_works { Link::Up } else { Link::Down }, mqtt_works);
        site.run_for(7 * HOUR);
        assert_eq!(
            (phases(&site).len(), alerts(&site).is_empty()),
            (usize::from(mqtt_works), mqtt_works)
        );
        (site.broker.link, air(&mut site).outage) = (Link::Up, false);
        site.run_for(DAY);
        assert_eq!(phases(&site), [Phase::Closed]);
        assert!(sequences_sent(&site, true).len() > 900);
        assert!(
            alerts(&site)
                .iter()
                .all(|(_, alert)| !mqtt_works && alert.state.is_of(outcomes(&site)[0].incident))
        );
    }
}

#[test]
fn a_heartbeat_says_which_node_is_in_trouble() {
    let mut site = running(Region::Eu868, &[]);
    site.run_for(MINUTE);
    site.boards[0].port = None;
    site.run_for(2 * HOUR);
    let troubles = Vec::from_iter(
        heartbeats(&site).iter().map(|it| (it.nodes, it.nodes_in_trouble, it.first_in_trouble)),
    );
    assert_eq!(troubles, [(1, 0, None), (1, 1, Some(7))]);
}

#[test]
fn a_hung_radio_is_reset_and_the_alert_then_leaves() {
    let mut site = running(Region::Eu868, &[SPILL]);
    site.run_for(SPILL.start);
    air(&mut site).hung = true;
    site.run_for(52 * SECOND);
    assert!(site.health().links[0].problem.as_ref().unwrap().contains("hung"));
    site.run_for(MINUTE);
    assert_eq!((alerts(&site).len(), site.health().links[0].up), (1, true));
}

#[test]
fn incidents_from_before_there_was_a_radio_go_with_their_true_age_and_starve_no_new_alarm() {
    let history = every(HOUR);
    let mut site = lora_site(
        lora(Region::Us915),
        move |time| (time < 3 * DAY && history(time)) || time > 5 * DAY + 6 * HOUR,
        1,
    );
    let lora = site.settings.lora.take();
    site.power_on();
    site.run_for(5 * DAY);
    site.settings.lora = lora;
    restart(&mut site);
    site.run_for(6 * HOUR + 10 * SECOND);
    let ages = Vec::from_iter(alerts(&site).iter().map(|(_, alert)| alert.age_s));
    let (new, old) = ages.split_last().unwrap();
    assert!(
        *new < 10 && !old.is_empty() && old.iter().all(|&age_s| age_s > 2 * 86_400),
        "{ages:?}"
    );
}

#[test]
fn a_run_of_incidents_past_the_downlink_allowance_leaves_room_for_the_first_frame_of_each() {
    let spills =
        Vec::from_iter((1..=22).map(|spill| spill * 20 * MINUTE..spill * 20 * MINUTE + 5 * MINUTE));
    let mut site = running(Region::Us915, &spills);
    site.run_for(8 * HOUR);
    let at_once = alerts(&site).into_iter().filter(|(_, alert)| alert.age_s < 10);
    assert_eq!(at_once.count(), 22);
    assert_within_limits(&site);
}

#[test]
fn a_network_that_answers_every_frame_with_a_command_does_not_set_off_a_flood() {
    let mut site = running(Region::Us915, &[HOUR..2 * HOUR]);
    site.run_for(HOUR);
    let mask = Queued { mac_commands: vec![0x03, 0xff, 0, 0xff, 0], ..Queued::default() };
    air(&mut site).network.queue.extend(vec![mask; 50]);
    site.run_for(10 * MINUTE);
    assert_within_limits(&site);
}

#[test]
fn the_start_and_the_expiry_of_maintenance_each_bring_a_heartbeat() {
    let mut site = running(Region::Eu868, &[]);
    site.run_for(MINUTE);
    site.ask(|engine, now| engine.set_maintenance(now, None, 10 * MINUTE));
    site.run_for(11 * MINUTE);
    assert_eq!(
        Vec::from_iter(heartbeats(&site).iter().map(|it| it.maintenance)),
        [false, true, false]
    );
}
