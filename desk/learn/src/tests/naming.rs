use std::sync::Arc;

use spillwatch_detect::{Evidence, Namer};

use super::bench::*;

fn trained_bench() -> (Bench, Namer) {
    let bench = Bench::with_campaign(4);
    let namer = namer(&bench.train());
    (bench, namer)
}

#[test]
fn a_name_depends_on_neither_gain_nor_pace() {
    let (mut bench, namer) = trained_bench();
    for (label, chemical) in KNOWN.into_iter().chain([("unknown", SOLVENT)]) {
        for (gain, rise) in [(1.0, 100), (0.3, 100), (200.0, 100), (1.0, 12), (1.0, 2000)] {
            assert_eq!(
                name(&namer, &bench.dose(chemical, gain, rise)),
                label,
                "{gain} over {rise}"
            );
        }
    }
}

#[test]
fn a_small_dose_a_sudden_one_and_a_brief_one_are_named() {
    let (mut bench, namer) = trained_bench();
    let mut small = bench.dose(ACID, 1.0, 100);
    small.truncate(30);
    small.extend(bench.wash_out(small[29]));
    assert_eq!(name(&namer, &small), "acid");
    assert_eq!(name(&namer, &bench.dose(SALT, 1.0, 1)), "salt");
    let brief = [&bench.dose(SALT, 1.0, 6)[..6], &bench.water(10)].concat();
    assert_eq!(name(&namer, &brief), "salt");
}

#[test]
fn the_verdict_comes_during_the_rise_and_holds_through_plateau_and_wash_out() {
    let (mut bench, namer) = trained_bench();
    for (substance, chemical) in [(Some("lye"), LYE), (None, SOLVENT)] {
        let mut rows = bench.dose(chemical, 1.0, 100);
        rows.extend(bench.wash_out(rows[150]));
        let said = verdicts(&namer, &rows);
        assert!(said[0].is_none() && said[50].is_some());
        assert!(said.iter().flatten().all(|verdict| verdict.substance.as_deref() == substance));
        let last = verdict(&namer, &rows);
        assert!(
            last.confidence > 0.9 && last.runner_up.is_some() && last.runner_up != last.substance
        );
    }
}

#[test]
fn the_way_there_tells_apart_two_substances_that_end_alike() {
    let straight = Chemical { line: [3000.0, 600.0, -3.0, 2e5], bend: [0.0; 4] };
    let mut bench = Bench::with_campaign(3);
    for run in 0..3 {
        let rows = bench.raw_run(straight, 50);
        bench.save(&format!("straight_{run}.csv"), &rows);
    }
    let namer = namer(&bench.train());
    assert_eq!(name(&namer, &bench.dose(ACID, 0.6, 100)), "acid");
    assert_eq!(name(&namer, &bench.dose(straight, 0.6, 100)), "straight");
}

#[test]
fn spikes_and_scattered_gaps_change_nothing() {
    let (mut bench, namer) = trained_bench();
    let mut rows = bench.dose(ACID, 1.0, 100);
    rows.iter_mut().step_by(3).for_each(|row| row[1] = f32::NAN);
    rows.iter_mut().skip(10).step_by(21).for_each(|row| row[0] = 65535.0);
    let verdict = verdict(&namer, &rows);
    assert!(
        verdict.substance.as_deref() == Some("acid") && verdict.confidence > 0.8,
        "{verdict:?}"
    );
}

#[test]
fn a_channel_that_fails_costs_confidence_and_then_the_name() {
    let (mut bench, namer) = trained_bench();
    let rows = bench.dose(LYE, 1.0, 100);
    let failing_at = |row: usize| {
        let mut rows = rows.clone();
        rows[row..].iter_mut().for_each(|row| row[1] = f32::NAN);
        verdict(&namer, &rows)
    };
    let [never, late, early, dead] = [rows.len(), 60, 20, 0].map(failing_at);
    assert!(late.substance == never.substance && late.confidence < 0.8 * never.confidence);
    assert_eq!((early.substance, early.runner_up.as_deref()), (None, Some("lye")));
    assert_eq!((dead.substance, dead.confidence), (None, 0.0));

    let stuck: Vec<Row> =
        rows.iter().map(|&[ec, _, ph, silver]| [ec, LEVEL[1], ph, silver]).collect();
    assert_eq!(name(&namer, &stuck), "unknown");
}

#[test]
fn evidence_starts_again_with_another_model() {
    let (mut bench, first) = trained_bench();
    let second = namer(&bench.train_on(&["pH", "EC"]));
    let (acid, lye) = (bench.dose(ACID, 5.0, 100), bench.dose(LYE, 1.0, 100));
    let mut evidence = Evidence::default();
    let mut weigh = |namer: &Namer, rows: &[Row]| -> Vec<_> {
        rows.iter().map(|row| namer.weigh(&mut evidence, row, &LEVEL, &NOISE)).collect()
    };
    weigh(&first, &acid);
    assert_eq!(weigh(&second, &lye), verdicts(&second, &lye));
}

#[test]
fn a_model_fits_channels_by_name_and_names_those_that_are_missing() {
    let mut bench = Bench::with_campaign(3);
    let model = Arc::new(bench.train().model);
    let node = ["SILVER", "temperature", "ph", "Gold", "ec"].map(String::from);
    let namer = Namer::fit(model.clone(), &node).unwrap();
    let on_node = |[ec, gold, ph, silver]: Row| [silver, f32::NAN, ph, gold, ec];
    let mut evidence = Evidence::default();
    let weigh = |row| namer.weigh(&mut evidence, &on_node(row), &on_node(LEVEL), &on_node(NOISE));
    let verdict = bench.dose(SALT, 1.0, 100).into_iter().filter_map(weigh).last().unwrap();
    assert_eq!(verdict.substance.as_deref(), Some("salt"));

    assert_eq!(Namer::fit(model, &node[..3]).unwrap_err().missing, ["EC", "gold"]);
}
