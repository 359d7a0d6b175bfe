//! The page of `evaluate`.

use maud::{Markup, html};
use spillwatch_drawing::scale::{axis, left};
use spillwatch_drawing::words::{count, duration};
use spillwatch_learn::evaluate::{Answer, Evaluation, Figures, Scores, Share, Split};

use super::{findings, page};

pub fn evaluation(title: &str, evaluation: &Evaluation, scores: &Scores) -> Markup {
    let subtitle = format!(
        "{} of {}. {}",
        count(evaluation.held_out.len(), "run"),
        count(scores.substances.len(), "substance"),
        findings::holding_out(evaluation)
    );
    let body = html! {
        @if evaluation.simulated { p.warning { (findings::SIMULATED) } }
        .tiles {
            @for headline in findings::headlines(evaluation, scores) {
                .tile { p { (headline.what) } p.value { (headline.value) } p.quiet { (headline.detail) } }
            }
        }
        @if !evaluation.caveats.is_empty() {
            section.warning {
                h2 { "Warnings" }
                ul { @for caveat in &evaluation.caveats { li { (caveat) } } }
            }
        }
        section { h2 { "What each substance was called" } (matrix(scores)) }
        (look_alikes(evaluation, scores))
        section { h2 { "Figures for each substance" } (table(scores)) }
        section { h2 { "Time to alarm and to name" } (delays(scores)) }
        (super::evolution::section("Evolved lines", evaluation))
        section.prose { h2 { "Method" } (method(evaluation, scores)) }
    };
    page(title, &subtitle, evaluation.simulated, body)
}

fn matrix(scores: &Scores) -> Markup {
    let named = scores.substances.keys().map(|name| (Answer::Named(name.clone()), name.as_str()));
    let answers: Vec<(Answer, &str)> =
        named.chain([(Answer::Unknown, "unknown"), (Answer::Missed, "no alarm")]).collect();
    let cell = |substance: &str, figures: &Figures, answer: &Answer| {
        let count = figures.answers.get(answer).copied().unwrap_or(0);
        let kind = match answer {
            Answer::Named(name) if name == substance => "right",
            Answer::Unknown => "unsure",
            Answer::Named(_) | Answer::Missed => "wrong",
        };
        let share = count as f64 / figures.right.of.max(1) as f64;
        html! {
            @if count == 0 { td {} }
            @else { td class=(kind) style=(format!("--share:{share:.2}")) { (count) } }
        }
    };
    html! {
        p.quiet { "A row is what was dosed, and a column is the final verdict. The model knew the substance from other runs." }
        .scroll {
            table.matrix {
                thead { tr { td {} @for (_, name) in &answers { th scope="col" { span { (name) } } } } }
                @for (substance, figures) in &scores.substances {
                    tr {
                        th scope="row" { (substance) }
                        @for (answer, _) in &answers { (cell(substance, figures, answer)) }
                    }
                }
            }
        }
    }
}

fn look_alikes(evaluation: &Evaluation, scores: &Scores) -> Markup {
    let disguises = scores.disguises();
    html! {
        .columns {
            section {
                h2 { "Pairs that are not told apart" }
                @if scores.pairs.is_empty() { p { "No run was given the name of another substance." } }
                @else {
                    ul { @for pair in &scores.pairs { li { (findings::confusion(pair)) } } }
                    p.quiet { "More runs may separate a pair. If they do not, give both one label." }
                }
            }
            section {
                h2 { "What unseen substances are taken for" }
                @if evaluation.unseen.is_empty() { p { "This was not tested." } }
                @else if disguises.is_empty() { p { "No substance that was left out of training was given a name." } }
                @else {
                    table {
                        thead { tr { th { "left out" } th { "taken for" } th.number { "runs" } } }
                        @for (substance, name, Share { count, of }) in disguises {
                            tr { td { (substance) } td { (name) } td.number { (count) "/" (of) } }
                        }
                    }
                }
            }
        }
    }
}

