//! `spillwatch evaluate`: says how well spills would be found and named, from the user's own runs.

pub mod board;
pub mod experiment;
mod predictions;
mod single;

use std::io;
use std::path::PathBuf;

use anyhow::ensure;
use spillwatch_learn::evaluate::{
    Evaluation, Protocol, Scores, Split, evaluate, time_for_a_sample,
};
use spillwatch_learn::protocol::Paper;
use spillwatch_learn::recipe::Method;
use spillwatch_learn::{Recipe, Runs};
use spillwatch_simulator::resting_level;

use crate::method_options::{MethodOptions, Name};
use crate::progress::{self, plain};
use crate::report;
use crate::run_options::RunOptions;
use board::{Board, Entry};
use predictions::Predictions;

const PAPERS_REPEATS: u8 = 30;

#[derive(clap::Args)]
pub struct Args {
    /// What to hold out whole
    #[arg(long, value_enum, default_value_t = By::Run)]
    by: By,

    /// With several, they are set side by side, and each is tested against the first
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        ignore_case = true,
        default_value = "neighbours"
    )]
    method: Vec<Name>,

    /// Repeat a paper's own experiment, with its classes, folds and baseline
    #[arg(long, value_enum, ignore_case = true, conflicts_with_all = ["method", "by", "predictions"])]
    protocol: Option<PaperName>,

    /// For the protocol `evolved-lines`: how often each fold is repeated [default: 30]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    repeats: Option<u8>,

    /// Also write the results as one self-contained web page
    #[arg(long, value_name = "FILE.html", value_parser = report::parse_path)]
    report: Option<PathBuf>,

    /// Also write what was said of each sample to this new file, as CSV
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,

    /// Print JSON Lines
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    runs: RunOptions,

    #[command(flatten)]
    options: MethodOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum By {
    /// One dose at a time
    Run,
    /// All the runs of a `node`, or else of a folder
    Probe,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum PaperName {
    /// Gerevini et al. (2022)
    EndToEnd,
    /// Bria et al. (2021)
    FalsePositives,
    /// De Stefano et al. (2022)
    EvolvedLines,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let has_repeats = args.protocol == Some(PaperName::EvolvedLines);
    ensure!(args.repeats.is_none() || has_repeats, "--repeats needs --protocol evolved-lines");
    if let Some(name) = args.protocol {
        return reproduce(&args, name);
    }
    let recipes = args.options.recipes(&args.method)?;
    let runs = progress::during("Reading runs", || args.runs.load())?;
    let mut predictions = args.predictions.as_deref().map(Predictions::create).transpose()?;
    match recipes[..] {
        [recipe] => describe(&args, &runs, recipe, predictions.as_mut())?,
        _ => compare(&args, &runs, &recipes, predictions.as_mut())?,
    }
    predictions.map_or(Ok(()), Predictions::finish)
}

impl Args {
    fn protocol(&self, recipe: Recipe) -> Protocol {
        let split = if matches!(self.by, By::Run) { Split::Run } else { Split::Probe };
        Protocol { split, recipe, resting_level }
    }
}

fn with_progress<T>(what: String, work: impl FnOnce(&(dyn Fn(u64, u64) + Sync)) -> T) -> T {
    let bar = progress::bar("").with_message(what);
    work(&|done, total| {
        bar.set_length(total);
        bar.set_position(done);
    })
}

fn cross_validate(args: &Args, runs: &Runs, recipe: Recipe) -> anyhow::Result<Evaluation> {
    let what = format!("Cross-validating {}", recipe.method);
    Ok(with_progress(what, |progress| evaluate(runs, &args.protocol(recipe), progress))?)
}

fn warn(warnings: impl IntoIterator<Item = impl ToString>) {
    warnings.into_iter().for_each(|warning| eprintln!("warning: {}", plain(&warning.to_string())));
}

fn describe(
    args: &Args,
    runs: &Runs,
    recipe: Recipe,
    predictions: Option<&mut Predictions>,
) -> anyhow::Result<()> {
    let evaluation = cross_validate(args, runs, recipe)?;
    let scores = Scores::new(&evaluation.held_out, &evaluation.unseen);
    warn(&evaluation.caveats);
    predictions.map_or(Ok(()), |it| it.add(recipe.method, &evaluation))?;
    if let Some(path) = &args.report {
        let title = match recipe.method {
            Method::Neighbours => "Evaluation".into(),
            method => format!("Evaluation of {method}"),
        };
        report::save(report::evaluation(&title, &evaluation, &scores), path)?;
    }
    let print = if args.json { single::print_json } else { single::print_table };
    Ok(print(&mut io::stdout().lock(), &evaluation, &scores)?)
}

/// A method that these runs cannot train is listed with the reason.
fn compare(
    args: &Args,
    runs: &Runs,
    recipes: &[Recipe],
    mut predictions: Option<&mut Predictions>,
) -> anyhow::Result<()> {
    let mut board = Board::default();
    for &recipe in recipes {
        match cross_validate(args, runs, recipe) {
            Ok(evaluation) => {
                predictions.as_mut().map_or(Ok(()), |it| it.add(recipe.method, &evaluation))?;
                let time = time_for_a_sample(runs, &args.protocol(recipe), &evaluation.model);
                board.add(Entry::new(recipe.method, evaluation, time));
            }
            Err(error) if board.entries.is_empty() => return Err(error.context(recipe.method)),
            Err(error) => board.warnings.push(format!("{} is left out: {error:#}", recipe.method)),
        }
    }
    warn(&board.warnings);
    if let Some(path) = &args.report {
        report::save(report::board(&board), path)?;
    }
    let print = if args.json { Board::print_json } else { Board::print_table };
    Ok(print(&board, &mut io::stdout().lock())?)
}

fn reproduce(args: &Args, name: PaperName) -> anyhow::Result<()> {
    let recipe = args.options.for_protocol(name == PaperName::EndToEnd)?;
    let (paper, title) = match name {
        PaperName::EndToEnd => {
            (Paper::EndToEnd { tune: args.options.tune }, "Gerevini et al. (2022)")
        }
        PaperName::FalsePositives => (Paper::FalsePositives, "Bria et al. (2021)"),
        PaperName::EvolvedLines => (
            Paper::EvolvedLines { repeats: args.repeats.unwrap_or(PAPERS_REPEATS).into() },
            "De Stefano et al. (2022)",
        ),
    };
    let runs = progress::during("Reading runs", || args.runs.load())?;
    let found = with_progress(format!("Repeating {title}"), |progress| {
        paper.run(&runs, &recipe, progress)
    })?;
    warn(&runs.warnings);
    warn(&found.departures);
    let simulated = runs.runs.iter().any(|run| run.simulated);
    if let Some(path) = &args.report {
        report::save(report::experiment(title, &found, simulated), path)?;
    }
    let print = if args.json { experiment::print_json } else { experiment::print_tables };
    Ok(print(&mut io::stdout().lock(), &found, simulated)?)
}
