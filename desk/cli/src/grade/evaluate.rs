//! `spillwatch grade evaluate`: says how well each method does on rows that it has not seen.

use std::io::{self, Write};

use serde_json::json;
use spillwatch_fit::metrics::Spread;
use spillwatch_grade::evaluate::{Evaluation, Measure, Outcome, Score, evaluate};
use spillwatch_grade::{Split, Study};

use super::findings;
use super::preparation::{Preparation, shortest};
use super::table_options::TableOptions;
use super::task_options::{TaskOptions, between};
use crate::progress;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: TaskOptions,

    #[command(flatten)]
    table: TableOptions,

    /// How many parts are held out in turn
    #[arg(long, default_value_t = 5, value_parser = between(2, 20))]
    folds: usize,

    /// Print one JSON object for each method and split and each impossible value, and last the summary
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let blame = |error| args.table.blame(error);
    let mut preparation = Preparation::new(args.task.task()?, &args.table).map_err(blame)?;
    let split = preparation.split_by(args.task.by).map_err(blame)?;
    let (study, seed) = (&preparation.study, args.task.seed);
    let bar = progress::bar("Cross-validating");
    let evaluation = evaluate(study, split, args.folds, seed, |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    });
    drop(bar);
    let evaluation = evaluation.map_err(blame)?;

    let out = &mut io::stdout().lock();
    if !args.json {
        preparation.print_text(out)?;
        return Ok(findings::print(out, study, &evaluation)?);
    }
    let Evaluation { measure, outcomes } = &evaluation;
    for Outcome { split, scores } in outcomes {
        scores.iter().try_for_each(|score| print_score(out, study, *split, score))?;
    }
    let more = json!({ "by": split, "seed": seed, "measure": measure, "verdicts": findings::verdicts(&evaluation) });
    Ok(preparation.print_json(out, more)?)
}

fn print_score(out: &mut dyn Write, study: &Study, split: Split, score: &Score) -> io::Result<()> {
    let figure = |measure| {
        let Spread { mean, deviation, .. } = score.spread(measure);
        json!({ "mean": mean, "sd": deviation, "folds": score.by_fold(measure) })
    };
    let classes = 0..study.classes.len();
    let answers =
        |truth| Vec::from_iter(classes.clone().map(|answer| score.pooled.count(truth, answer)));
    let mut line = json!({
        "kind": "method",
        "method": score.method,
        "by": split,
        "accuracy": figure(Measure::Accuracy),
        "balanced_accuracy": figure(Measure::BalancedAccuracy),
        "one_against_rest": score.one_against_rest(classes.len()),
        "macro_f1": score.pooled.macro_f1(),
        "mcc": score.pooled.mcc(),
        "confusion": Vec::from_iter(classes.clone().map(answers)),
    });
    for (input, error) in study.inputs.iter().zip(&score.median_errors) {
        line["median_errors"][input] = shortest(*error).into();
    }
    if !score.tuned.is_empty() {
        line["tuned"] = json!(score.tuned);
    }
    writeln!(out, "{line}")
}
