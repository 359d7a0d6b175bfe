use super::bench::*;
use crate::{Error, Plan, Run, Runs, Warning, load_runs};

fn labels(runs: &Runs) -> Vec<&str> {
    runs.runs.iter().filter(|run| !run.background).map(|run| run.label.as_str()).collect()
}

#[track_caller]
fn assert_rests_at(run: &Run, level: Row) {
    for channel in 0..4 {
        let error = (run.resting[channel] - level[channel]) / NOISE[channel];
        assert!(error.abs() < 2.5, "{} is out by {error} in {:?}", CHANNELS[channel], run.path);
    }
}

#[test]
fn labels_come_from_a_column_a_file_or_a_folder_and_are_one_however_spelt() {
    let mut bench = Bench::new();
    for name in
        ["SEA_SALT_3.csv", "SEA_SALT_4.csv", "sea salt run 2.csv", "acid/run1.csv", "acid/run2.csv"]
    {
        let rows = bench.raw_run(SALT, 40);
        bench.save(name, &rows);
    }
    let rows = bench.raw_run(LYE, 40);
    bench.save_labelled("acid/acid_9.csv", &[("Lye", &rows)]);
    bench.write("README.txt", "Dosed on Monday.");
    bench.write(".trash/old.csv", "junk");
    assert_eq!(
        labels(&bench.load().unwrap()),
        ["acid", "acid", "Lye", "SEA_SALT", "SEA_SALT", "SEA_SALT"]
    );
}

#[test]
fn the_dose_is_found_after_a_warm_up_of_any_length_and_at_any_pace() {
    for (warm_up, rise) in [(600, 250), (10, 100), (5000, 1), (300, 1500), (40, 20)] {
        let mut bench = Bench::new();
        let rows = [bench.water(warm_up), bench.dose(ACID, 1.0, rise)].concat();
        bench.save("acid.csv", &rows);
        let run = &bench.load().unwrap().runs[0];
        assert_rests_at(run, LEVEL);
        let onset = rows.len() - run.deviations.len();
        assert!(onset.abs_diff(warm_up) <= 1 + rise / 50, "{onset} after {warm_up} rows");
    }
}

#[test]
fn a_warm_up_that_settles_and_spikes_gives_the_level_just_before_the_dose() {
    let mut bench = Bench::new();
    let mut rows = bench.raw_run(SALT, 600);
    for (age, row) in rows.iter_mut().enumerate() {
        row[1] += 250.0 * (-(age as f32) / 60.0).exp();
    }
    rows[300][0] = 30000.0;
    bench.save("salt.csv", &rows);
    assert_rests_at(&bench.load().unwrap().runs[0], LEVEL);
}

#[test]
fn the_slow_start_of_a_steep_rise_is_not_taken_for_a_drifting_warm_up() {
    let mut bench = Bench::new();
    let mut rows = bench.water(300);
    for (age, row) in rows.iter_mut().skip(30).enumerate() {
        let dose = (age as f32 / 800.0).max((age as f32 - 110.0) / 80.0).min(1.0);
        row.iter_mut().zip(ACID.line).for_each(|(reading, effect)| *reading += 4.0 * dose * effect);
    }
    bench.save("acid.csv", &rows);
    assert_rests_at(&bench.load().unwrap().runs[0], LEVEL);
}

#[test]
fn the_rows_before_a_label_are_its_warm_up_whatever_they_are_called() {
    for before in ["", "background", "tap"] {
        let mut bench = Bench::new();
        let (water, dose) = (bench.water(80), bench.dose(ACID, 1.0, 100));
        bench.save_labelled("log.csv", &[(before, &water), ("acid", &dose)]);
        let runs = bench.load().unwrap();
        assert_eq!(labels(&runs), ["acid"]);
        assert_rests_at(&runs.runs[0], LEVEL);
        assert_eq!(runs.runs[0].deviations.len(), dose.len());
    }
}

