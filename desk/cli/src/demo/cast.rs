//! The demo's model and its three spills: two of substances that the model knows, and one that it has never met.

use std::path::Path;

use anyhow::{Context, ensure};
use spillwatch_detect::Model;
use spillwatch_learn::{Plan, Run, load_runs, train};
use spillwatch_simulator::{Dose, Playback, Probe, Source, Substance, write_campaign};

const SPILL_ROWS: [u32; 3] = [600, 1800, 3000];

pub struct Cast {
    pub model: Model,
    pub spills: Vec<Spill>,
}

pub struct Spill {
    pub substance: String,
    pub row: u64,
    pub source: Box<dyn Source>,
}

/// Writes its runs into `folder`.
pub fn simulated_model(folder: &Path) -> anyhow::Result<Model> {
    let taught = ["AMMONIA", "SULPHURIC_ACID", "NELSEN"].map(Substance::named);
    let runs = write_campaign(folder, &taught.into_iter().collect::<Result<Vec<_>, _>>()?, 5, 1)?;
    Ok(train(&load_runs(&runs, &Plan::default())?)?.model)
}

impl Cast {
    pub fn simulated(folder: &Path) -> anyhow::Result<Self> {
        let model = simulated_model(folder)?;
        let spill = |((name, row), seed): ((&str, u32), u64)| {
            let period =
                std::time::Duration::from_millis(Probe::new(seed, Vec::new()).period_ms().into());
            let dose = Dose {
                substance: Substance::named(name)?,
                at: row * period,
                lasts: 560 * period,
                strength: 1.0,
            };
            Ok(Spill {
                substance: name.into(),
                row: row.into(),
                source: Box::new(Probe::new(seed, vec![dose])),
            })
        };
        let spills =
            ["AMMONIA", "SULPHURIC_ACID", "HYDROGEN_PEROXIDE"].into_iter().zip(SPILL_ROWS).zip(1..);
        Ok(Self { model, spills: spills.map(spill).collect::<anyhow::Result<_>>()? })
    }

    /// Plays one run each of the first, the middle and the last substance. The last is left out of training.
    pub fn recorded(folder: &Path) -> anyhow::Result<Self> {
        let plan = Plan { relative: true, ..Plan::default() };
        let runs = load_runs(&[folder.into()], &plan)
            .context("the demo plays runs whose baseline is subtracted")?;
        let water = runs
            .runs
            .iter()
            .find(|run| run.background)
            .context("the demo needs a run of plain water")?;
        let mut one_each: Vec<&Run> =
            runs.runs.iter().map(|run| &**run).filter(|run| !run.background).collect();
        one_each.dedup_by_key(|run| &run.label);
        ensure!(
            one_each.len() >= 3,
            "the demo needs runs of three substances, and found {}",
            one_each.len()
        );
        let played = [0, one_each.len() / 2, one_each.len() - 1].map(|index| one_each[index]);
        let is_played = |run: &Run| {
            run.path == water.path || played.iter().any(|played| played.path == run.path)
        };
        let model =
            train(&runs.subset(|run| !is_played(run) && run.label != played[2].label))?.model;
        let spill = |(run, row): (&Run, u32)| {
            let source = Playback::of_relative_runs(
                &water.path,
                row as usize,
                std::slice::from_ref(&run.path),
                &plan.log,
            )?;
            Ok(Spill { substance: run.label.clone(), row: row.into(), source: Box::new(source) })
        };
        Ok(Self {
            model,
            spills: played.into_iter().zip(SPILL_ROWS).map(spill).collect::<anyhow::Result<_>>()?,
        })
    }
}
