//! A simulated four-channel probe, and a folder to keep its logs in.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::{array, fs};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use spillwatch_detect::{Evidence, Namer, Verdict};
use tempfile::TempDir;

use crate::{Error, Plan, Runs, Trained, load_runs, train};

pub type Row = [f32; 4];

/// In alphabetical order, and in very different units.
pub const CHANNELS: [&str; 4] = ["EC", "gold", "pH", "silver"];
pub const LEVEL: Row = [900.0, -6000.0, 7.2, 2.5e6];
pub const NOISE: Row = [3.0, 2.0, 0.004, 900.0];

/// A response is `line * dose + bend * dose²`.
#[derive(Clone, Copy)]
pub struct Chemical {
    pub line: Row,
    pub bend: Row,
}

pub const ACID: Chemical =
    Chemical { line: [1500.0, 900.0, -4.0, 2e5], bend: [1500.0, -300.0, 1.0, 0.0] };
pub const LYE: Chemical =
    Chemical { line: [1200.0, -700.0, 3.0, 3e5], bend: [0.0, 0.0, -1.0, 2e5] };
pub const SALT: Chemical = Chemical { line: [3000.0, 600.0, 0.0, -5e5], bend: [0.0; 4] };
pub const SOLVENT: Chemical = Chemical { line: [-500.0, 1200.0, 0.5, 4e5], bend: [0.0; 4] };
pub const KNOWN: [(&str, Chemical); 3] = [("acid", ACID), ("lye", LYE), ("salt", SALT)];

pub struct Bench {
    folder: TempDir,
    random: StdRng,
}

impl Bench {
    pub fn new() -> Bench {
        Bench { folder: tempfile::tempdir().unwrap(), random: StdRng::seed_from_u64(7) }
    }

    /// So many raw runs of each known substance, in files named after them.
    pub fn with_campaign(runs: usize) -> Bench {
        let mut bench = Bench::new();
        for (label, chemical) in KNOWN {
            for run in 0..runs {
                let rows = bench.raw_run(chemical, 60 + 20 * run);
                bench.save(&format!("{label}_{run}.csv"), &rows);
            }
        }
        bench
    }

    pub fn water(&mut self, rows: usize) -> Vec<Row> {
        (0..rows).map(|_| self.read(LEVEL)).collect()
    }

    /// A rise over so many rows and a plateau, on a probe whose channels' gains vary by 5%.
    pub fn dose(&mut self, chemical: Chemical, gain: f32, rise: usize) -> Vec<Row> {
        let gains: Row = array::from_fn(|_| gain * self.random.random_range(0.95..1.05));
        let row = |row: usize| {
            let dose = ((row + 1) as f32 / rise as f32).min(1.0);
            self.read(array::from_fn(|c| {
                LEVEL[c] + gains[c] * dose * (chemical.line[c] + dose * chemical.bend[c])
            }))
        };
        (0..rise + 60).map(row).collect()
    }

    /// Each channel returns from `from` at its own pace, so the direction swings widely.
    pub fn wash_out(&mut self, from: Row) -> Vec<Row> {
        let left =
            |row: usize, channel: usize| (-(row as f32) / [5.0, 40.0, 10.0, 20.0][channel]).exp();
        (1..200)
            .map(|row| {
                self.read(array::from_fn(|c| LEVEL[c] + (from[c] - LEVEL[c]) * left(row, c)))
            })
            .collect()
    }

    pub fn raw_run(&mut self, chemical: Chemical, warm_up: usize) -> Vec<Row> {
        [self.water(warm_up), self.dose(chemical, 1.0, 100)].concat()
    }

    fn read(&mut self, level: Row) -> Row {
        array::from_fn(|c| level[c] + NOISE[c] * self.random.random_range(-1.73..1.73))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn save(&self, name: &str, rows: &[Row]) {
        self.save_labelled(name, &[("", rows)]);
    }

    /// A gap is written as an empty cell.
    pub fn save_labelled(&self, name: &str, stretches: &[(&str, &[Row])]) {
        let mut text = CHANNELS.join(",") + ",label\n";
        for (label, rows) in stretches {
            for row in *rows {
                let cells =
                    row.map(|value| if value.is_nan() { String::new() } else { value.to_string() });
                writeln!(text, "{},{label}", cells.join(",")).unwrap();
            }
        }
        self.write(name, &text);
    }

    pub fn load_with(&self, plan: &Plan) -> Result<Runs, Error> {
        load_runs(&[self.path("")], plan)
    }

    pub fn load(&self) -> Result<Runs, Error> {
        self.load_with(&Plan::default())
    }

    pub fn train(&self) -> Trained {
        train(&self.load().unwrap()).unwrap()
    }

    /// A model of these channels alone.
    pub fn train_on(&self, channels: &[&str]) -> Trained {
        let mut plan = Plan::default();
        plan.log.channels = channels.iter().map(|name| name.to_string()).collect();
        train(&self.load_with(&plan).unwrap()).unwrap()
    }
}

pub fn relative(rows: &[Row]) -> Vec<Row> {
    rows.iter().map(|row| array::from_fn(|c| row[c] - LEVEL[c])).collect()
}

pub fn namer(trained: &Trained) -> Namer {
    Namer::fit(Arc::new(trained.model.clone()), &CHANNELS.map(String::from)).unwrap()
}

/// What is said after each row of a spill.
pub fn verdicts(namer: &Namer, rows: &[Row]) -> Vec<Option<Verdict>> {
    let mut evidence = Evidence::default();
    rows.iter().map(|row| namer.weigh(&mut evidence, row, &LEVEL, &NOISE)).collect()
}

pub fn verdict(namer: &Namer, rows: &[Row]) -> Verdict {
    verdicts(namer, rows).pop().flatten().unwrap()
}

pub fn name(namer: &Namer, rows: &[Row]) -> String {
    verdict(namer, rows).substance.unwrap_or("unknown".into())
}
