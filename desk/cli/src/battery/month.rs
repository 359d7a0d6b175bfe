//! Runs a configuration on the real engine and node logic, on virtual time, and counts the seconds.

use std::sync::Arc;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use spillwatch_daemon::Config;
use spillwatch_engine::{Activation, Kind, Seconds};
use spillwatch_lorawan::{Credentials, Key};
use spillwatch_messages::lorawan::{ALERT_PORT, Alert};
use spillwatch_messages::{Body, Incident, Phase};
use spillwatch_simulator::network::Network;
use spillwatch_simulator::site::{Air, Board, Sent, Site};
use spillwatch_simulator::{Dose, Probe, Substance};

use crate::demo::simulated_model;

const DAY: Duration = Duration::from_hours(24);
const SPILL_LASTS: Duration = Duration::from_mins(15);
const CREDENTIALS: Credentials = Credentials { dev_eui: 1, join_eui: 0, app_key: Key([1; 16]) };

pub struct Timing {
    pub backlog_samples: usize,
    pub boot: Duration,
    pub shutdown: Duration,
    /// To start, to stop, and for one round trip.
    pub modem: [Duration; 3],
}

pub struct Month {
    pub seconds: Seconds,
    pub wakes: usize,
    pub spills: usize,
    /// For each spill that was alerted, the time to its first alert.
    pub from_spill: Vec<Duration>,
    pub from_trip: Vec<Duration>,
    pub samples_lost: u64,
    pub withheld_wakes: u32,
}

impl Month {
    pub fn run(
        config: Config,
        timing: &Timing,
        days: u32,
        spills_a_day: u32,
    ) -> anyhow::Result<Self> {
        let gap = DAY / spills_a_day.max(1);
        // At random times, so that they fall in every part of a sleep.
        let mut chance = StdRng::seed_from_u64(1);
        let start = |spill| spill * gap + gap.mul_f64(chance.random_range(0.25..0.75));
        let spills = Vec::from_iter((0..days * spills_a_day).map(start));
        let mut site = build(config, timing, &spills)?;
        let mut alerts = Vec::new();
        site.power_on();
        for _ in 0..days {
            site.run_for(DAY);
            for (at, message) in site.broker.received.drain(..) {
                if let Body::Incident(Incident { revision: 1, .. }) = message.body {
                    alerts.push(at);
                }
            }
            site.boards.iter_mut().for_each(|board| board.taken = Vec::new());
        }
        let uplinks = site.air.iter().flat_map(|air| &air.network.uplinks);
        let is_first = |payload| {
            Alert::decode_all(payload)
                .is_ok_and(|all| all.iter().any(|it| it.state.phase != Phase::Closed))
        };
        alerts.extend(
            uplinks
                .filter(|it| it.port == Some(ALERT_PORT) && is_first(&it.payload))
                .map(|it| it.at),
        );
        let trips =
            Vec::from_iter(site.boards.iter().flat_map(|board| board.trips.iter().copied()));
        let first = |times: &[Duration], spill| {
            times.iter().copied().filter(|at| (spill..spill + gap / 2).contains(at)).min()
        };
        let alerted = spills.iter().filter_map(|&spill| Some((spill, first(&alerts, spill)?)));

        let awake = site.time_powered().as_secs_f64();
        let seconds = Seconds {
            awake,
            asleep: site.now().as_secs_f64() - awake,
            modem: site.modem.time_on.as_secs_f64(),
            radio: site
                .air
                .iter()
                .flat_map(|air| &air.sent)
                .map(Sent::airtime)
                .sum::<Duration>()
                .as_secs_f64(),
        };
        let wakes = site.supply.wakes.len();
        // A last visit, to ask what was lost.
        site.supply.user = Some("someone".into());
        while !site.is_on() {
            site.press_button();
            site.run_for(Duration::from_secs(1));
        }
        site.run_for(Duration::from_mins(1));
        let nodes = site.health().nodes;
        Ok(Self {
            seconds,
            wakes,
            spills: spills.len(),
            from_spill: alerted.clone().map(|(spill, alert)| alert - spill).collect(),
            from_trip: alerted
                .filter_map(|(spill, alert)| alert.checked_sub(first(&trips, spill)?))
                .collect(),
            samples_lost: nodes.iter().map(|node| node.lost).sum(),
            withheld_wakes: nodes
                .iter()
                .flat_map(|it| &it.board_health)
                .map(|it| it.withheld_wakes)
                .sum(),
        })
    }
}

/// Every node becomes a modelled Smart Cable Water, and has a model, since waiting for a name costs charge.
fn build(config: Config, timing: &Timing, spills: &[Duration]) -> anyhow::Result<Site> {
    let bauds = Vec::from_iter(config.nodes.values().map(|node| node.baud()));
    let mut settings = config.rehearsal()?;
    let model = Arc::new(simulated_model(tempfile::tempdir()?.path())?);
    let (substance, count) = (Substance::named("AMMONIA")?, settings.nodes.len());
    let mut boards = Vec::new();
    for ((index, node), baud) in settings.nodes.iter_mut().enumerate().zip(bauds) {
        if !matches!(node.kind, Kind::Serial { .. }) {
            node.period = None;
        }
        (node.kind, node.model) = (Kind::Serial { board: None }, Some(Ok(model.clone())));
        node.detection.limits.clear();
        let dose = |&at| Dose { substance, at, lasts: SPILL_LASTS, strength: 1.0 };
        let probe =
            Probe::new(index as u64, spills.iter().skip(index).step_by(count).map(dose).collect());
        let board =
            boards.push_mut(Board::with_probe(index as u32 + 1, probe, timing.backlog_samples));
        board.baud = Some(baud);
    }
    // It would go over to its economies, and the result is for the usual pace.
    settings.power.battery = None;
    settings.lora.iter_mut().for_each(|lora| lora.activation = Activation::Otaa(CREDENTIALS));
    let air =
        settings.lora.as_ref().map(|lora| Air::new(Network::new(&lora.plan, CREDENTIALS.app_key)));
    let has_modem = settings.cellular.is_some();
    let mut site = Site::new(settings, boards, 1);
    let [start, stop, round_trip] = timing.modem;
    (site.air, site.supply.boot, site.supply.shutdown) = (air, timing.boot, timing.shutdown);
    (site.modem.start, site.modem.stop) = (start, stop);
    site.broker.delay = if has_modem { round_trip } else { Duration::ZERO };
    // A name lookup, TCP, TLS and MQTT.
    site.broker.handshake = 4 * site.broker.delay;
    Ok(site)
}
