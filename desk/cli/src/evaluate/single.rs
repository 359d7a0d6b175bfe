//! Prints all that was found of one method.

use std::io::{self, Write};

use serde_json::{Value, json};
use spillwatch_learn::evaluate::{
    Answer, Delay, Evaluation, Figures, Scores, Setting, Share, Split, Trial,
};

use crate::progress::plain;
use crate::report::findings;

pub fn print_table(
    out: &mut dyn Write,
    evaluation: &Evaluation,
    scores: &Scores,
) -> io::Result<()> {
    let row = |name: &str, cells: [String; 7]| [plain(name)].into_iter().chain(cells).collect();
    let own = scores.substances.iter().map(|(name, own)| row(name, findings::cells(own)));
    let header = row("substance", findings::COLUMNS.map(Into::into));
    let all = row("all", findings::cells(&scores.overall));
    crate::columns::print_columns(
        out,
        &Vec::from_iter([header].into_iter().chain(own).chain([all])),
    )?;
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

pub fn print_json(out: &mut dyn Write, evaluation: &Evaluation, scores: &Scores) -> io::Result<()> {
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
