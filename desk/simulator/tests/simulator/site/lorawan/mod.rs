//! The LoRaWAN link, on the real stack and guard, against an independent network server.

mod commands;
mod delivery;
mod guard;
mod month;
mod sessions;

use spillwatch_engine::{Activation, LoraSettings};
use spillwatch_lorawan::{Credentials, Key, Plan, Region};
use spillwatch_messages::lorawan::{ALERT_PORT, Alert, HEARTBEAT_PORT, Heartbeat};
use spillwatch_simulator::network::{Network, Queued, Uplink};
use spillwatch_simulator::site::Air;

use super::*;

const REGIONS: [Region; 5] =
    [Region::Eu868, Region::Us915, Region::Au915, Region::In865, Region::As923];
const CREDENTIALS: Credentials =
    Credentials { dev_eui: 0x70b3_d57e_d000_0001, join_eui: 2, app_key: Key(*b"0123456789abcdef") };

fn plan(region: Region) -> Plan {
    Plan { region, sub_band: 2, dwell_limit: true, antenna_gain_db: 2 }
}

pub(super) fn lora(region: Region) -> LoraSettings {
    LoraSettings {
        plan: plan(region),
        activation: Activation::Otaa(CREDENTIALS),
        spreading_factors: plan(region).spreading_factors(),
        fair_use: true,
        heartbeat_every: HOUR,
        downlinks: false,
        node_codes: [("inlet".into(), 7)].into(),
    }
}

/// LoRaWAN is its only link, and it is not yet switched on.
pub(super) fn lora_site(
    lora: LoraSettings,
    spilling: impl Fn(Duration) -> bool + 'static,
    seed: u64,
) -> Site {
    let air = Air::new(Network::new(&lora.plan, CREDENTIALS.app_key));
    let settings = Settings { uplink: None, lora: Some(lora), ..settings(&["inlet"]) };
    let mut site = Site::new(settings, vec![board(1, spilling)], seed);
    site.air = Some(air);
    site
}

fn running(region: Region, spills: &[Range<Duration>]) -> Site {
    let mut site = lora_site(lora(region), during(spills), 1);
    site.power_on();
    site
}

fn air(site: &mut Site) -> &mut Air {
    site.air.as_mut().unwrap()
}

/// The network is checked to have had no complaint.
#[track_caller]
fn network(site: &Site) -> &Network {
    let network = &site.air.as_ref().unwrap().network;
    assert_eq!(network.violations, [""; 0]);
    network
}

/// Each alert that the network heard, with its frame.
fn alerts(site: &Site) -> Vec<(&Uplink, Alert)> {
    let frames = network(site).uplinks.iter().filter(|uplink| uplink.port == Some(ALERT_PORT));
    frames
        .flat_map(|frame| {
            Alert::decode_all(&frame.payload).unwrap().into_iter().map(move |alert| (frame, alert))
        })
        .collect()
}

fn heartbeats(site: &Site) -> Vec<Heartbeat> {
    let frames = network(site).uplinks.iter().filter(|uplink| uplink.port == Some(HEARTBEAT_PORT));
    frames.map(|frame| Heartbeat::decode(&frame.payload).unwrap()).collect()
}

/// From the formula in the radio's data sheet, and not from the gateway's own code.
fn seconds_on_air(spreading_factor: u8, bytes: usize) -> f64 {
    let (factor, slow) = (f64::from(spreading_factor), f64::from(u8::from(spreading_factor > 10)));
    let blocks =
        ((8.0 * bytes as f64 - 4.0 * factor + 44.0) / (4.0 * (factor - 2.0 * slow))).ceil();
    (20.25 + 5.0 * blocks.max(0.0)) * factor.exp2() / 125_000.0
}

fn most_in_any(window: Duration, amounts: &[(Duration, f64)]) -> f64 {
    let from = |first: usize| {
        amounts[first..].iter().take_while(move |(at, _)| *at <= amounts[first].0 + window)
    };
    (0..amounts.len()).map(|first| from(first).map(|(_, amount)| amount).sum()).fold(0.0, f64::max)
}

/// Gives the most airtime and the most downlinks of any day.
#[track_caller]
fn assert_within_limits(site: &Site) -> (f64, f64) {
    let (lora, sent) = (site.settings.lora.as_ref().unwrap(), &site.air.as_ref().unwrap().sent);
    let airtimes = |joins_only: bool| {
        let frames = sent.iter().filter(|it| !joins_only || it.frame[0] == 0);
        Vec::from_iter(
            frames.map(|it| (it.at, seconds_on_air(it.channel.spreading_factor, it.frame.len()))),
        )
    };
    let is_european = matches!(lora.plan.region, Region::Eu868 | Region::As923);
    assert!(sent.iter().all(|it| it.power_dbm <= if is_european { 14 } else { 28 }));
    if !matches!(lora.plan.region, Region::Eu868 | Region::In865) && lora.plan.dwell_limit {
        assert!(airtimes(false).iter().all(|(_, seconds)| *seconds <= 0.4), "dwell time");
    }
    assert!(most_in_any(HOUR, &airtimes(false)) <= 36.0, "duty cycle");
    assert!(most_in_any(DAY, &airtimes(true)) <= 8.7, "join back-off");
    let downlinks = Vec::from_iter(network(site).downlinks.iter().map(|&at| (at, 1.0)));
    let most = (most_in_any(DAY, &airtimes(false)), most_in_any(DAY, &downlinks));
    assert!(!lora.fair_use || (most.0 <= 30.0 && most.1 <= 10.0), "fair use: {most:?}");
    most
}
