//! Several methods side by side, on the same folds.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::json;
use spillwatch_drawing::words::{NONE, number};
use spillwatch_fit::metrics::{Spread, rank_sum};
use spillwatch_learn::evaluate::{Evaluation, Standing};
use spillwatch_learn::recipe::Method;

use crate::columns::print_columns;
use crate::report::findings;

type Figure = fn(&Standing) -> &Vec<f64>;

/// The heading, the key in JSON, what it means, and its value in each fold.
pub const FIGURES: [(&str, &str, &str, Figure); 10] = [
    ("samples", "by_sample", "dosed samples that are called by their name", |it| &it.by_sample),
    ("incidents", "by_incident", "doses whose final verdict is right", |it| &it.by_incident),
    ("misnamed", "misnamed", "doses that get another name", |it| &it.misnamed),
    ("F1", "f1", "by sample, as a mean of the substances and water", |it| &it.f1),
    ("MCC", "mcc", "by sample, with water as a class", |it| &it.mcc),
    (
        "rejected",
        "rejected_by_incident",
        "doses of a substance left out of training that raise an alarm and get no name",
        |it| &it.rejected_by_incident,
    ),
    ("rej. samples", "rejected_by_sample", "their samples that are called unknown", |it| {
        &it.rejected_by_sample
    }),
    ("found", "found", "doses that raise an alarm", |it| &it.found),
    ("closed", "closed", "of those, the ones that end after the wash-out", |it| &it.closed),
    ("water", "water", "samples of the water before a dose that are called water", |it| &it.water),
];

/// The headings of [`Entry::totals`], and what each means.
pub const TOTALS: [(&str, &str); 4] = [
    ("false", "false alarms in all runs"),
    ("kB", "the size of a model of all the runs"),
    ("µs", "the time for one sample of a spill, on this machine"),
    ("p", "Wilcoxon's rank-sum test of the folds' \"samples\" against the first method's"),
];

#[derive(Default)]
pub struct Board {
    pub entries: Vec<Entry>,
    pub warnings: Vec<String>,
}

pub struct Entry {
    pub method: Method,
    pub evaluation: Evaluation,
    pub standing: Standing,
    time: Option<Duration>,
    /// Against the first entry, by sample and by incident.
    p_values: Option<[f64; 2]>,
}

impl Entry {
    pub fn new(method: Method, evaluation: Evaluation, time: Option<Duration>) -> Self {
        Self { method, standing: Standing::of(&evaluation), evaluation, time, p_values: None }
    }

    /// The mean and the standard deviation of each of [`FIGURES`], in percent.
    pub fn figures(&self) -> [(String, String); FIGURES.len()] {
        FIGURES.map(|(.., figure)| {
            let Spread { mean, deviation, .. } = Spread::of(figure(&self.standing));
            let show = |share: f64, form: fn(f64) -> String| {
                Some(share).filter(|it| !it.is_nan()).map(|it| form(100.0 * it))
            };
            // A tenth of a percent of water is fifty samples a day, so little is rounded away.
            let percent = show(mean, |it| {
                if it > 99.9 && it < 100.0 {
                    format!("{:.2}", it.min(99.99))
                } else {
                    format!("{it:.1}")
                }
            });
            (
                percent.unwrap_or(NONE.into()),
                show(deviation, |it| format!("±{it:.0}")).unwrap_or_default(),
            )
        })
    }

    pub fn totals(&self) -> [String; TOTALS.len()] {
        [
            self.standing.false_alarms.to_string(),
            number(self.evaluation.model.to_bytes().len() as f64 / 1000.0, 2),
            self.time.map_or(NONE.into(), |time| number(time.as_secs_f64() * 1e6, 2)),
            self.p_values.filter(|[p, _]| !p.is_nan()).map_or(NONE.into(), |[p, _]| number(p, 2)),
        ]
    }
}

impl Board {
    pub fn add(&mut self, mut entry: Entry) {
        entry.p_values = self.entries.first().map(|first| {
            [FIGURES[0].3, FIGURES[1].3]
                .map(|figure| rank_sum(figure(&entry.standing), figure(&first.standing)))
        });
        for caveat in entry.evaluation.caveats.iter().map(ToString::to_string) {
            self.warnings.extend((!self.warnings.contains(&caveat)).then_some(caveat));
        }
        self.entries.push(entry);
    }

    /// The folds are the same for all.
    pub fn first(&self) -> &Evaluation {
        &self.entries[0].evaluation
    }

    pub fn legend() -> impl Iterator<Item = (&'static str, &'static str)> {
        FIGURES.into_iter().map(|(heading, _, meaning, _)| (heading, meaning)).chain(TOTALS)
    }

    pub fn print_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let header = ["method"].into_iter().chain(Self::legend().map(|(heading, _)| heading));
        let mut rows = vec![Vec::from_iter(header.map(String::from))];
        for entry in &self.entries {
            let figures = entry.figures().map(|(mean, deviation)| format!("{mean} {deviation:3}"));
            rows.push(
                [entry.method.to_string()]
                    .into_iter()
                    .chain(figures)
                    .chain(entry.totals())
                    .collect(),
            );
        }
        print_columns(out, &rows)?;
        writeln!(out, "\nIn percent, as the mean of the folds and its standard deviation:")?;
        Self::legend()
            .try_for_each(|(heading, meaning)| writeln!(out, "  {heading:13}{meaning}"))?;
        writeln!(
            out,
            "\n{}\n{}",
            findings::holding_out(self.first()),
            findings::setting(self.first())
        )?;
        self.first()
            .simulated
            .then_some(findings::SIMULATED)
            .iter()
            .try_for_each(|it| writeln!(out, "{it}"))
    }

    pub fn print_json(&self, out: &mut dyn Write) -> io::Result<()> {
        for Entry { method, evaluation, standing, time, p_values } in &self.entries {
            let mut line = json!({
                "kind": "method",
                "method": method.to_string(),
                "settings": evaluation.settings,
                "simulated": evaluation.simulated,
                "false_alarms": standing.false_alarms,
                "model_bytes": evaluation.model.to_bytes().len(),
                "seconds_a_sample": time.map(|time| time.as_secs_f64()),
                "p_by_sample": p_values.map(|[p, _]| p),
                "p_by_incident": p_values.map(|[_, p]| p),
            });
            for (_, key, _, figure) in FIGURES {
                let Spread { mean, deviation, .. } = Spread::of(figure(standing));
                line[key] = json!({ "mean": mean, "sd": deviation, "folds": figure(standing) });
            }
            writeln!(out, "{line}")?;
        }
        Ok(())
    }
}
