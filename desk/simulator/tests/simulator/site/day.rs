use std::sync::Arc;

use spillwatch_detect::Model;
use spillwatch_learn::{Plan, load_runs, train};

use spillwatch_simulator::{Dose, Probe, Substance, write_campaign};

use super::*;

fn model() -> Arc<Model> {
    let folder = tempfile::tempdir().unwrap();
    let substances =
        ["AMMONIA", "SULPHURIC_ACID", "NELSEN"].map(|name| Substance::named(name).unwrap());
    let runs = write_campaign(folder.path(), &substances, 5, 1).unwrap();
    Arc::new(train(&load_runs(&runs, &Plan::default()).unwrap()).unwrap().model)
}

fn probe(seed: u32, substance: &str, hour: u32) -> Board {
    let dose = Dose {
        substance: Substance::named(substance).unwrap(),
        at: hour * HOUR,
        lasts: 15 * MINUTE,
        strength: 1.0,
    };
    Board::with_probe(seed, Probe::new(seed.into(), vec![dose]), 4500)
}

#[test]
fn a_day_with_an_outage_and_a_power_cut_names_every_spill_and_keeps_every_sample() {
    let mut settings = settings(&["a", "b", "c"]);
    let model = model();
    settings.nodes.iter_mut().for_each(|node| node.model = Some(Ok(model.clone())));
    let boards = vec![
        probe(1, "AMMONIA", 3),
        probe(2, "SULPHURIC_ACID", 9),
        probe(4, "HYDROGEN_PEROXIDE", 16),
    ];
    let mut site = Site::new(settings, boards, 1);
    site.power_on();
    site.run_for(8 * HOUR);
    site.broker.link = Link::Down;
    site.run_for(4 * HOUR);
    site.broker.link = Link::Up;
    site.run_for(4 * HOUR + 5 * MINUTE);
    site.cut_power();
    site.run_for(HOUR);
    site.power_on();
    site.run_for(7 * HOUR);

    let outcomes = outcomes(&site);
    let verdicts: Vec<_> =
        outcomes.iter().map(|it| (it.node.as_str(), it.substance.as_deref().unwrap())).collect();
    assert_eq!(verdicts, [("a", "AMMONIA"), ("b", "SULPHURIC_ACID"), ("c", "unknown")]);
    assert_eq!(phases(&site), [Phase::Closed; 3]);
    for (incident, hour) in outcomes.iter().zip([3, 9, 16]) {
        let late_s = (incident.alarm.as_millisecond() - START_MS) / 1000 - hour * 3600;
        assert!((0..120).contains(&late_s), "the alarm came {late_s} s after the dose");
        assert!(incident.simulated, "the model was trained on simulated runs");
    }
    for (board, node) in ["a", "b", "c"].into_iter().enumerate() {
        assert_all_stored(&mut site, board, node);
    }
    assert_eq!(notices(&site), [""; 0]);
    assert_eq!(site.health().backlog, Backlog::default());
}

#[test]
fn an_alert_leaves_at_the_sample_that_raises_it() {
    let mut site = site(&[HOUR..2 * HOUR]);
    site.run_for(HOUR + MINUTE);
    let (arrived, message) =
        site.broker.received.iter().find(|(_, it)| matches!(it.body, Body::Incident(_))).unwrap();
    let Body::Incident(incident) = &message.body else { unreachable!() };
    assert_eq!(incident.alarm.as_millisecond(), START_MS + arrived.as_millis() as i64);
    assert_eq!(message.topic("spillwatch"), "spillwatch/test/incident");
    assert_eq!(site.health().open_incidents[0].incident, incident.incident);
}

#[test]
fn every_minute_is_summed_up_once_across_an_outage() {
    let mut site = site(&[]);
    site.run_for(HOUR);
    site.broker.link = Link::Down;
    site.run_for(5 * HOUR);
    site.broker.link = Link::Up;
    site.run_for(HOUR);
    flush(&mut site);
    let minutes = minutes_sent(&site);
    assert_eq!(minutes.len(), 7 * 60);
    for ((minute, taken), index) in minutes.iter().zip(site.boards[0].taken.chunks(30)).zip(0..) {
        let counts = || taken.iter().map(|sample| f64::from(sample.counts[1]));
        assert_eq!((minute.time.as_millisecond(), minute.samples), (START_MS + index * 60_000, 30));
        assert_eq!(minute.min[1].map(f64::from), counts().reduce(f64::min));
        assert_eq!(minute.max[1].map(f64::from), counts().reduce(f64::max));
        assert_eq!(minute.mean[1], Some((counts().sum::<f64>() / 30.0) as f32));
    }
}

