//! The engine, driven through whole days with no tokio and no disk.

mod battery;
mod cap;
mod cellular;
mod chaos;
mod clocks;
mod day;
mod disks;
mod lines;
mod links;
mod logs;
mod lorawan;
mod nodes;
mod pushes;
mod sampler;
mod selftest;
mod sleeping;
mod texts;
mod waking;

use std::ops::Range;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use spillwatch_engine::{Kind, NodeSettings, Settings, Uplink};
use spillwatch_messages::block::Origin;
use spillwatch_messages::{Backlog, Body, Id, Incident, Message, Minute, Phase};
use spillwatch_simulator::site::{Board, Link, START_MS, Site};
use spillwatch_wire::Channel;

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_mins(1);
const HOUR: Duration = Duration::from_hours(1);
const DAY: Duration = Duration::from_hours(24);
const PERIOD: Duration = Duration::from_secs(2);
/// Two hours of samples.
const BACKLOG: usize = 3600;

fn settings(names: &[&str]) -> Settings {
    let node = |name: &&str| NodeSettings {
        name: name.to_string(),
        kind: Kind::Serial { board: None },
        period: None,
        wakes_a_day: 0,
        detection: Default::default(),
        model: None,
    };
    let uplink = Uplink {
        route: 1,
        read_back: true,
        topic_prefix: "spillwatch".into(),
        health_every: 15 * MINUTE,
        answer_within: 2 * MINUTE,
        all_samples: false,
        json_readings: false,
    };
    Settings {
        site: "test".into(),
        commit_every: 5 * MINUTE,
        cap_bytes: 1 << 30,
        nodes: names.iter().map(node).collect(),
        uplink: Some(uplink),
        cellular: None,
        lora: None,
        power: Default::default(),
        remote: Default::default(),
        config: Default::default(),
    }
}

/// Noisy pH and conductivity, which both jump while `spilling` says so.
fn board(id: u32, spilling: impl Fn(Duration) -> bool + 'static) -> Board {
    let channels = [
        Channel { name: "pH", unit: "", scale: -2 },
        Channel { name: "EC", unit: "uS/cm", scale: 0 },
    ];
    let mut chance = StdRng::seed_from_u64(id.into());
    Board::new(id, channels.into(), PERIOD, BACKLOG, move |time| {
        let levels = if spilling(time) { [560, 2100] } else { [720, 900] };
        levels.map(|level| level + chance.random_range(-3..=3)).into()
    })
}

fn during(spills: &[Range<Duration>]) -> impl Fn(Duration) -> bool + use<> {
    let spills = spills.to_vec();
    move |time| spills.iter().any(|spill| spill.contains(&time))
}

/// One node, `inlet`, on a gateway that is running.
fn site(spills: &[Range<Duration>]) -> Site {
    let mut site = Site::new(settings(&["inlet"]), vec![board(1, during(spills))], 1);
    site.power_on();
    site
}

struct Stored {
    origin: Origin,
    sequence: u32,
    wall_ms: i64,
    readings: Vec<f32>,
}

fn stored(site: &Site, node: &str) -> Vec<Stored> {
    let mut all = Vec::new();
    for (_, block) in site.shelf().blocks(node, 0..u64::MAX).map(Result::unwrap) {
        all.extend(block.rows().map(|row| Stored {
            origin: row.origin,
            sequence: row.sequence,
            wall_ms: row.wall_ms(),
            readings: row.readings.into(),
        }));
    }
    all
}

fn flush(site: &mut Site) {
    site.ask(|engine, now| engine.flush(now)).unwrap();
}

/// Every sample that the board took is stored under this node, once, in order, and unchanged.
#[track_caller]
fn assert_all_stored(site: &mut Site, board: usize, node: &str) {
    flush(site);
    let (stored, taken) = (stored(site, node), &site.boards[board].taken);
    assert_eq!(stored.len(), taken.len());
    for (stored, taken) in stored.iter().zip(taken) {
        assert_eq!((stored.origin.boot, stored.sequence), (taken.boot, taken.sequence));
        assert_eq!(
            stored.readings.last(),
            taken.counts.last().map(|&count| f32::from(count)).as_ref()
        );
    }
}

/// The latest revision of each incident that reached the broker, oldest first.
fn outcomes(site: &Site) -> Vec<Incident> {
    let mut latest = std::collections::BTreeMap::<Id, Incident>::new();
    for incident in site.broker.incidents() {
        if latest.get(&incident.incident).is_none_or(|known| known.revision < incident.revision) {
            latest.insert(incident.incident, incident.clone());
        }
    }
    latest.into_values().collect()
}

fn phases(site: &Site) -> Vec<Phase> {
    outcomes(site).iter().map(|incident| incident.phase).collect()
}

/// The codes of the notices that reached the broker, without repeats.
fn notices(site: &Site) -> Vec<&str> {
    let mut notices: Vec<_> = site.broker.notices().collect();
    notices.dedup();
    notices.iter().map(|notice| notice.code.as_str()).collect()
}

/// The sequence numbers of the samples that reached the broker, around incidents or otherwise.
fn sequences_sent(site: &Site, around_incident: bool) -> Vec<u32> {
    let parcels = site
        .broker
        .bodies()
        .filter_map(|body| if let Body::Samples(it) = body { Some(it) } else { None });
    let parcels = parcels.filter(|parcel| parcel.incident.is_some() == around_incident);
    parcels.flat_map(|parcel| &parcel.samples).map(|sample| sample.sequence).collect()
}

/// When each health message reached the broker.
fn health_times(site: &Site) -> Vec<Duration> {
    let is_health = |(_, it): &&(_, Message)| matches!(it.body, Body::Health(_));
    site.broker.received.iter().filter(is_health).map(|(at, _)| *at).collect()
}

fn minutes_sent(site: &Site) -> Vec<&Minute> {
    let parcels = site
        .broker
        .bodies()
        .filter_map(|body| if let Body::Summaries(it) = body { Some(it) } else { None });
    parcels.flat_map(|parcel| &parcel.minutes).collect()
}

/// A spill of twenty minutes after each `interval`.
fn every(interval: Duration) -> impl Fn(Duration) -> bool {
    move |time| time > interval / 2 && time.as_secs() % interval.as_secs() < 1200
}

fn restart(site: &mut Site) {
    site.cut_power();
    site.power_on();
}

/// Stored, dropped and lost add up to what the board took, by the health that last reached the broker.
#[track_caller]
fn assert_all_counted(site: &mut Site) {
    site.boards[0].hung = true;
    flush(site);
    restart(site);
    site.run_for(MINUTE);
    let health = site
        .broker
        .bodies()
        .filter_map(|body| if let Body::Health(it) = body { Some(it) } else { None });
    let node = &health.last().unwrap().nodes[0];
    assert_eq!(
        stored(site, "inlet").len() as u64 + node.dropped + node.lost,
        site.boards[0].taken.len() as u64
    );
}
