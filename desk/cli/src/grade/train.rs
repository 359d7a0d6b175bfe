//! `spillwatch grade train`: makes a model from every usable row.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use serde_json::json;
use spillwatch_grade::Task;
use spillwatch_grade::model::Model;
use spillwatch_grade::search::Search;

use super::findings;
use super::preparation::Preparation;
use super::table_options::TableOptions;
use super::task_options::{TURBIDITY, TaskOptions};
use crate::model_file::{check_replaceable, save};
use crate::progress;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: TaskOptions,

    #[command(flatten)]
    table: TableOptions,

    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,

    /// How to tune the network [default: atom]
    #[arg(long, help_heading = TURBIDITY, value_enum)]
    search: Option<Tuning>,

    /// Print one JSON object for each impossible value, and last the summary
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Tuning {
    Atom,
    Random,
    /// Keep the paper's settings
    None,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let task = args.task.task()?;
    let is_tunable = matches!(task, Task::Turbidity(_));
    ensure!(is_tunable || args.search.is_none(), "--search is only for `turbidity`");
    let search = match args.search {
        None | Some(Tuning::Atom) => is_tunable.then_some(Search::Atom),
        Some(Tuning::Random) => Some(Search::Random),
        Some(Tuning::None) => None,
    };
    ensure!(
        search.is_some() || args.task.by.is_none(),
        "--by is for `evaluate` and for a search; this model learns from every row"
    );
    let unwritable = || format!("cannot write {}", args.out.display());
    check_replaceable(&args.out, Model::is_marked).with_context(unwritable)?;

    let blame = |error| args.table.blame(error);
    let mut preparation = Preparation::new(task, &args.table).map_err(blame)?;
    let split = search.map(|_| preparation.split_by(args.task.by)).transpose().map_err(blame)?;
    let (model, tuned) = progress::during("Training", || {
        Model::train(&preparation.study, search.zip(split), args.task.seed)
    });
    save(&model.to_bytes(), &args.out).with_context(unwritable)?;

    let out = &mut io::stdout().lock();
    if args.json {
        let more =
            json!({ "file": args.out.to_string_lossy(), "seed": args.task.seed, "tuned": tuned });
        return Ok(preparation.print_json(out, more)?);
    }
    preparation.print_text(out)?;
    if let Some(tuned) = tuned {
        writeln!(out, "Tuned: {}", findings::schedule(tuned.schedule))?;
    }
    writeln!(out, "\nWrote the model to {}", args.out.display())?;
    Ok(writeln!(out, "`spillwatch grade evaluate` says whether it is any better than a guess.")?)
}
