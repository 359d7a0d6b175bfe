//! The promise, under random crashes, outages, lost and repeated frames, full disks and clock steps.
//!
//! `SPILLWATCH_SEEDS=17..18` runs other seeds than the usual 200.

use std::collections::{BTreeSet, HashMap};

use spillwatch_detect::{Detector, Finding, Sample};
use spillwatch_wire::{Frame, Message};

use super::*;

const NODES: [&str; 2] = ["a", "b"];

#[derive(Clone, Copy, PartialEq)]
enum Sabotage {
    None,
    /// The disk says that it has synced, and has not.
    Sync,
    /// Nodes are told that samples are stored as soon as they have sent them.
    AcknowledgementOrder,
}

/// Gives the ids of the incidents that the gateway was seen to have open.
fn torment(site: &mut Site, chance: &mut StdRng, sabotage: Sabotage) -> BTreeSet<Id> {
    let mut seen = BTreeSet::new();
    site.disk.contents().ignores_syncs = sabotage == Sabotage::Sync;
    for _ in 0..60 {
        match chance.random_range(0..12) {
            0 => site.cut_power(),
            1..=3 if site.is_on() => {
                site.disk.contents().writes_left = Some(chance.random_range(1..12))
            }
            4 => {
                site.broker.link =
                    [Link::Up, Link::Down, Link::Swallowing][chance.random_range(0..3)]
            }
            5 => site.broker.withheld = chance.random_range(0.0..0.4),
            6 => site.line_noise = chance.random_range(0.0..0.3),
            7 => {
                site.clock_error_ms =
                    chance.random_bool(0.6).then(|| chance.random_range(-START_MS..40_000_000_000))
            }
            8 => site.disk.contents().full = true,
            9 => site.boards[0].port = None,
            _ => {}
        }
        site.run_for(chance.random_range(1..500) * SECOND);
        if site.is_on() {
            seen.extend(site.health().open_incidents.iter().map(|incident| incident.incident));
        } else {
            site.power_on();
        }
        if sabotage == Sabotage::AcknowledgementOrder {
            let stored = Message::Stored { before: site.boards[1].taken.len() as u32 };
            let frame = Frame { address: site.boards[1].address(), message: stored };
            site.boards[1].receive(&frame.encode().unwrap());
        }
        if chance.random_bool(0.7) {
            (site.disk.contents().full, site.boards[0].port) = (false, Some(0));
        }
    }
    seen
}

fn recover(site: &mut Site) {
    (site.broker.link, site.broker.withheld, site.line_noise) = (Link::Up, 0.0, 0.0);
    (site.boards[0].port, site.disk.contents().full) = (Some(0), false);
    restart(site);
    site.run_for(10 * MINUTE);
    flush(site);
}

/// The revisions that a gateway would report if nothing ever went wrong: how many for each incident.
fn undisturbed(board: &Board) -> Vec<u32> {
    let mut detector = Detector::new(&["pH".into(), "EC".into()], &Default::default(), None);
    let mut findings = Vec::new();
    for (row, taken) in (0..).zip(&board.taken) {
        let readings = &[Channel::reading(taken.counts[0], -2), taken.counts[1].into()];
        detector.observe(
            Sample { row, clock_ms: taken.at.as_millis() as u64, readings, maintenance: false },
            &mut findings,
        );
    }
    let mut revisions = std::collections::BTreeMap::<u64, u32>::new();
    for finding in findings {
        if let Finding::Incident(_, incident) = finding {
            *revisions.entry(incident.number).or_default() += 1;
        }
    }
    revisions.into_values().collect()
}

fn broken_promise(seed: u64, sabotage: Sabotage) -> Option<String> {
    let mut chance = StdRng::seed_from_u64(seed);
    let boards = [1, 2].map(|id| board(id, every(chance.random_range(45..90) * MINUTE)));
    let mut settings =
        Settings { commit_every: chance.random_range(1..6) * MINUTE, ..settings(&NODES) };
    settings.uplink.as_mut().unwrap().all_samples = true;
    let mut site = Site::new(settings, boards.into(), seed);
    site.power_on();
    let seen = torment(&mut site, &mut chance, sabotage);
    recover(&mut site);

    let outcomes = outcomes(&site);
    for (board, node) in site.boards.iter().zip(NODES) {
        let stored = stored(&site, node).into_iter().map(|it| (it.sequence, it.readings[1]));
        if !stored.eq(board.taken.iter().map(|it| (it.sequence, f32::from(it.counts[1])))) {
            return Some(format!("{node}'s samples are not each stored once"));
        }
        let revisions =
            Vec::from_iter(outcomes.iter().filter(|it| it.node == node).map(|it| it.revision));
        if revisions != undisturbed(board) {
            return Some(format!(
                "{node}'s incidents reached {revisions:?}, not {:?}",
                undisturbed(board)
            ));
        }
    }
    if let Some(id) =
        seen.iter().find(|&&id| outcomes.iter().all(|incident| incident.incident != id))
    {
        return Some(format!("incident {id} was raised and never delivered"));
    }
    let mut kinds = HashMap::new();
    let mut sent = BTreeSet::new();
    for (_, message) in &site.broker.received {
        let kind = std::mem::discriminant(&message.body);
        if kinds.insert(message.id, kind).is_some_and(|earlier| earlier != kind) {
            return Some(format!("two messages have the id {}", message.id));
        }
        if let Body::Samples(parcel) = &message.body {
            sent.extend(parcel.samples.iter().map(|sample| (&parcel.node, sample.sequence)));
        }
    }
    let taken: usize = site.boards.iter().map(|board| board.taken.len()).sum();
    (sent.len() != taken).then(|| format!("{} of {taken} samples were delivered", sent.len()))
}

#[test]
fn every_sample_and_incident_survives_and_is_delivered_under_one_id() {
    let seeds = std::env::var("SPILLWATCH_SEEDS").unwrap_or("0..200".into());
    let (first, end) = seeds.split_once("..").unwrap();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let broken = std::panic::catch_unwind(|| broken_promise(seed, Sabotage::None));
        assert_eq!(broken.unwrap_or(Some("a panic".into())), None, "seed {seed}");
    }
}

#[test]
fn the_check_fails_when_the_sync_or_the_order_of_acknowledgement_is_broken() {
    for sabotage in [Sabotage::Sync, Sabotage::AcknowledgementOrder] {
        let broken = (0..5).filter_map(|seed| broken_promise(seed, sabotage));
        assert!(broken.filter(|how| how.contains("samples are not each stored once")).count() >= 4);
    }
}