#[test]
fn only_the_samples_around_an_incident_are_sent_at_full_rate() {
    let mut site = site(&[HOUR..HOUR + 20 * MINUTE]);
    site.run_for(3 * HOUR);
    let incident = &outcomes(&site)[0];
    let row = |time: jiff::Timestamp| ((time.as_millisecond() - START_MS) / 2000) as u32;
    let around = row(incident.onset) - 300..row(incident.end.unwrap()) + 100;
    assert_eq!(sequences_sent(&site, true), Vec::from_iter(around));
    assert_eq!(sequences_sent(&site, false), [0; 0]);
}

#[test]
fn every_sample_is_sent_when_that_is_asked_for() {
    let mut settings = settings(&["inlet"]);
    settings.uplink.as_mut().unwrap().all_samples = true;
    let mut site = Site::new(settings, vec![board(1, |_| false)], 1);
    site.power_on();
    site.broker.link = Link::Down;
    site.run_for(HOUR);
    site.broker.link = Link::Up;
    site.run_for(HOUR);
    flush(&mut site);
    assert_eq!(sequences_sent(&site, false), Vec::from_iter(0..site.boards[0].taken.len() as u32));
}

#[test]
fn with_no_uplink_only_incidents_are_queued_and_they_outlive_the_table() {
    let settings = Settings { uplink: None, ..settings(&["inlet"]) };
    let mut site = Site::new(settings, vec![board(1, during(&[HOUR..HOUR + 20 * MINUTE]))], 1);
    site.power_on();
    site.run_for(HOUR + MINUTE);
    let id = site.health().open_incidents[0].incident;
    site.run_for(HOUR);
    site.disk.contents().table.clear();
    restart(&mut site);
    assert_eq!(site.ask(|engine, _| engine.incident(id)).unwrap().message.phase, Phase::Closed);
    assert_eq!(
        (site.health().backlog, site.broker.received.len()),
        (Backlog { incidents: 2, others: 0 }, 0)
    );
}

#[test]
fn a_model_for_other_channels_is_refused_by_name_and_spills_are_still_found() {
    let mut settings = settings(&["inlet"]);
    settings.nodes[0].model = Some(Ok(model()));
    let mut site = Site::new(settings, vec![board(1, during(&[HOUR..2 * HOUR]))], 1);
    site.power_on();
    site.run_for(3 * HOUR);
    assert_eq!(notices(&site), ["model_refused"]);
    assert!(
        site.health().nodes[0]
            .model_refused
            .as_ref()
            .unwrap()
            .contains("OFFCHIP_GOLD_200Hz_QUADRATURE")
    );
    let incident = &outcomes(&site)[0];
    assert_eq!(
        (incident.substance.as_deref(), incident.phase, &incident.model),
        (Some("unknown"), Phase::Closed, &None)
    );
}

#[test]
fn sixteen_nodes_each_keep_their_own_baseline() {
    let names: Vec<String> = (0..16).map(|index| format!("n{index}")).collect();
    let boards = (0..16).map(|id| board(id, move |time| id == 7 && time > 30 * MINUTE));
    let mut site =
        Site::new(settings(&Vec::from_iter(names.iter().map(String::as_str))), boards.collect(), 1);
    site.power_on();
    site.run_for(HOUR);
    assert_eq!(Vec::from_iter(outcomes(&site).into_iter().map(|incident| incident.node)), ["n7"]);
}

#[test]
fn maintenance_raises_nothing_flags_its_samples_and_ends_by_itself_across_a_restart() {
    let mut site = site(&[65 * MINUTE..80 * MINUTE, 3 * HOUR..4 * HOUR]);
    site.run_for(HOUR + SECOND);
    site.ask(|engine, now| engine.set_maintenance(now, None, 30 * MINUTE));
    site.run_for(10 * MINUTE);
    restart(&mut site);
    assert_eq!(site.health().nodes[0].condition.as_deref(), Some("maintenance"));
    site.run_for(100 * MINUTE);
    assert_eq!(phases(&site), []);
    let flagged = stored(&site, "inlet").into_iter().filter(|sample| sample.origin.maintenance);
    assert_eq!(Vec::from_iter(flagged.map(|sample| sample.sequence)), Vec::from_iter(1801..2701));
    site.run_for(20 * MINUTE);
    assert_eq!(phases(&site), [Phase::Raised]);
}