fn table(scores: &Scores) -> Markup {
    let row = |name: &str, figures: &Figures| {
        let short = |share: Share| share.count < share.of;
        let flaws = [
            short(figures.found),
            short(figures.right),
            figures.wrong.count > 0,
            short(figures.rejected),
            figures.false_incidents > 0,
        ];
        html! {
            tr {
                th scope="row" { (name) }
                @for (column, cell) in findings::cells(figures).iter().enumerate() {
                    td.number.flaw[flaws.get(column) == Some(&true)] { (cell) }
                }
            }
        }
    };
    html! {
        p.quiet {
            "Runs that were " b { "found" } ", and named " b { "right" } " or " b { "wrong" }
            "; runs " b { "rejected" } " as unknown when the substance was left out; "
            b { "false" } " incidents; and median times."
        }
        .scroll {
            table {
                thead { tr { th { "substance" } @for column in findings::COLUMNS { th.number { (column) } } } }
                @for (name, figures) in &scores.substances { (row(name, figures)) }
                tfoot { (row("all", &scores.overall)) }
            }
        }
    }
}

fn delays(scores: &Scores) -> Markup {
    const TICKS: [f64; 7] = [0.0, 10.0, 60.0, 600.0, 3600.0, 36_000.0, 864_000.0];
    let longest = [&scores.overall.to_alarm, &scores.overall.to_name].map(|all| all.longest());
    let end = 1.2 * longest.into_iter().flatten().map(|delay| delay.seconds).fold(10.0, f64::max);
    // Logarithmic past a few seconds, so that one late name does not squeeze the others together.
    let place = |seconds: f64| 100.0 * (seconds / 5.0).ln_1p() / (end / 5.0).ln_1p();
    let ticks = TICKS.into_iter().filter(|&tick| tick <= end);
    let ticks: Vec<_> = ticks.map(|tick| (place(tick), duration(tick))).collect();
    html! {
        p.legend { span.key.dot.alarm { "alarm" } span.key.dot.name { "right name, first reported and then kept" } }
        .strips {
            @for (name, figures) in &scores.substances {
                span { (name) }
                .strip {
                    @for (place, _) in &ticks { i.grid style=(left(*place)) {} }
                    @for (kind, delays) in [("alarm", &figures.to_alarm), ("name", &figures.to_name)] {
                        @for delay in &delays.0 {
                            i class=(kind) style=(left(place(delay.seconds))) title=(duration(delay.seconds)) {}
                        }
                    }
                }
            }
            span {}
            (axis(&ticks))
        }
        p.quiet { "One mark for each run, from the first row of its dose. The scale is logarithmic." }
    }
}

fn method(evaluation: &Evaluation, scores: &Scores) -> Markup {
    html! {
        p {
            (findings::holding_out(evaluation))
            " Each was tried with a model trained on the other folds. Rows of one run are near copies of each other, so no run is ever split."
            @if evaluation.split == Split::Run {
                " Runs that share a probe or a day are more alike than those in the field will be; "
                code { "--by probe" } " is the harder test."
            }
        }
        @if evaluation.groups > 0 {
            p {
                "To test rejection, the substances were left out of training "
                @if evaluation.groups == scores.substances.len() { "one at a time" }
                @else { "in " (evaluation.groups) " groups" }
                @if evaluation.split == Split::Probe { ", together with the probe under test" }
                ". The only right answer is then “unknown”."
            }
        }
        p {
            "Each run was played through the gateway’s own detector, with its default settings: water, the dose as recorded, and a simulated wash-out. "
            (findings::setting(evaluation))
            @if evaluation.relative {
                " The runs have no baseline, so their resting levels are assumed, and the times to alarm depend on those."
            }
            " A spill is found if its alarm comes during the dose, and any other incident is false. Background runs were also played alone."
        }
        p { "The intervals are Wilson’s, and take the runs to be independent." }
    }
}
