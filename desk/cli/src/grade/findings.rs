//! An evaluation, in tables and sentences.

use std::io::{self, Write};

use spillwatch_drawing::words::{NONE, count, number};
use spillwatch_fit::metrics::Spread;
use spillwatch_grade::evaluate::{Contest, Evaluation, Measure, Outcome, Score};
use spillwatch_grade::fuzzy::Schedule;
use spillwatch_grade::{Split, Study, Subject};

use crate::columns::print_columns;

/// Of two equal methods, one wins all of fewer folds too often for that to mean anything.
const TELLING_FOLDS: usize = 5;

pub fn print(out: &mut dyn Write, study: &Study, evaluation: &Evaluation) -> io::Result<()> {
    let asked = &evaluation.outcomes[0];
    writeln!(out, "\nIn percent, as the mean of the folds and its standard deviation:")?;
    print_columns(out, &scores(&evaluation.outcomes))?;
    if let Subject::Forecast(_) = study.subject {
        writeln!(out, "\nMedian error of each reading, {}:", heading(asked.split))?;
        print_columns(out, &errors(study, asked))?;
    }
    let (paper, folds) =
        (asked.scores[0].method.name(), count(asked.scores[0].folds.len(), "fold"));
    writeln!(
        out,
        "\nIn {} over {folds} {}, the {paper}",
        evaluation.measure.name(),
        heading(asked.split)
    )?;
    verdicts(evaluation).iter().try_for_each(|verdict| writeln!(out, "  {verdict}"))?;
    writeln!(
        out,
        "\nA random split puts a row's neighbours in time and place among the training rows, and so can flatter."
    )?;
    if study.subject == Subject::River {
        writeln!(
            out,
            "The classes come from the official limits, so plain `spillwatch grade apply` is always right."
        )?;
    }
    Ok(())
}

/// The paper's method against each rival, on the split that was asked for.
pub fn verdicts(evaluation: &Evaluation) -> Vec<String> {
    let scores = &evaluation.outcomes[0].scores;
    let verdict = |rival: &Score| {
        let Contest { lead, folds_ahead, folds_behind } =
            scores[0].against(rival, evaluation.measure);
        let standing = match rival.folds.len() {
            folds if folds >= TELLING_FOLDS && folds_ahead == folds => "does better than",
            folds if folds >= TELLING_FOLDS && folds_behind == folds => "does worse than",
            _ => "is not shown to differ from",
        };
        let (name, points) = (rival.method.name(), 100.0 * lead);
        format!(
            "{standing} \"{name}\": {points:+.1} points, ahead in {} and behind in {folds_behind}",
            count(folds_ahead, "fold")
        )
    };
    scores[1..].iter().map(verdict).collect()
}

pub fn schedule(Schedule { rate, dropout, batch, epochs }: Schedule) -> String {
    format!(
        "learning rate {}, dropout {dropout:.2}, batches of {batch}, {epochs} epochs",
        number(rate, 2)
    )
}

fn heading(split: Split) -> &'static str {
    match split {
        Split::Station => "by station",
        Split::Time => "by time",
        Split::Random => "at random",
    }
}

fn scores(outcomes: &[Outcome]) -> Vec<Vec<String>> {
    let methods = outcomes[0].scores.iter().map(|score| score.method.name());
    let mut rows =
        Vec::from_iter(["", "method"].into_iter().chain(methods).map(|name| vec![name.to_owned()]));
    for (measure, name) in
        [(Measure::Accuracy, "accuracy"), (Measure::BalancedAccuracy, "balanced")]
    {
        for Outcome { split, scores } in outcomes {
            let figures = scores.iter().map(|score| with_deviation(score.spread(measure)));
            let cells = [name, heading(*split)].map(String::from).into_iter().chain(figures);
            rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
        }
    }
    rows
}

fn with_deviation(Spread { mean, deviation, .. }: Spread) -> String {
    let deviation =
        if deviation.is_nan() { NONE.into() } else { format!("{:.1}", 100.0 * deviation) };
    format!("{:.1} ±{deviation:>4}", 100.0 * mean)
}

fn errors(study: &Study, outcome: &Outcome) -> Vec<Vec<String>> {
    let row = |score: &Score| {
        let show =
            |&error: &f32| if error.is_nan() { NONE.into() } else { number(error.into(), 3) };
        [score.method.name().into()]
            .into_iter()
            .chain(score.median_errors.iter().map(show))
            .collect()
    };
    let header = ["method".into()].into_iter().chain(study.inputs.iter().cloned()).collect();
    let forecasts = outcome.scores.iter().filter(|score| !score.median_errors.is_empty());
    [header].into_iter().chain(forecasts.map(row)).collect()
}
