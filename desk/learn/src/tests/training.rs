use std::fs;

use super::bench::*;
use crate::{Error, Learned, Plan, Warning, load_runs, train};

#[test]
fn training_says_how_each_substance_fared_when_its_runs_were_held_out() {
    let trained = Bench::with_campaign(3).train();
    let fared = |Learned { substance, runs, named, misnamed, .. }: &Learned| {
        format!("{substance} {named}+{misnamed}/{runs}")
    };
    assert_eq!(
        trained.substances.iter().map(fared).collect::<Vec<_>>(),
        ["acid 3+0/3", "lye 3+0/3", "salt 3+0/3"]
    );
    assert_eq!(trained.model.channels(), CHANNELS);
    assert_eq!((trained.warnings, trained.model.simulated()), (vec![], false));
}

#[test]
fn the_model_owes_nothing_to_the_order_or_names_of_files_and_columns() {
    let (bench, shuffled) = (Bench::with_campaign(3), Bench::new());
    let mut paths = Vec::new();
    for (label, run) in KNOWN.iter().flat_map(|(label, _)| (0..3).map(move |run| (label, run))) {
        let text = fs::read_to_string(bench.path(&format!("{label}_{run}.csv"))).unwrap();
        let rotate = |line: &str| {
            let mut cells: Vec<&str> = line.split(',').collect();
            cells.rotate_left(run + 1);
            cells.join(",") + "\n"
        };
        let name = format!("{label}_{}.csv", 9 - run);
        shuffled.write(&name, &text.lines().map(rotate).collect::<String>());
        paths.insert(0, shuffled.path(&name));
    }
    let again = train(&load_runs(&paths, &Plan::default()).unwrap()).unwrap();
    assert_eq!(again.model.to_bytes(), bench.train().model.to_bytes());
}

#[test]
fn a_subset_trains_as_if_the_other_runs_were_not_there() {
    let bench = Bench::with_campaign(3);
    let subset = train(&bench.load().unwrap().subset(|run| run.label != "lye")).unwrap();
    assert_eq!(subset.model.substances().collect::<Vec<_>>(), ["acid", "salt"]);
    assert_eq!(name(&namer(&subset), &Bench::new().dose(LYE, 1.0, 100)), "unknown");
}

#[test]
fn a_labelled_wash_out_is_not_learned() {
    let mut bench = Bench::new();
    let mut tail = Vec::new();
    for run in 0..3 {
        let (water, dose) = (bench.water(50), bench.dose(ACID, 1.0, 100));
        tail = bench.wash_out(dose[150]);
        bench.save_labelled(
            &format!("{run}.csv"),
            &[("", &water), ("acid", &dose), ("acid", &tail)],
        );
    }
    let namer = namer(&bench.train());
    assert_eq!(name(&namer, &bench.dose(ACID, 1.0, 100)), "acid");
    assert_eq!(name(&namer, &[tail[30]; 40]), "unknown");
}

#[test]
fn one_or_two_runs_of_a_substance_work_with_a_warning() {
    for runs in [1, 2] {
        let mut bench = Bench::with_campaign(runs);
        let trained = bench.train();
        let few = KNOWN.map(|(label, _)| Warning::FewRuns { substance: label.into(), runs });
        assert_eq!(trained.warnings, few);
        assert_eq!(name(&namer(&trained), &bench.dose(LYE, 1.0, 100)), "lye");
        assert_eq!(name(&namer(&trained), &bench.dose(SOLVENT, 1.0, 100)), "unknown");
    }
}

#[test]
fn ph_and_conductivity_are_enough() {
    let mut bench = Bench::with_campaign(4);
    let namer = namer(&bench.train_on(&["pH", "EC"]));
    for (label, chemical) in KNOWN.into_iter().chain([("unknown", SOLVENT)]) {
        assert_eq!(name(&namer, &bench.dose(chemical, 0.7, 80)), label);
    }
}

#[test]
fn one_channel_tells_up_from_down_and_does_not_guess_between_two_ups() {
    let mut bench = Bench::with_campaign(3);
    let trained = bench.train_on(&["gold"]);
    assert_eq!(name(&namer(&trained), &bench.dose(LYE, 1.0, 100)), "lye");
    assert_eq!(name(&namer(&trained), &bench.dose(SALT, 1.0, 100)), "unknown");
    let warning = trained.warnings[0].to_string();
    assert!(
        warning.contains("0 of 3 held-out runs of acid") && warning.ends_with("from salt"),
        "{warning}"
    );
}

#[test]
fn a_run_without_a_dose_is_left_out_and_water_alone_makes_no_model() {
    let mut bench = Bench::with_campaign(3);
    let water = bench.water(200);
    bench.save("acid_7.csv", &water);
    assert_eq!(bench.train().warnings, [Warning::NoDose(bench.path("acid_7.csv"))]);

    let only = load_runs(&[bench.path("acid_7.csv")], &Plan::default()).unwrap();
    assert!(matches!(train(&only), Err(Error::NoSubstance)));
}

#[test]
fn one_simulated_run_marks_the_model() {
    let mut bench = Bench::with_campaign(1);
    let line = |row: &Row| format!("simulated,{}\n", row.map(|value| value.to_string()).join(","));
    let rows: String = bench.raw_run(SALT, 40).iter().map(line).collect();
    bench.write("salt_1.csv", &format!("flags,{}\n{rows}", CHANNELS.join(",")));
    assert!(bench.train().model.simulated());
}
