//! Any sample may be the last before a power cut.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::names::namer;
use super::rig::*;
use crate::published::Baseline;
use crate::{Detector, Limit, Namer, Sample, Settings};

#[derive(Clone, Copy, Debug)]
enum Scene {
    Water,
    Rise(Readings),
    Hold(Readings),
    Pinned(usize, f32),
    Dry,
    Gap,
    Maintenance,
}

fn scenes() -> impl Strategy<Value = Vec<(Scene, u64)>> {
    let substance = || prop_oneof![Just(SALT), Just(ACID), prop::array::uniform(-500.0_f32..500.0)];
    let value = prop_oneof![
        Just(0.0),
        Just(f32::NAN),
        Just(f32::INFINITY),
        Just(9e14),
        prop::num::f32::ANY
    ];
    let scene = prop_oneof![
        3 => Just(Scene::Water),
        2 => substance().prop_map(Scene::Rise),
        2 => substance().prop_map(Scene::Hold),
        2 => (0..4_usize, value).prop_map(|(place, value)| Scene::Pinned(place, value)),
        1 => Just(Scene::Dry),
        1 => Just(Scene::Gap),
        1 => Just(Scene::Maintenance),
    ];
    prop::collection::vec((scene, 1..120_u64), 4..14)
}

fn act(namer: Namer, period: u64, scenes: &[(Scene, u64)], restart_every: u64) -> Rig {
    let settings = Settings {
        rebaseline_after: Duration::from_millis(150 * period),
        harmless: vec!["road_salt".into()],
        limits: vec![Limit { channel: "a".into(), below: Some(800.0), above: Some(1500.0) }],
        ..Settings::default()
    };
    let mut rig = Rig::with(period, settings, Some(namer));
    for &(scene, samples) in [(Scene::Water, 60)].iter().chain(scenes) {
        rig.maintenance = matches!(scene, Scene::Maintenance);
        for done in 0..samples {
            rig.play(period, |_, readings| match scene {
                Scene::Rise(substance) => add(readings, substance, done as f32 / samples as f32),
                Scene::Hold(substance) => add(readings, substance, 1.0),
                Scene::Pinned(place, value) => readings[place] = value,
                Scene::Dry => add(readings, LEVELS, -0.98),
                Scene::Water | Scene::Gap | Scene::Maintenance => {}
            });
            if rig.row.is_multiple_of(restart_every) {
                rig.restart();
            }
        }
        rig.clock_ms += if matches!(scene, Scene::Gap) { samples * MINUTE } else { 0 };
    }
    rig
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn restarting_at_any_sample_changes_no_finding(
        period in prop::sample::select(&PERIODS[..]),
        scenes in scenes(),
        every in 1..4_u64,
    ) {
        let machine = Baseline::Machine { window: 16, threshold: 250.0 };
        for namer in [namer(), super::published::namer(machine)] {
            let [steady, restarted] = [u64::MAX, every].map(|it| act(namer.clone(), period, &scenes, it));
            prop_assert_eq!(&steady.findings, &restarted.findings);
            prop_assert_eq!(steady.incidents(), restarted.incidents());
        }
    }

    #[test]
    fn whatever_has_happened_rows_are_in_order_and_a_later_spill_is_caught(
        period in prop::sample::select(&PERIODS[..]),
        scenes in scenes(),
    ) {
        let mut rig = act(namer(), period, &scenes, u64::MAX);
        rig.maintenance = false;
        rig.water(2000 * period);
        let spill = rig.hold(3 * period, SALT.map(|effect| 10.0 * effect));
        let incidents = rig.incidents();
        let caught = |i: &crate::Incident| i.cause == crate::Cause::Spill && spill.contains(&i.alarm.row);
        prop_assert!(incidents.iter().any(caught), "{incidents:#?}");
        for incident in incidents {
            let marks = [Some(incident.onset), Some(incident.alarm), incident.named, incident.end];
            prop_assert!(marks.iter().flatten().is_sorted_by_key(|mark| mark.row));
            prop_assert!(incident.peak_strength.is_finite());
        }
    }
}

#[test]
fn the_state_of_ten_channels_in_a_spill_fits_in_three_and_a_half_kilobytes() {
    let channels: Vec<String> = (0..10).map(|place| format!("channel {place}")).collect();
    let mut detector = Detector::new(&channels, &Settings::default(), None);
    for row in 0..3000_u64 {
        let dose = if row < 2900 { 0.0 } else { 5000.0 };
        let readings: [f32; 10] =
            std::array::from_fn(|place| 1000.0 + dose + (row as f32 * (1.0 + place as f32)).sin());
        let (row, clock_ms) = (row + 20_000_000, row * MINUTE + 400 * DAY);
        detector.observe(
            Sample { row, clock_ms, readings: &readings, maintenance: false },
            &mut Vec::new(),
        );
    }
    assert_eq!(detector.open_incidents().len(), 1);
    let (_, bytes) = stored(&detector);
    assert!(bytes <= 3500, "{bytes} bytes");
}
