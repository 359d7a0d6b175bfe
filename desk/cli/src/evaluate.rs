//! `spillwatch evaluate`: says how well spills would be found and named, from the user's own runs.

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::{Value, json};
use spillwatch_learn::evaluate::{
    Answer, Delay, Evaluation, Figures, Protocol, Scores, Setting, Share, Split, Trial, evaluate,
};
use spillwatch_simulator::resting_level;

use crate::progress::{self, plain};
use crate::report::{self, findings};
use crate::run_options::RunOptions;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    runs: RunOptions,

    /// What to hold out whole
    #[arg(long, value_enum, default_value_t = By::Run)]
    by: By,

    /// Also write the results as one self-contained web page
    #[arg(long, value_name = "FILE.html", value_parser = report::parse_path)]
    report: Option<PathBuf>,

    /// Print one JSON object for each trial and substance, and last the summary
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum By {
    /// One dose at a time
    Run,
    /// All the runs of a `node`, or else of a folder
    Probe,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let runs = progress::during("Reading runs", || args.runs.load())?;
    let split = match args.by {
        By::Run => Split::Run,
        By::Probe => Split::Probe,
    };
    let protocol = Protocol { split, resting_level };
    let bar = progress::bar("Cross-validating");
    let evaluation = evaluate(&runs, &protocol, |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    });
    drop(bar);
    let evaluation = evaluation?;
    let scores = Scores::new(&evaluation.held_out, &evaluation.unseen);
    for caveat in &evaluation.caveats {
        eprintln!("warning: {}", plain(&caveat.to_string()));
    }
    if let Some(path) = &args.report {
        report::save(report::evaluation(&evaluation, &scores), path)?;
    }
    let print = if args.json { print_json } else { print_table };
    Ok(print(&mut io::stdout().lock(), &evaluation, &scores)?)
}

fn print_table(out: &mut dyn Write, evaluation: &Evaluation, scores: &Scores) -> io::Result<()> {
    let rows: Vec<(String, [String; 7])> =
        [("substance".into(), findings::COLUMNS.map(Into::into))]
            .into_iter()
            .chain(scores.substances.iter().map(|(name, own)| (plain(name), findings::cells(own))))
            .chain([("all".into(), findings::cells(&scores.overall))])
            .collect();
    let name_width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let width = |column: usize| rows.iter().map(|row| row.1[column].len()).max().unwrap_or(0);
    for (name, cells) in &rows {
        write!(out, "{name:name_width$}")?;
        for (column, cell) in cells.iter().enumerate() {
            write!(out, "  {cell:>0$}", width(column))?;
        }
        writeln!(out)?;
    }
    writeln!(out)?;
    for headline in findings::headlines(evaluation, scores) {
        writeln!(out, "{:<22}{:>10}  {}", headline.what, headline.value, headline.detail)?;
    }
    print_worst(out, scores.pairs.iter().map(findings::confusion).collect())?;
    let disguises = scores.disguises().into_iter();
    print_worst(
        out,
        disguises.map(|(own, name, share)| findings::disguise(own, name, share)).collect(),
    )?;
    writeln!(out)?;
    for sentence in [findings::holding_out(evaluation), findings::setting(evaluation)] {
        writeln!(out, "{sentence}")?;
    }
    if evaluation.simulated {
        writeln!(out, "{}", findings::SIMULATED)?;
    }
    Ok(())
}

fn print_worst(out: &mut dyn Write, sentences: Vec<String>) -> io::Result<()> {
    const SHOWN: usize = 5;
    for (place, sentence) in sentences.iter().enumerate().take(SHOWN) {
        writeln!(out, "{}{}", if place == 0 { "\n" } else { "" }, plain(sentence))?;
    }
    match sentences.len().saturating_sub(SHOWN) {
        0 => Ok(()),
        rest => writeln!(out, "And {rest} more, which --report lists."),
    }
}

fn print_json(out: &mut dyn Write, evaluation: &Evaluation, scores: &Scores) -> io::Result<()> {
    let trials = (evaluation.held_out.iter().map(|trial| trial_line("held_out", trial)))
        .chain(evaluation.unseen.iter().map(|trial| trial_line("unseen", trial)));
    let substances = (scores.substances.iter())
        .map(|(name, own)| with_figures(json!({ "kind": "substance", "substance": name }), own));
    let water = evaluation.water;
    let summary = json!({
        "kind": "summary",
        "by": if evaluation.split == Split::Run { "run" } else { "probe" },
        "folds": evaluation.folds,
        "water": { "runs": water.runs, "seconds": water.seconds, "false_incidents": water.false_incidents },
        "confused_pairs": Vec::from_iter(scores.pairs.iter().map(|pair| &pair.substances)),
        "warnings": Vec::from_iter(evaluation.caveats.iter().map(ToString::to_string)),
    });
    for mut line in trials.chain(substances).chain([with_figures(summary, &scores.overall)]) {
        line["simulated"] = evaluation.simulated.into();
        writeln!(out, "{line}")?;
    }
    Ok(())
}

fn trial_line(kind: &str, trial: &Trial) -> Value {
    json!({
        "kind": kind,
        "file": trial.path.display().to_string(),
        "substance": trial.substance,
        "known": trial.known,
        "set_into": match trial.setting {
            Setting::WarmUp => "warm_up",
            Setting::Background => "background",
            Setting::Noise => "noise",
        },
        "answer": (trial.answer != Answer::Missed).then(|| trial.name().unwrap_or("unknown")),
        "to_alarm": trial.alarm.map(delay),
        "to_name": trial.named.map(delay),
        "false_incidents": trial.false_incidents,
    })
}

fn with_figures(mut line: Value, figures: &Figures) -> Value {
    let share = |Share { count, of }| json!({ "count": count, "of": of });
    line["found"] = share(figures.found);
    line["named_right"] = share(figures.right);
    line["named_wrong"] = share(figures.wrong);
    line["unseen_rejected"] = share(figures.rejected);
    line["false_incidents"] = figures.false_incidents.into();
    line["median_to_alarm"] = figures.to_alarm.median().map(delay).into();
    line["median_to_name"] = figures.to_name.median().map(delay).into();
    line
}

fn delay(Delay { rows, seconds }: Delay) -> Value {
    json!({ "rows": rows, "seconds": seconds })
}