#[test]
fn a_label_that_was_set_early_or_late_gives_the_same_dose() {
    for label in [100, 410, 460, 530] {
        let mut bench = Bench::new();
        let rows = bench.raw_run(ACID, 400);
        let washed = [bench.wash_out(rows[550]), rows].concat();
        let (before, dose) = washed.split_at(199 + label);
        bench.save_labelled("log.csv", &[("", before), ("acid", dose)]);
        let run = &bench.load().unwrap().runs[0];
        assert_rests_at(run, LEVEL);
        assert!(run.deviations.len().abs_diff(160) <= 3, "labelled from row {label}");
    }
}

#[test]
fn drift_between_an_early_label_and_the_dose_is_not_part_of_the_dose() {
    let mut bench = Bench::new();
    let mut rows = bench.raw_run(SOLVENT, 2000);
    for (age, row) in rows.iter_mut().enumerate() {
        row[1] -= 0.1 * age.min(2000) as f32;
    }
    bench.save_labelled("log.csv", &[("", &rows[..100]), ("solvent", &rows[100..])]);
    assert!(bench.load().unwrap().runs[0].deviations.len().abs_diff(160) <= 3);
}

#[test]
fn a_label_on_time_leaves_out_the_drift_and_the_disturbance_before_it() {
    for disturbed in [false, true] {
        let mut bench = Bench::new();
        let mut rows = bench.water(400);
        if disturbed {
            rows.extend(bench.dose(ACID, 3.0, 10));
        }
        rows.extend(bench.water(100));
        let label = rows.len();
        rows.extend(bench.dose(ACID, 1.0, 20));
        for (age, row) in rows.iter_mut().enumerate().skip(300) {
            row[1] += (age - 300) as f32;
        }
        bench.save_labelled("log.csv", &[("", &rows[..label]), ("acid", &rows[label..])]);
        assert_eq!(bench.load().unwrap().runs[0].deviations.len(), 80);
    }
}

#[test]
fn a_label_on_time_leaves_out_the_daily_cycle_before_it() {
    for label in [600, 618, 636, 654] {
        let mut bench = Bench::new();
        let mut rows = [bench.water(label), bench.dose(SOLVENT, 1.0, 15)].concat();
        for (age, row) in rows.iter_mut().enumerate() {
            row[0] += 60.0 * (std::f32::consts::TAU * age as f32 / 72.0).sin();
        }
        bench.save_labelled("log.csv", &[("", &rows[..label]), ("solvent", &rows[label..])]);
        assert_eq!(bench.load().unwrap().runs[0].deviations.len(), 75, "from row {label}");
    }
}

#[test]
fn one_log_may_hold_several_doses() {
    let mut bench = Bench::new();
    let (first, acid) = (bench.water(50), bench.dose(ACID, 1.0, 100));
    let (between, salt) = (bench.wash_out(acid[150]), bench.raw_run(SALT, 90));
    bench.save_labelled(
        "log.csv",
        &[("", &first), ("acid", &acid), ("", &between), ("salt", &salt)],
    );
    let runs = bench.load().unwrap();
    assert_eq!(labels(&runs), ["acid", "salt"]);
    runs.runs.iter().for_each(|run| assert_rests_at(run, LEVEL));
}

#[test]
fn forgetting_relative_gives_the_same_runs_and_a_warning() {
    let mut bench = Bench::new();
    for (label, chemical) in KNOWN {
        let rows = relative(&bench.dose(chemical, 1.0, 100));
        bench.save(&format!("{label}.csv"), &rows);
    }
    let told = bench.load_with(&Plan { relative: true, ..Plan::default() }).unwrap();
    let untold = bench.load().unwrap();
    assert_eq!(told.runs, untold.runs);
    assert_eq!((told.warnings, untold.warnings), (vec![], vec![Warning::TakenAsRelative]));
}

#[test]
fn raw_runs_are_refused_as_relative_and_refused_without_a_warm_up() {
    let relative = Plan { relative: true, ..Plan::default() };
    assert!(matches!(Bench::with_campaign(1).load_with(&relative), Err(Error::NotRelative(_))));

    let mut bench = Bench::new();
    let rows = bench.raw_run(ACID, 0);
    bench.save("acid.csv", &rows);
    assert!(matches!(bench.load_with(&relative), Err(Error::NotRelative(_))));
    assert!(matches!(bench.load(), Err(Error::NoWarmUp(path)) if path == bench.path("acid.csv")));
}

