//! What the real engine sends over lossy links, as the station makes sense of it.

use std::collections::BTreeMap;

use spillwatch_lorawan::Key;
use spillwatch_simulator::network::Network;
use spillwatch_simulator::site::{self, Air, Board, Bursts};

use super::*;

const GATEWAY: &str = "
    site = 's0'
    nodes.inlet = { kind = 'serial', port = 'tty', code = 3 }
    mqtt.broker = 'broker'
    lorawan = { region = 'EU868', radio = 'dragino', dev_eui = '70B3D57ED0000000', app_key = '' }";

#[test]
fn three_days_of_a_real_engine_with_a_day_of_no_mqtt_give_each_spill_once_and_no_false_alert() {
    let config =
        spillwatch_daemon::Config::of_table(GATEWAY.parse::<toml::Table>().unwrap()).unwrap();
    let (_, heartbeat_every) = config.paces();
    let settings = config.rehearsal().unwrap();
    let mut air = Air::new(Network::new(&settings.lora.as_ref().unwrap().plan, Key([0; 16])));
    air.uplink = Bursts::new(0.2, 2 * MINUTE, 1);
    let is_spilling = |time: Duration| (14_000..15_000).contains(&(time.as_secs() % 28_800));
    let channels = [spillwatch_wire::Channel { name: "EC", unit: "", scale: 0 }];
    let board = Board::new(1, channels.into(), 2 * SECOND, 3600, move |time| {
        vec![if is_spilling(time) { 2100 } else { 900 } + (time.as_secs().pow(2) % 7) as i16]
    });
    let mut site = site::Site::new(settings, vec![board], 1);
    (site.air, site.broker.withheld) = (Some(air), 0.05);
    site.power_on();
    for link in [site::Link::Up, site::Link::Down, site::Link::Up] {
        site.broker.link = link;
        site.run_for(DAY);
    }

    let mut rig = Rig::with(&register(1, heartbeat_every.unwrap()));
    let uplinks = &site.air.as_ref().unwrap().network.uplinks;
    let frames = uplinks.iter().map(|uplink| (uplink.at, Err(uplink)));
    let mut all =
        Vec::from_iter(frames.chain(site.broker.received.iter().map(|(at, it)| (*at, Ok(it)))));
    all.sort_by_key(|(at, _)| *at);
    for (at, heard) in all {
        rig.pass((timestamp(START_MS) + at).duration_since(rig.now).unsigned_abs());
        match heard {
            Ok(message) => rig.publish(message, false),
            Err(uplink) => rig.frame(&gateway(0), uplink.port.unwrap_or(0), &uplink.payload),
        }
    }

    let sent = BTreeMap::from_iter(site.broker.incidents().map(|it| (it.incident, it)));
    let merged = rig.incidents();
    assert_eq!((sent.len(), merged.len(), rig.skipped().len()), (9, 9, 0), "{merged:#?}");
    for (incident, (id, last)) in merged.iter().zip(&sent) {
        let facts = &incident.facts;
        assert_eq!(
            (facts.gateway_id, facts.phase, incident.began),
            (Some(*id), Phase::Closed, last.onset)
        );
        assert!(incident.arrived.duration_since(last.onset).as_secs() < 600, "{incident:#?}");
        assert!(crate::readings::around(&rig.db, incident).unwrap().1.len() > 800);
    }
    assert!(merged[3..6].iter().all(|it| it.links == [Link::Lorawan, Link::Mqtt]));
    let mut told = rig.told();
    told.retain(|subject| !subject.starts_with("Reminder"));
    assert_eq!(told, ["Spill, not yet named at s0", "Over: Unknown spill at s0"].repeat(9));
}
