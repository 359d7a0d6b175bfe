use std::fmt::Write;
use std::fs;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::{Plan, load_runs};

/// How each simulated substance moves the three channels.
const LIME: [f32; 3] = [300.0, 40.0, 0.0];
const BRINE: [f32; 3] = [0.0, 500.0, 60.0];
const BLEACH: [f32; 3] = [-50.0, 0.0, 400.0];
const WATER: [f32; 3] = [0.0; 3];

/// A folder of simulated runs.
struct Bench {
    folder: tempfile::TempDir,
    chance: StdRng,
    /// Rows before each dose. With none, the baseline is removed.
    warm_up: usize,
}

impl Bench {
    fn new(warm_up: usize) -> Self {
        Bench { folder: tempfile::tempdir().unwrap(), chance: StdRng::seed_from_u64(1), warm_up }
    }

    /// The rows of one run, which rises over 60 of them.
    fn rows(&mut self, effect: [f32; 3], dosed: usize) -> Vec<String> {
        let level = if self.warm_up == 0 { 0.0 } else { 2000.0 };
        let effect = effect.map(|effect| effect * self.chance.random_range(0.97..1.03));
        let row = |row: usize| {
            let dose = (row.saturating_sub(self.warm_up) as f32 / 60.0).min(1.0);
            let cell = |effect| level + dose * effect + self.chance.random_range(-1.0..1.0f32);
            effect.map(cell).map(|cell| format!("{cell:.2}")).join(",")
        };
        (0..self.warm_up + dosed).map(row).collect()
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Runs of unequal length, as `NAME_N.csv`.
    fn dose(&mut self, name: &str, effect: [f32; 3], runs: usize) -> &mut Self {
        for run in 0..runs {
            let rows = self.rows(effect, 150 + 10 * run).join("\n");
            self.write(&format!("{name}_{run}.csv"), &format!("a,b,c\n{rows}\n"));
        }
        self
    }

    fn runs(&self) -> Runs {
        let background = Some("water".into());
        let plan = Plan { relative: self.warm_up == 0, background, ..Plan::default() };
        load_runs(&[self.folder.path().into()], &plan).unwrap()
    }

    fn evaluate(&self, split: Split) -> Result<Evaluation, Error> {
        let protocol = Protocol { split, recipe: Default::default(), resting_level: |_, _| 2000.0 };
        evaluate(&self.runs(), &protocol, |_, _| {})
    }

    fn scores(&self, split: Split) -> Scores {
        let evaluation = self.evaluate(split).unwrap();
        Scores::new(&evaluation.held_out, &evaluation.unseen)
    }

    fn check_folds(&self, split: Split, check: impl Fn(&Folds<'_>)) {
        let runs = self.runs().runs;
        let (waters, doses): (Vec<_>, Vec<_>) = runs.iter().partition(|run| run.background);
        let folds = Folds::new(&doses, &waters, split).unwrap();
        for list in [&folds.known, &folds.unseen] {
            let tested: Vec<_> = list.iter().flat_map(|f| &f.tested).map(|c| &c.path).collect();
            assert_eq!([tested.len(), BTreeSet::from_iter(tested).len()], [doses.len(); 2]);
            assert!(list.iter().all(|fold| !fold.water.is_empty()));
            assert!(!list.iter().any(|fold| shares(fold, |run| &run.path)));
        }
        assert!(folds.unseen.iter().all(|fold| {
            fold.tested.iter().all(|t| fold.training.iter().all(|c| c.label != t.label))
        }));
        check(&folds);
    }
}

/// Whether training has something in common with what is held out.
fn shares<T: PartialEq>(fold: &Fold<'_>, part: fn(&Run) -> &T) -> bool {
    let mut held = fold.tested.iter().chain(&fold.water);
    held.any(|held| fold.training.iter().any(|run| part(run) == part(held)))
}

fn share(count: usize, of: usize) -> Share {
    Share { count, of }
}

#[test]
fn distinct_substances_are_found_and_named_and_unknown_when_left_out() {
    let mut bench = Bench::new(200);
    bench.dose("lime", LIME, 3).dose("brine", BRINE, 6).dose("bleach", BLEACH, 4);
    let evaluation = bench.evaluate(Split::Run).unwrap();
    let all = Scores::new(&evaluation.held_out, &evaluation.unseen).overall;
    assert_eq!([all.found, all.right, all.rejected], [share(13, 13); 3]);
    assert_eq!((all.wrong, all.false_incidents, evaluation.folds), (share(0, 13), 0, 6));
    for trial in &evaluation.held_out {
        let (alarm, named) = (trial.alarm.unwrap(), trial.named.unwrap());
        assert_eq!(trial.setting, Setting::WarmUp);
        assert!(alarm.rows <= named.rows && named.rows < 60, "{trial:?}");
        assert!((alarm.seconds - 1.6 * alarm.rows as f64).abs() < 1e-9);
    }
}

#[test]
fn one_substance_under_two_labels_is_a_pair_and_each_passes_for_the_other() {
    let mut bench = Bench::new(200);
    bench.dose("lime", LIME, 8).dose("chalk", LIME, 8).dose("brine", BRINE, 8);
    let scores = bench.scores(Split::Run);
    assert_eq!(Vec::from_iter(scores.pairs.iter().map(|p| &p.substances)), [&["chalk", "lime"]]);
    let disguises = BTreeSet::from_iter(scores.disguises().into_iter().map(|d| (d.0, d.1)));
    assert_eq!(disguises, BTreeSet::from([("chalk", "lime"), ("lime", "chalk")]));
}

#[test]
fn a_dose_too_faint_to_raise_the_alarm_is_missed() {
    let mut bench = Bench::new(0);
    bench.dose("lime", LIME, 4).dose("faint/lime", LIME.map(|effect| effect / 300.0), 1);
    let lime = &bench.dose("water", WATER, 1).scores(Split::Run).substances["lime"];
    assert_eq!([lime.found, lime.right, lime.wrong], [share(4, 5), share(4, 5), share(0, 5)]);
    assert_eq!(lime.answers[&Answer::Missed], 1);
}

#[test]
fn a_disturbance_in_the_background_counts_as_a_false_incident() {
    let mut bench = Bench::new(0);
    let mut rows = bench.dose("lime", LIME, 3).rows(WATER, 1000);
    rows.splice(700..720, bench.rows(BLEACH, 80).split_off(60));
    bench.write("water.csv", &format!("a,b,c\n{}\n", rows.join("\n")));
    let evaluation = bench.evaluate(Split::Run).unwrap();
    assert_eq!(evaluation.water, Water { runs: 1, seconds: 1600.0, false_incidents: 1 });
    for trial in &evaluation.held_out {
        assert_eq!((trial.setting, trial.false_incidents), (Setting::Background, 1));
    }
}

#[test]
fn what_could_not_be_tested_is_said() {
    let mut bench = Bench::new(0);
    let caveats = bench.dose("lime", LIME, 3).evaluate(Split::Run).unwrap().caveats;
    assert!(caveats.ends_with(&[Caveat::NoWater(3), Caveat::OneSubstance]), "{caveats:?}");
    let caveats = bench.dose("brine", BRINE, 1).evaluate(Split::Run).unwrap().caveats;
    assert!(caveats.ends_with(&[Caveat::NothingLeft("brine".into())]), "{caveats:?}");
    let all = bench.scores(Split::Run).overall;
    assert_eq!([all.found, all.right], [share(4, 4), share(3, 3)]);
}

#[test]
fn no_model_sees_the_runs_or_the_water_that_test_it_and_folds_are_capped() {
    let mut bench = Bench::new(0);
    bench.dose("lime", LIME, 25).dose("brine", BRINE, 3).dose("water", WATER, 2);
    bench.check_folds(Split::Run, |folds| {
        assert_eq!([folds.known.len(), folds.unseen.len()], [10, 2]);
        let brine = |fold: &Fold<'_>| fold.tested.iter().filter(|c| c.label == "brine").count();
        assert_eq!(folds.known.iter().map(brine).max(), Some(1));
    });
}

#[test]
fn by_probe_no_model_sees_the_probe_that_tests_it() {
    let mut bench = Bench::new(0);
    for probe in ["north", "south", "west"] {
        for (name, effect) in [("lime", LIME), ("brine", BRINE), ("water", WATER)] {
            bench.dose(&format!("{probe}/{name}"), effect, 2);
        }
    }
    bench.check_folds(Split::Probe, |folds| {
        assert_eq!([folds.known.len(), folds.unseen.len()], [3, 6]);
        let mut all = folds.known.iter().chain(&folds.unseen);
        assert!(!all.any(|fold| shares(fold, |run| &run.probe)));
    });
}

#[test]
fn runs_that_share_a_log_keep_their_own_node_pace_and_warm_up() {
    let mut bench = Bench::new(120);
    let mut log = String::from("node,clock_ms,a,b,c,label\n");
    for (node, period) in [("north", 1000), ("south", 5000)] {
        let mut clocks = (0..).step_by(period);
        for (label, effect) in [("lime", LIME), ("brine", BRINE)] {
            for (row, cells) in bench.rows(effect, 150).iter().enumerate() {
                let label = if row < 120 { "" } else { label };
                let cells = if (200..210).contains(&row) { ",1," } else { cells };
                writeln!(log, "{node},{},{cells},{label}", clocks.next().unwrap()).unwrap();
            }
        }
    }
    bench.write("log.csv", &log);
    let runs = bench.runs().runs;
    let mut origins: Vec<_> =
        runs.iter().map(|run| (&*run.probe, run.period_ms, run.warm_up.len())).collect();
    origins.sort_unstable();
    assert_eq!(origins, [[("north", 1000, 120); 2], [("south", 5000, 120); 2]].concat());
}

#[test]
fn runs_that_leave_nothing_to_hold_out_are_refused() {
    let mut bench = Bench::new(0);
    bench.dose("north/lime", LIME, 1).dose("north/brine", BRINE, 1);
    assert!(matches!(bench.evaluate(Split::Run), Err(Error::TooFewRuns)));
    assert!(
        matches!(bench.evaluate(Split::Probe), Err(Error::OneProbe(p)) if p.ends_with("north"))
    );
    bench.dose("south/bleach", BLEACH, 2);
    assert!(matches!(bench.evaluate(Split::Probe), Err(Error::NoSharedSubstance)));
}

#[test]
fn the_result_does_not_depend_on_the_number_of_threads() {
    let mut bench = Bench::new(0);
    bench.dose("lime", LIME, 4).dose("brine", BRINE, 3);
    let [one, four] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| bench.evaluate(Split::Run).unwrap())
    });
    assert_eq!(one, four);
}

#[test]
fn the_interval_of_a_share_is_wilsons() {
    let permille = |share: Share| share.interval().map(|ends| ends.map(|e| (1e3 * e).round()));
    assert_eq!(permille(share(8, 10)), Some([490.0, 943.0]));
    assert_eq!(permille(share(0, 20)), Some([0.0, 161.0]));
    assert_eq!(permille(share(0, 0)), None);
}
