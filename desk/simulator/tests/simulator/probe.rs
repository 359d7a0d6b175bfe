use std::time::Duration;

use spillwatch_recordings::{Options, Reader};
use spillwatch_simulator::{Dose, Probe, SUBSTANCES, Source, Substance, write_campaign};

use crate::readings;

const GOLD_78_KHZ: usize = 1;
const GOLD_IN_PHASE: usize = 4;

/// A dose from row 100 to row 700.
fn dose(name: &str, strength: f32) -> Dose {
    let (at, lasts) = (Duration::from_secs(160), Duration::from_secs(960));
    Dose { substance: Substance::named(name).unwrap(), at, lasts, strength }
}

/// Each reading over that of the same probe left undosed, less one.
fn change(dose: Dose) -> Vec<Vec<f32>> {
    let [dosed, plain] =
        [vec![dose], vec![]].map(|doses| readings(&mut Probe::new(7, doses), 1500));
    let rows = dosed.iter().zip(&plain);
    rows.map(|(dosed, plain)| dosed.iter().zip(plain).map(|(a, b)| a / b - 1.0).collect()).collect()
}

#[test]
fn a_seed_repeats_its_probe_and_another_seed_is_another_probe() {
    let [first, again, other] = [1, 1, 2].map(|seed| readings(&mut Probe::new(seed, vec![]), 50));
    assert_eq!(first, again);
    assert!(first[0].iter().zip(&other[0]).any(|(a, b)| (a / b - 1.0).abs() > 0.03));
}

#[test]
fn in_phase_counts_are_positive_and_quadrature_counts_negative() {
    let mut probe = Probe::new(3, vec![]);
    let row = readings(&mut probe, 1).remove(0);
    for (channel, reading) in probe.channels().iter().zip(row) {
        let sign = if channel.name.ends_with("QUADRATURE") { -1.0 } else { 1.0 };
        assert!((500.0..15_000.0).contains(&(sign * reading)), "{}: {reading}", channel.name);
    }
}

#[test]
fn a_dose_starts_on_time_mixes_in_and_washes_out() {
    let change = change(dose("sodium chloride", 1.0));
    assert!(change[..=100].iter().flatten().all(|&share| share == 0.0));
    let salt = |row: usize| change[row][GOLD_78_KHZ];
    assert!(0.0 < salt(101) && salt(101) < salt(130) && salt(130) < salt(700));
    // 65 mS/m on top of 80 cuts 500 ohms to 276, in series with a track of 150.
    assert!((salt(700) - (650.0 / 426.0 - 1.0)).abs() < 0.06, "{}", salt(700));
    assert!(change[1499].iter().all(|share| share.abs() < 0.002));
}

#[test]
fn a_surfactant_shows_at_200_hz_far_more_than_at_78_khz() {
    let plateau = &change(dose("nelsen", 1.0))[700];
    assert!(plateau[GOLD_IN_PHASE] < -0.3 && plateau[GOLD_78_KHZ].abs() < 0.08, "{plateau:?}");
}

#[test]
fn twice_the_usual_dose_of_anything_stays_in_range() {
    for (seed, substance) in (0..).zip(&SUBSTANCES) {
        let rows = readings(&mut Probe::new(seed, vec![dose(substance.name, 2.0)]), 700);
        assert!(rows.iter().flatten().all(|count| count.abs() < 32_000.0), "{}", substance.name);
    }
}

#[test]
fn a_wrong_name_is_answered_with_the_right_ones() {
    assert_eq!(Substance::named(" Sulphuric acid").unwrap().name, "SULPHURIC_ACID");
    let message = Substance::named("custard").unwrap_err().to_string();
    assert!(message.contains("custard") && SUBSTANCES.iter().all(|s| message.contains(s.name)));
}

#[test]
fn a_campaign_reads_back_as_labelled_simulated_runs_that_are_dosed_at_row_600() {
    let folder = tempfile::tempdir().unwrap();
    let acid = Substance::named("SULPHURIC_ACID").unwrap();
    let paths = write_campaign(&folder.path().join("runs"), &[acid], 2, 1).unwrap();
    let runs = paths.iter().map(|path| {
        let mut reader = Reader::open(path, &Options::default()).unwrap();
        assert_eq!(reader.channels()[GOLD_78_KHZ], "OFFCHIP_GOLD_78kHz_IN-PHASE");
        let mut gold = Vec::new();
        while let Some(row) = reader.next_row().unwrap() {
            assert_eq!((row.label, row.simulated), (Some("SULPHURIC_ACID"), true));
            assert_eq!(row.clock_ms, row.number * 1600);
            gold.push(row.readings[GOLD_78_KHZ]);
        }
        assert_eq!(gold.len(), 1600);
        assert!(gold[600] < gold[0] * 1.02 && gold[610] > gold[0] * 1.1);
        gold[0]
    });
    assert!(matches!(runs.collect::<Vec<_>>()[..], [one, other] if one != other));
}
