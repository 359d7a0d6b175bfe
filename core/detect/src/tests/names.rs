//! What incidents make of the namer's verdicts.

use std::array;
use std::sync::Arc;

use super::rig::*;
use crate::Cause::Spill;
use crate::neighbours::{Neighbours, References};
use crate::{Incident, Method, Model, ModelParts, Namer, Normalisation, Phase, Settings};

/// A model in which `SALT` and `ACID` each keep one direction all the way up.
pub fn namer() -> Namer {
    let scales = NOISE.map(|noise| 200.0 * noise);
    let references = |substance: Readings| {
        let scaled: Readings = array::from_fn(|place| substance[place] / scales[place]);
        let length = scaled.iter().map(|value| value * value).sum::<f32>().sqrt();
        let direction = scaled.map(|value| value / length);
        References::pack(&array::from_fn(|_| vec![&direction[..]]))
    };
    let model = Model::new(ModelParts {
        channels: channels(),
        substances: vec!["Road_Salt".into(), "Nitric_Acid".into()],
        normalisation: Normalisation::Difference,
        simulated: true,
        method: Method::Neighbours(Neighbours {
            scales: scales.into(),
            whitening: (0..16).map(|entry| f32::from(entry / 4 == entry % 4)).collect(),
            references: [SALT, ACID].map(references).into(),
            limits: vec![0.2_f32.ln(); 2],
        }),
    });
    Namer::fit(Arc::new(model.unwrap()), &channels()).unwrap()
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
