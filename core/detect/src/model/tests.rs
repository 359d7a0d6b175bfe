use std::collections::BTreeMap;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::{Evidence, Namer};

fn ladder<'a>(points: &[(usize, &'a [f32])]) -> References {
    let mut ladder: [Vec<&'a [f32]>; RUNGS] = Default::default();
    points.iter().for_each(|&(rung, point)| ladder[rung].push(point));
    References::pack(&ladder)
}

fn parts() -> ModelParts {
    ModelParts {
        channels: vec!["pH".into(), "EC".into()],
        substances: vec!["acid".into(), "salt".into()],
        normalisation: Normalisation::Difference,
        simulated: true,
        method: Method::Neighbours(Neighbours {
            scales: vec![2.0, 1500.0],
            whitening: vec![1.0, 0.0, 0.0, 1.0],
            references: vec![ladder(&[(9, &[-0.8, 0.6])]), ladder(&[(9, &[0.0, 1.0])])],
            limits: vec![-1.0, -1.0],
        }),
    }
}

fn bytes() -> Vec<u8> {
    Model::new(parts()).unwrap().to_bytes()
}

#[test]
fn a_model_reads_back_as_it_was_written() {
    let model = Model::from_bytes(&bytes()).unwrap();
    assert_eq!(model.parts(), &parts());
    assert_eq!(model.substances().collect::<Vec<_>>(), ["acid", "salt"]);
    assert!(model.simulated());
}

#[test]
fn the_id_changes_with_the_contents() {
    let real = Model::new(ModelParts { simulated: false, ..parts() }).unwrap();
    assert_ne!(real.id(), Model::new(parts()).unwrap().id());
}

#[test]
fn each_kind_of_bad_file_has_its_own_error() {
    let mut newer = bytes();
    newer[8] = 2;
    let mut oversize = bytes();
    oversize.resize(Model::MAX_BYTES + 1, 0);
    for (bytes, error) in [
        (Vec::new(), ModelError::NotAModel),
        (b"time,pH,EC\n0,7.1,510\n".to_vec(), ModelError::NotAModel),
        (newer, ModelError::Newer(2)),
        (oversize, ModelError::TooLarge),
    ] {
        assert_eq!(Model::from_bytes(&bytes), Err(error));
    }
}

#[test]
fn a_file_cut_short_or_with_any_bit_flipped_is_damaged() {
    let whole = bytes();
    for place in 12..whole.len() {
        assert_eq!(Model::from_bytes(&whole[..place]), Err(ModelError::Damaged));
        let mut flipped = whole.clone();
        flipped[place] ^= 1 << (place % 8);
        assert_eq!(Model::from_bytes(&flipped), Err(ModelError::Damaged));
    }
}

#[test]
fn a_method_from_a_later_release_is_refused_by_name() {
    let later = BTreeMap::from([("method", BTreeMap::from([("forest", [1, 2, 3])]))]);
    let error = Model::from_bytes(&file::encode(&later)).unwrap_err();
    assert!(matches!(&error, ModelError::Unreadable(cause) if cause.contains("forest")), "{error}");
}

#[test]
fn parts_that_disagree_are_refused_with_the_cause() {
    type Spoil = fn(&mut Vec<String>, &mut Neighbours);
    let cases: [(Spoil, &str); 8] = [
        (|channels, _| channels.clear(), "0 channels"),
        (|channels, _| channels[1] = "PH".into(), "\"PH\" is empty or repeated"),
        (|_, arrays| arrays.scales[0] = 0.0, "scale is not positive"),
        (|_, arrays| arrays.whitening.truncate(3), "\"whitening\" has 3 entries, where 4"),
        (|_, arrays| arrays.limits[1] = f32::NAN, "impossible value NaN"),
        (|_, arrays| arrays.references.truncate(1), "\"references\" has 1 entries, where 2"),
        (|_, arrays| arrays.references[0].rungs.push(3), "\"blocks\" has 16 entries, where 32"),
        (|_, arrays| arrays.references[0].rungs[0] = 16, "not below 16"),
    ];
    for (spoil, cause) in cases {
        let mut parts = parts();
        let Method::Neighbours(arrays) = &mut parts.method else { unreachable!() };
        spoil(&mut parts.channels, arrays);
        let error = Model::from_bytes(&file::encode(&parts)).unwrap_err();
        assert!(
            matches!(&error, ModelError::Inconsistent(text) if text.contains(cause)),
            "{error}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// The checksum is made to match, so that the changes get past it.
    #[test]
    fn any_body_is_refused_or_gives_sound_verdicts_on_any_readings(
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..4),
        samples in prop::collection::vec(prop::array::uniform2(prop::num::f32::ANY), 40),
    ) {
        let mut body = bytes().split_off(16);
        changes.iter().for_each(|(place, byte)| *place.get_mut(&mut body) = *byte);
        let Ok(model) = Model::from_bytes(&file::seal(&body)) else { return Ok(()) };
        let channels = model.channels().to_vec();
        let (namer, mut evidence) = (Namer::fit(Arc::new(model), &channels)?, Evidence::default());
        for sample in samples {
            let verdict = namer.weigh(&mut evidence, &sample, &[0.0; 2], &[0.0; 2]);
            prop_assert!(verdict.is_none_or(|verdict| (0.0..=1.0).contains(&verdict.confidence)));
        }
    }

    #[test]
    fn the_search_finds_the_nearest_ray_on_each_rung(
        rays in prop::collection::vec((0..3usize, 0.1..3.0f32), 1..40),
        length in 0.5..20.0f32,
    ) {
        let points: Vec<_> = rays.iter().map(|(_, angle)| [angle.cos(), angle.sin()]).collect();
        let placed: Vec<_> = rays.iter().zip(&points).map(|(ray, point)| (ray.0, &point[..])).collect();
        for (rung, found) in ladder(&placed).log_distances(&[length, 0.0]).into_iter().enumerate() {
            let angles = rays.iter().filter(|ray| ray.0 == rung).map(|ray| ray.1);
            match angles.reduce(f32::min) {
                Some(angle) => {
                    let distance = length * angle.min(std::f32::consts::FRAC_PI_2).sin();
                    prop_assert!((found - distance.ln()).abs() < 1e-3);
                }
                None => prop_assert_eq!(found, f32::INFINITY),
            }
        }
    }
}
