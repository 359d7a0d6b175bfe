//! The auto-sampler.

use std::sync::Arc;

use spillwatch_engine::SamplerSettings;
use spillwatch_learn::{Plan, load_runs, train};
use spillwatch_simulator::{Dose, Probe, Substance, write_campaign};

use super::sleeping::{asleep, visit};
use super::*;

const SAMPLER: SamplerSettings = SamplerSettings {
    wait: Duration::from_mins(3),
    pulse: SECOND,
    cool_down: Duration::from_mins(90),
    bottles: 3,
};

fn minutes(times: &[Duration]) -> Vec<u64> {
    times.iter().map(|time| time.as_secs() / 60).collect()
}

#[test]
fn offline_and_asleep_it_keeps_to_its_wait_its_cool_down_and_its_bottles() {
    let mut site = Site::new(settings(&["inlet"]), vec![board(1, every(HOUR))], 1);
    (site.settings.power.sampler, site.broker.link) = (Some(SAMPLER), Link::Down);
    let mut site = asleep(site);
    site.run_for(9 * HOUR + 30 * MINUTE);
    assert_eq!(minutes(&site.supply.bottles), [63, 183, 303]);
    site.broker.link = Link::Up;
    visit(&mut site);
    assert_eq!(site.health().power.bottles_left, Some(0));
    assert!(site.broker.notices().any(|it| it.text.ends_with("all are used.")));
    site.ask(|engine, now| engine.swap_bottles(now)).unwrap();
    site.run_for(3 * HOUR);
    assert!(site.supply.bottles.len() > 3);
}

#[test]
fn a_harmless_name_in_time_gets_no_bottle_and_the_gateway_stays_up_for_the_name() {
    let (folder, named) = (
        tempfile::tempdir().unwrap(),
        ["NELSEN", "AMMONIA"].map(|it| Substance::named(it).unwrap()),
    );
    let runs = write_campaign(folder.path(), &named, 5, 1).unwrap();
    let model = train(&load_runs(&runs, &Plan::default()).unwrap()).unwrap().model;
    let dose = |(substance, hours)| Dose {
        substance,
        at: hours * HOUR + 30 * MINUTE,
        lasts: 15 * MINUTE,
        strength: 1.0,
    };
    let probe = Probe::new(1, named.into_iter().zip([1, 5]).map(dose).collect());
    let mut site = Site::new(settings(&["inlet"]), vec![Board::with_probe(1, probe, 4500)], 1);
    site.settings.power.sampler = Some(SAMPLER);
    site.settings.nodes[0].model = Some(Ok(Arc::new(model)));
    site.settings.nodes[0].detection.harmless = vec!["nelsen".into()];
    let mut site = asleep(site);
    site.run_for(HOUR + 23 * MINUTE);
    assert_eq!(outcomes(&site)[0].substance.as_deref(), Some("NELSEN"));
    site.run_for(5 * HOUR);
    assert_eq!(minutes(&site.supply.bottles), [333]);
}

#[test]
fn a_spill_that_is_long_gone_when_it_is_found_gets_no_bottle() {
    let mut site = site(&[HOUR..HOUR + 10 * MINUTE]);
    site.settings.power.sampler = Some(SAMPLER);
    site.run_for(50 * MINUTE);
    site.cut_power();
    site.run_for(HOUR);
    site.power_on();
    site.run_for(HOUR);
    assert_eq!((phases(&site), &site.supply.bottles), (vec![Phase::Closed], &vec![]));
}