#[test]
fn water_is_background_with_or_without_being_told() {
    for drift in [0.0, 0.2] {
        let mut bench = Bench::with_campaign(2);
        for run in 0..3 {
            let mut rows = bench.water(300);
            for (age, row) in rows.iter_mut().enumerate() {
                row[run] += drift * NOISE[run] * age as f32;
            }
            bench.save(&format!("TAP_WATER_{run}.csv"), &rows);
        }
        let told = bench
            .load_with(&Plan { background: Some("tap water".into()), ..Plan::default() })
            .unwrap();
        let untold = bench.load().unwrap();
        assert_eq!(labels(&told), ["acid", "acid", "lye", "lye", "salt", "salt"]);
        assert_eq!(labels(&told), labels(&untold));
        assert_eq!(told.warnings, []);
        assert_eq!(untold.warnings, [Warning::TakenAsBackground("TAP_WATER".into())]);
    }
}

#[test]
fn a_faint_substance_is_kept_and_a_misspelt_background_is_pointed_out() {
    let mut bench = Bench::with_campaign(1);
    for run in 0..3 {
        let rows = [bench.water(50), bench.dose(SOLVENT, 0.1, 100)].concat();
        bench.save(&format!("solvent_{run}.csv"), &rows);
    }
    let runs =
        bench.load_with(&Plan { background: Some("watr".into()), ..Plan::default() }).unwrap();
    assert_eq!(labels(&runs).len(), 6);
    assert_eq!(
        runs.warnings,
        [Warning::NoSuchBackground("watr".into()), Warning::Faint("solvent".into())]
    );
}

#[test]
fn a_duplicate_is_left_out_and_refused_under_another_label() {
    let bench = Bench::with_campaign(1);
    let (original, copy) = (bench.path("acid_0.csv"), bench.path("acid_1.csv"));
    std::fs::copy(&original, &copy).unwrap();
    let runs = bench.load().unwrap();
    assert_eq!(labels(&runs), ["acid", "lye", "salt"]);
    assert_eq!(runs.warnings, [Warning::Duplicate { copy, original: original.clone() }]);

    std::fs::copy(&original, bench.path("salt_1.csv")).unwrap();
    assert!(matches!(bench.load(), Err(Error::TwoLabels(..))));
}

#[test]
fn short_gaps_are_bridged_and_long_ones_dropped() {
    let bench = Bench::new();
    let mut rows: Vec<Row> = (0..100).map(|row| [row as f32; 4]).collect();
    rows[10..13].iter_mut().for_each(|row| row[2] = f32::NAN);
    rows[50..60].iter_mut().for_each(|row| row[0] = f32::NAN);
    bench.save("ramp.csv", &rows);
    let runs = bench.load_with(&Plan { relative: true, ..Plan::default() }).unwrap();
    let ph: Vec<f32> = runs.runs[0].deviations.rows().map(|row| row[2]).collect();
    assert_eq!(ph, (0..50).chain(60..100).map(|row| row as f32).collect::<Vec<_>>());
}

#[test]
fn what_cannot_be_learned_from_is_refused_with_its_file_and_cause() {
    let many: String = (0..17).map(|channel| format!("c{channel},")).collect();
    let many = format!("{many}label\n{}x\n", "1.5,".repeat(17));
    for (name, text, cause) in [
        ("Unknown_1.csv", "EC,gold,pH,silver\n1,2,3,4\n", "is reserved"),
        ("day 1/run 2.csv", "EC,gold,pH,silver\n1,2,3,4\n", "no label"),
        ("oil.csv", "EC,gold,pH\n1,2,3\n", "has the channel \"silver\" and"),
        ("oil.csv", &many, "17 channels are more than the limit"),
    ] {
        let bench = Bench::with_campaign(2);
        bench.write(name, text);
        let message = bench.load().unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(cause), "{message}");
    }
    let empty = Bench::new();
    assert!(matches!(empty.load(), Err(Error::EmptyFolder(_))));
    assert!(matches!(
        load_runs(&[empty.path("absent")], &Plan::default()),
        Err(Error::Path { .. })
    ));
}
