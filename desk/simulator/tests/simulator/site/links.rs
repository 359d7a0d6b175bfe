//! Links that swallow, stall and withhold.

use std::collections::HashMap;

use super::*;

#[test]
fn what_a_link_swallows_for_a_minute_arrives_later() {
    let mut site = site(&[HOUR..2 * HOUR]);
    site.run_for(HOUR - SECOND);
    site.broker.link = Link::Swallowing;
    site.run_for(MINUTE);
    assert_eq!(phases(&site), []);
    site.broker.link = Link::Up;
    site.run_for(2 * MINUTE);
    assert_eq!(phases(&site), [Phase::Raised]);
    site.run_for(10 * MINUTE);
    assert!(
        minutes_sent(&site)
            .iter()
            .zip(0..)
            .all(|(it, index)| it.time.as_millisecond() == START_MS + index * 60_000)
    );
}

#[test]
fn an_alert_overtakes_the_backlog_when_the_broker_takes_one_message_a_minute() {
    let mut site = site(&[50 * HOUR..51 * HOUR]);
    site.broker.link = Link::Down;
    site.run_for(49 * HOUR + 50 * MINUTE);
    (site.broker.link, site.broker.delay) = (Link::Up, MINUTE);
    site.run_for(11 * MINUTE + 30 * SECOND);
    assert_eq!(phases(&site), [Phase::Raised]);
    assert!(site.health().backlog.others > 30);
}

#[test]
fn an_alert_waits_at_most_twenty_seconds_for_a_link_that_is_back() {
    let mut site = site(&[5 * HOUR..6 * HOUR]);
    site.broker.link = Link::Down;
    site.run_for(5 * HOUR + 17 * MINUTE);
    site.broker.link = Link::Up;
    site.run_for(20 * SECOND);
    assert_eq!(phases(&site), [Phase::Raised]);
}

#[test]
fn a_message_whose_acknowledgement_is_withheld_comes_again_next_and_unchanged() {
    let mut site = site(&[HOUR..2 * HOUR]);
    site.broker.withheld = 0.3;
    site.run_for(12 * HOUR);
    let mut first_copies = HashMap::new();
    let queued = site
        .broker
        .received
        .iter()
        .map(|(_, it)| it)
        .filter(|it| !matches!(it.body, Body::Health(_)));
    let repeats = queued.filter(|&it| {
        first_copies.insert(it.id, it).inspect(|first| assert_eq!(*first, it)).is_some()
    });
    assert!(repeats.count() > 20);
    assert_eq!(phases(&site), [Phase::Closed]);
}

#[test]
fn the_last_minutes_of_a_node_that_died_in_an_outage_are_sent() {
    let mut site = site(&[]);
    site.broker.link = Link::Down;
    site.run_for(HOUR + 40 * MINUTE + 30 * SECOND);
    site.boards[0].port = None;
    site.run_for(HOUR);
    site.broker.link = Link::Up;
    site.run_for(10 * MINUTE);
    assert_eq!(minutes_sent(&site).len(), 100);
}

#[test]
fn a_broker_that_acknowledges_and_discards_is_reported_and_given_nothing_to_lose() {
    let mut site = Site::new(settings(&["inlet"]), vec![board(1, during(&[HOUR..2 * HOUR]))], 1);
    site.broker.is_discarding = true;
    site.power_on();
    site.run_for(4 * HOUR);
    let link = site.health().links.remove(0);
    assert!(!link.up && link.problem.unwrap().contains("access rules"));
    site.broker.is_discarding = false;
    site.run_for(10 * MINUTE);
    assert_eq!((phases(&site), minutes_sent(&site).len() > 240), (vec![Phase::Closed], true));
    // It is asked only once.
    restart(&mut site);
    site.run_for(HOUR);
    assert_eq!(site.broker.downloads.len(), 1);
}
