//! The papers' state machine, as a detector runs it.

use std::sync::Arc;
use std::time::Duration;

use spillwatch_classify::{
    Affine, Choice, Classifier, Novelty, Points, Searchable, Strangeness, Voters,
};

use super::rig::*;
use crate::Cause::Spill;
use crate::published::{Baseline, Published};
use crate::{Condition, Method, Model, ModelParts, Namer, Normalisation, Settings};

const MACHINE: Baseline = Baseline::Machine { window: 25, threshold: 250.0 };

/// The nearest of water and the two substances, unless all are far.
fn parts(baseline: Baseline) -> ModelParts {
    let points = Searchable::new(Points::of(4, [SALT, ACID, [0.0; 4]]));
    let strangeness = Strangeness::Distance { points: points.clone(), count: 1 };
    let classifier = Classifier {
        input: Affine::scaling(&[1.0; 4]),
        novelty: Some(Novelty { strangeness, limit: 4000.0 }),
        choice: Choice::Neighbours(Voters {
            points,
            labels: vec![0, 1, 2],
            count: 1,
            by_distance: false,
        }),
    };
    ModelParts {
        channels: channels(),
        substances: vec!["Road_Salt".into(), "Nitric_Acid".into()],
        normalisation: Normalisation::Difference,
        simulated: true,
        method: Method::Published(Published { baseline, classifier }.into()),
    }
}

pub fn namer(baseline: Baseline) -> Namer {
    Namer::fit(Arc::new(Model::new(parts(baseline)).unwrap()), &channels()).unwrap()
}

fn rig(baseline: Baseline) -> Rig {
    let settings = Settings { rebaseline_after: Duration::from_hours(1), ..Settings::default() };
    let mut rig = Rig::with(SECOND, settings, Some(namer(baseline)));
    rig.water(10 * MINUTE);
    rig
}

#[test]
fn five_samples_past_the_threshold_are_nothing_and_a_sixth_is_a_spill_until_25_are_water() {
    let mut rig = rig(MACHINE);
    rig.hold(5 * SECOND, SALT);
    rig.water(MINUTE);
    rig.expect([]);
    let dose = rig.hold(6 * SECOND, SALT);
    rig.water(MINUTE);
    let [spill] = rig.expect([Spill]);
    let rows = [spill.onset, spill.alarm, spill.end.unwrap()].map(|mark| mark.row - dose.start);
    assert_eq!((rows, spill.substance()), ([0, 5, 30], Some("Road_Salt")));
}

#[test]
fn an_incident_takes_the_name_of_most_samples_and_the_far_are_unknown() {
    let mut rig = rig(MACHINE);
    rig.hold(25 * SECOND, SALT);
    rig.hold(80 * SECOND, ACID);
    rig.water(5 * MINUTE);
    rig.hold(MINUTE, SALT.map(|effect| -effect));
    let [known, strange] = rig.expect([Spill, Spill]);
    assert_eq!(known.substance(), Some("Nitric_Acid"));
    assert_eq!(known.verdict.unwrap().runner_up.as_deref(), Some("Road_Salt"));
    assert_eq!(strange.verdict.unwrap().substance, None);
}

#[test]
fn the_old_average_sinks_into_a_long_spill_and_the_machine_does_not() {
    for (baseline, is_open) in [(MACHINE, true), (Baseline::Fixed { window: 1000 }, false)] {
        let mut rig = rig(baseline);
        rig.hold(30 * MINUTE, SALT);
        assert_eq!(rig.expect([Spill])[0].end.is_none(), is_open);
    }
}

#[test]
fn water_that_has_changed_for_good_becomes_the_baseline() {
    let mut rig = rig(MACHINE);
    rig.hold(2 * HOUR, SALT);
    assert!(rig.expect([Spill])[0].end.is_some());
    assert_eq!(
        (rig.notice_codes(), rig.detector.condition()),
        (vec!["rebaselined"], Condition::Watching)
    );
}

#[test]
fn maintenance_ends_a_spill_and_raises_none() {
    let mut rig = rig(MACHINE);
    rig.hold(MINUTE, SALT);
    rig.maintenance = true;
    let cleaning = rig.hold(MINUTE, ACID);
    rig.maintenance = false;
    rig.water(5 * MINUTE);
    assert_ends_in(&rig.expect([Spill])[0], cleaning);
}

#[test]
fn a_change_of_method_closes_what_is_open_and_the_next_spill_is_found() {
    let (machine, default) = (Some(namer(MACHINE)), Some(super::names::namer()));
    for (before, after) in [(&machine, &default), (&default, &machine), (&machine, &None)] {
        let mut rig = Rig::with(SECOND, Settings::default(), before.clone());
        rig.water(HOUR);
        rig.hold(MINUTE, SALT);
        rig.namer = after.clone();
        rig.restart();
        rig.water(HOUR);
        rig.hold(MINUTE, ACID);
        let [first, second] = rig.expect([Spill, Spill]);
        assert!(first.end.is_some() && second.end.is_none() && second.number > first.number);
    }
}

#[test]
fn a_model_whose_parts_do_not_fit_is_refused() {
    let mut short = parts(MACHINE);
    short.substances.pop();
    let mut narrow = parts(MACHINE);
    narrow.channels.pop();
    let blind = parts(Baseline::Machine { window: 25, threshold: f32::NAN });
    assert!([short, narrow, blind].into_iter().all(|parts| Model::new(parts).is_err()));
}
