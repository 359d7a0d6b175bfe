//! What incidents make of the namer's verdicts.

use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use spillwatch_learn::{Plan, load_runs, train};

use super::rig::*;
use crate::Cause::Spill;
use crate::{Incident, Model, Namer, Phase, Settings};

/// A model of `SALT` and `ACID`, trained on simulated runs.
pub fn namer() -> Namer {
    static NAMER: LazyLock<Namer> = LazyLock::new(|| {
        let folder = tempfile::tempdir().unwrap();
        let mut random = StdRng::seed_from_u64(1);
        for (label, substance) in [("Road_Salt", SALT), ("Nitric_Acid", ACID)] {
            for run in 0..8 {
                let substance = substance.map(|effect| effect + random.random_range(-100.0..100.0));
                let mut text = channels().join(",") + ",class\n";
                for row in 0..200 {
                    let mut readings = NOISE.map(|noise| noise * random.random_range(-1.7..1.7));
                    add(&mut readings, substance, (row as f32 / 150.0).min(1.0));
                    writeln!(text, "{},{label}", readings.map(|r| r.to_string()).join(","))
                        .unwrap();
                }
                std::fs::write(folder.path().join(format!("{label}_{run}.csv")), text).unwrap();
            }
        }
        let plan = Plan { relative: true, ..Plan::default() };
        let trained = train(&load_runs(&[folder.path().into()], &plan).unwrap()).unwrap();
        let model = Model::from_bytes(&trained.model.to_bytes()).unwrap();
        Namer::fit(Arc::new(model), &channels()).unwrap()
    });
    NAMER.clone()
}

fn naming_rig(harmless: &[&str]) -> Rig {
    let harmless = harmless.iter().map(|label| label.to_string()).collect();
    let mut rig = Rig::with(1600, Settings { harmless, ..Settings::default() }, Some(namer()));
    rig.water(HOUR);
    rig
}

fn spill(rig: &mut Rig, substance: Readings) {
    rig.rise(4 * MINUTE, substance);
    rig.hold(10 * MINUTE, substance);
    rig.wash_out(10 * MINUTE, substance);
    rig.water(20 * MINUTE);
}

#[test]
fn a_spill_is_raised_without_a_name_then_named_then_closed_under_one_number() {
    let mut rig = naming_rig(&[]);
    spill(&mut rig, SALT);
    let [closed] = rig.expect([Spill]);
    let named = rig.reported(Phase::Named).pop().unwrap();
    assert_eq!(rig.reported(Phase::Raised)[0].verdict, None);
    assert_eq!((named.number, named.named), (closed.number, closed.named));
    assert_eq!([named.substance(), closed.substance()], [Some("Road_Salt"); 2]);
    assert_eq!(closed.model, Some(namer().model().id()));
    assert!(!closed.harmless && !closed.after_acid);
}

#[test]
fn a_slow_spill_in_drifting_water_is_named() {
    let mut rig = Rig::with(1600, Settings::default(), Some(namer()));
    rig.cycle = 20.0;
    rig.water(DAY);
    rig.rise(30 * MINUTE, ACID.map(|effect| 0.5 * effect));
    assert_eq!(rig.expect([Spill])[0].substance(), Some("Nitric_Acid"));
}

#[test]
fn a_small_spill_on_top_of_a_harmless_one_is_caught_and_named_from_where_it_started() {
    let mut rig = naming_rig(&["ROAD_SALT"]);
    let storm = SALT.map(|effect| 4.0 * effect);
    rig.rise(4 * MINUTE, storm);
    rig.hold(HOUR, storm);
    rig.play(4 * MINUTE, |share, readings| {
        add(readings, storm, 1.0);
        add(readings, ACID, 0.5 * share);
    });
    let [below, above] = rig.expect([Spill, Spill]);
    assert_eq!((below.substance(), below.harmless), (Some("Road_Salt"), true));
    assert_eq!((above.substance(), above.harmless), (Some("Nitric_Acid"), false));
}

#[test]
fn a_spill_on_a_harmless_one_that_is_still_rising_is_caught() {
    let mut rig = naming_rig(&["road_salt"]);
    rig.rise(20 * MINUTE, SALT);
    let second = rig.play(MINUTE, |share, readings| {
        add(readings, SALT, 1.0 + share / 20.0);
        add(readings, ACID, 1.0);
    });
    let [below, above] = rig.expect([Spill, Spill]);
    assert_eq!((below.harmless, above.harmless, above.alarm.row), (true, false, second.start + 2));
}

#[test]
fn names_are_less_sure_for_some_hours_after_an_acid() {
    let mut rig = naming_rig(&[]);
    spill(&mut rig, ACID);
    spill(&mut rig, SALT);
    rig.water(6 * HOUR);
    spill(&mut rig, SALT);
    let incidents = rig.expect([Spill; 3]);
    assert_eq!(incidents.each_ref().map(|incident| incident.after_acid), [false, true, false]);
    let confidence = |incident: &Incident| incident.verdict.as_ref().unwrap().confidence;
    assert!(confidence(&incidents[1]) < 0.8 * confidence(&incidents[2]));
}
