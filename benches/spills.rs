//! The recorded runs, as a probe would have sent them.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use spillwatch_simulator::{Playback, Source};
use spillwatch_wire::{Channel, Channels};

use crate::support::*;

const WATER: &str = "POTABLE_WATER";

/// Every recorded spill in turn, with recorded water between them, in whole counts and for ever.
#[derive(Clone)]
pub struct Stream {
    pub names: Vec<String>,
    pub rows: Arc<Vec<Vec<i16>>>,
    pub next: usize,
}

pub fn runs() -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(data("scw").read_dir().unwrap().map(|it| it.unwrap().path()));
    paths.sort();
    paths
}

/// Both `spillwatch` and the published pipeline take these arguments.
pub fn training(mut command: Command, out: &str) -> Command {
    command.args(runs()).args(["--relative", "--background", WATER, "--out", out]);
    command
}

impl Stream {
    pub fn load() -> Self {
        let doses =
            Vec::from_iter(runs().into_iter().filter(|it| !it.to_string_lossy().contains(WATER)));
        let water = data(&format!("scw/{WATER}_0.csv"));
        let mut source =
            Playback::of_relative_runs(&water, 600, &doses, &Default::default()).unwrap();
        let (names, steps): (_, Vec<f32>) = source
            .channels()
            .iter()
            .map(|it| (it.name.to_owned(), 10f32.powi(it.scale.into())))
            .unzip();
        let whole = |(&count, step): (&i16, &f32)| (f32::from(count) * step).round() as i16;
        let row = || Some(source.next_counts()?.iter().zip(&steps).map(whole).collect());
        Self { names, rows: Arc::new(std::iter::from_fn(row).collect()), next: 0 }
    }

    /// It starts in the water before a spill of its own.
    pub fn of_node(&self, node: usize) -> Self {
        Self { next: node * 10 * 2200, ..self.clone() }
    }

    pub fn next_line(&mut self) -> String {
        Vec::from_iter(self.next_counts().unwrap().iter().map(i16::to_string)).join(",")
    }

    pub fn log(mut self, rows: usize) -> String {
        let mut log = self.names.join(",") + "\n";
        (0..rows).for_each(|_| writeln!(log, "{}", self.next_line()).unwrap());
        log
    }
}

impl Source for Stream {
    fn channels(&self) -> Channels<'_> {
        self.names.iter().map(|name| Channel { name, unit: "", scale: 0 }).collect()
    }

    fn period_ms(&self) -> u32 {
        1600
    }

    fn next_counts(&mut self) -> Option<&[i16]> {
        self.next += 1;
        Some(&self.rows[(self.next - 1) % self.rows.len()])
    }
}
